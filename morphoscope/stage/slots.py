"""Files that a scene uses up at once, such as a mask that becomes a drawing. Those that it keeps are items."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from engine.errors import InputError
from engine.formats.containers.files import NamedFile


@dataclass(frozen=True)
class Slot:
    receive: Callable[[list[NamedFile]], object]
    fits: Callable[[Sequence[NamedFile]], bool] = lambda _files: (
        False
    )  # whether dropped files are meant for it


def single(receive: Callable[[NamedFile], object]) -> Callable[[list[NamedFile]], object]:
    def receive_one(files: list[NamedFile]) -> object:
        if len(files) != 1:
            raise InputError(f"That is {len(files)} files. Choose one.")
        return receive(files[0])

    return receive_one
