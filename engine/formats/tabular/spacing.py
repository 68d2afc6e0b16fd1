"""Columns that are aligned with spaces, made fit for a reader of one delimiter."""

import numpy as np

from engine.arrays import Array
from engine.jit import kernel

_SPACE, _TAB, _LINE_FEED = b" \t\n"


@kernel
def single_spaced(codes: Array) -> Array:
    """The bytes of lines, with one space between cells and none round them."""
    spaced, count, before, is_owed = np.empty(len(codes) + 1, np.uint8), 0, _LINE_FEED, False
    for code in codes:
        if code in (_SPACE, _TAB):
            is_owed = before != _LINE_FEED
        else:
            spaced[np.uint64(count)] = _SPACE
            count += is_owed and code > _SPACE
            spaced[np.uint64(count)] = code
            count, before, is_owed = count + 1, code, False
    return spaced[:count]
