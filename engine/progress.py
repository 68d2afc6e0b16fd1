"""Long jobs say how far they are; whoever started them may listen."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, float], object]

_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("progress", default=())
_latest: ContextVar[tuple[str, float] | None] = ContextVar("latest", default=None)


class ForEveryone(str):
    """The name of a task that serves all later callers too, and so is never paused or cancelled."""


def report(task: str, fraction: float) -> None:
    """Tell this thread's listeners that `task` is `fraction` done."""
    _latest.set((task, fraction))
    for listener in _listeners.get():
        listener(task, fraction)


def still_working() -> None:
    """Repeats the latest report, so that a listener can end the job in the middle of a long step."""
    if (latest := _latest.get()) and not isinstance(latest[0], ForEveryone):
        report(*latest)


def tracked(task: str, items: Iterable[Item], count: int) -> Iterator[Item]:
    """Yield the items, reporting each."""
    report(task, 0.0)
    for done, item in enumerate(items, 1):
        yield item
        report(task, done / count)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _latest.set(None)
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)
