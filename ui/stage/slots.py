"""Where a scene takes files. Every upload passes through a slot, so a view can be stored and built again."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.errors import InputError
from engine.formats.files import NamedFile


@dataclass(frozen=True)
class Slot:
    receive: Callable[[list[NamedFile]], object]
    holds: str = ""  # slots that hold the same thing replace each other's files; by default a slot is alone
    adds: bool = False  # the files join the earlier ones
    on_view: bool = False  # the files belong to what is on screen when they come, as a mask does to a picture
    derived: bool = False  # the scene writes these files itself, as its handiwork


@dataclass(frozen=True, eq=False)
class Upload:
    slot: str
    files: tuple[NamedFile, ...]
    link: str = ""  # what was on screen, if the slot cares

    @property
    def size(self) -> int:
        return sum(len(file.data) for file in self.files)


def single(receive: Callable[[NamedFile], object]) -> Callable[[list[NamedFile]], object]:
    def receive_one(files: list[NamedFile]) -> object:
        if len(files) != 1:
            raise InputError(f"That is {len(files)} files. Choose one.")
        return receive(files[0])

    return receive_one
