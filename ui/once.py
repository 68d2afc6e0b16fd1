"""Results that all visitors share."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

from engine.progress import listening, report

Result = TypeVar("Result")


class Once(Generic[Result]):
    """Builds on the first call. Callers who arrive meanwhile wait, and see the builder's progress."""

    def __init__(self, build: Callable[[], Result]) -> None:
        self._build = build
        self._building = Lock()
        self._result: list[Result] = []
        self._progress = ("Working…", 0.0)

    def __call__(self) -> Result:
        while not self._building.acquire(timeout=0.1):
            report(*self._progress)
        try:
            if not self._result:
                with listening(self._remember):
                    self._result.append(self._build())
            return self._result[0]
        finally:
            self._building.release()

    def _remember(self, task: str, fraction: float) -> None:
        self._progress = (task, fraction)
