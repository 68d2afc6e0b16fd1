"""What a reader chose, folded away among the controls."""

from collections.abc import Iterable

from morphoscope.stage.stage import Stage


def reader_notes(stage: Stage, notes: Iterable[str]) -> None:
    with stage.placed("What was read"):
        for note in notes:
            stage.note(note)
