"""Results that are too slow to follow a drag, or to answer a choice, exactly."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from engine.progress import ForEveryone, listening
from morphoscope.stage.once import others_are_waiting
from morphoscope.stage.stage import Stage

Result = TypeVar("Result")


class _Superseded(BaseException):
    """Not an Exception, which a solver might catch."""


class Refined(Generic[Result]):
    """The latest result of `exact`, for which a draft stands in while the hand moves, and just after a choice.

    The exact one then follows, and gives way if the visitor goes on to something else.
    draft: given the last result and the new arguments; None has the exact one computed after all.
    """

    def __init__(self, exact: Callable[..., Result], draft: Callable[..., Result | None]) -> None:
        self._exact, self._draft = exact, draft
        self._last: tuple[tuple[Any, ...], Result] | None = None
        self.is_draft = False

    def __call__(self, stage: Stage, *arguments: Any) -> Result:
        if not self._last or self._last[0] != arguments:
            draft = self._draft(self._last[1], *arguments) if self._last and stage.takes_drafts else None
            self._last = arguments, self._exact(*arguments) if draft is None else draft
            self.is_draft = draft is not None
        elif self.is_draft and not stage.takes_drafts:
            with suppress(_Superseded), listening(lambda task, _: _give_way(stage, task)):
                self._last, self.is_draft = (arguments, self._exact(*arguments)), False
        stage.is_draft |= self.is_draft
        return self._last[1]


def _give_way(stage: Stage, task: str) -> None:
    if stage.is_superseded() and not isinstance(task, ForEveryone) and not others_are_waiting():
        raise _Superseded
