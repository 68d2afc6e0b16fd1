"""How much memory a value holds."""

import gc
from collections.abc import Iterable
from types import FunctionType, ModuleType

import numpy as np


def weight(values: Iterable[object]) -> int:
    """Bytes in the arrays and byte strings that can be reached from these, each counted once."""
    total, seen, waiting = 0, dict[int, object](), list(values)
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, type | ModuleType | FunctionType):
            continue
        seen[id(value)] = value
        if isinstance(value, np.ndarray):
            if isinstance(value.base, np.ndarray | bytes):
                waiting.append(value.base)
            else:
                total += value.nbytes
        elif isinstance(value, bytes):
            total += len(value)
        else:
            waiting += gc.get_referents(value)
    return total
