"""Results that all visitors share."""

from collections.abc import Callable
from contextvars import ContextVar
from threading import Lock, get_ident
from typing import Generic, TypeVar

from engine.progress import listening, report

Result = TypeVar("Result")

_audiences: ContextVar[tuple[set[int], ...]] = ContextVar("audiences", default=())


def others_are_waiting() -> bool:
    """Whether this thread is building a result that another thread waits for."""
    return any(_audiences.get())


class Once(Generic[Result]):
    """Builds on the first call. Callers who arrive meanwhile wait, and see the builder's progress.

    A build that fails or is cancelled leaves nothing behind, and the next caller starts it again.
    """

    def __init__(self, build: Callable[[], Result]) -> None:
        self._build = build
        self._building = Lock()
        self._result: list[Result] = []
        self._progress = ("Working…", 0.0)
        self._waiting: set[int] = set()

    @property
    def is_built(self) -> bool:
        return bool(self._result)

    def __call__(self) -> Result:
        if self._result:
            return self._result[0]
        self._waiting.add(get_ident())
        try:
            while not self._building.acquire(timeout=0.1):
                report(*self._progress)
        finally:
            self._waiting.discard(get_ident())
        audiences = _audiences.set((*_audiences.get(), self._waiting))
        try:
            if not self._result:
                with listening(self._remember):
                    self._result.append(self._build())
            return self._result[0]
        finally:
            _audiences.reset(audiences)
            self._building.release()

    def _remember(self, task: str, fraction: float) -> None:
        self._progress = (task, fraction)
