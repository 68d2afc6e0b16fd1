"""Results that are too slow to follow a drag exactly."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from morphoscope.stage.stage import Stage

Result = TypeVar("Result")


class Refined(Generic[Result]):
    """The latest result of `exact`, for which a draft stands in while the hand moves.

    draft: given the last result and the new arguments; None has the exact one computed after all.
    """

    def __init__(self, exact: Callable[..., Result], draft: Callable[..., Result | None]) -> None:
        self._exact, self._draft = exact, draft
        self._last: tuple[tuple[Any, ...], Result] | None = None
        self.is_draft = False

    def __call__(self, stage: Stage, *arguments: Any) -> Result:
        if self._last and self._last[0] == arguments and (stage.moving or not self.is_draft):
            return self._last[1]
        draft = self._draft(self._last[1], *arguments) if stage.moving and self._last else None
        self._last = arguments, self._exact(*arguments) if draft is None else draft
        self.is_draft = draft is not None
        return self._last[1]
