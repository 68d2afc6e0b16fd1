"""Results that last only as long as what they were worked out from, which may be a visitor's upload."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple
from weakref import WeakKeyDictionary

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


def remembered(work: Callable[[*Arguments], Result]) -> Callable[[*Arguments], Result]:
    """Cache `work` while all its arguments live. Its result must not refer to them."""
    results: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()

    @wraps(work)
    def recall(*arguments: *Arguments) -> Result:
        *outer, last = list[Any](arguments)
        known = results
        for argument in outer:
            known = known.setdefault(argument, WeakKeyDictionary())
        if last not in known:
            known[last] = work(*arguments)
        return known[last]

    return recall
