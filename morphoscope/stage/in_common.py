"""Heavy results that depend on a visitor's settings or hand work, of which equal views hold one copy."""

from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from morphoscope.stage.once import Once

Result = TypeVar("Result")

_finding = Lock()
_in_use: WeakValueDictionary[tuple[Hashable, ...], Once[Any]] = WeakValueDictionary()


def in_common(make: Callable[..., Result], size: int = 1) -> Callable[..., Result]:
    """As `lru_cache(size)(make)` for one scene. A result goes once no scene holds it, so none pile up on an item.

    `make` must be a plain function, and nobody may change what it gives.
    """

    @lru_cache(size)
    def held(*arguments: Hashable) -> Once[Result]:
        with _finding:
            return _in_use.setdefault((make, *arguments), Once(partial(make, *arguments)))

    return lambda *arguments: held(*arguments)()
