"""The gallery's stage, which only takes a scene file and sends the visitor to its page."""

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from morphoscope.sharing.dialog import SCENE_SLOT
from morphoscope.stage.settings import Settings
from morphoscope.stage.slots import Slot
from morphoscope.stage.stage import Stage


class Lobby:
    def __init__(self, settings: Settings) -> None:
        pass

    def slots(self) -> dict[str, Slot]:
        return {"other": Slot(_refuse, fits=lambda _files: True)}

    def draw(self, stage: Stage) -> None:
        stage.upload_button(SCENE_SLOT, "Open a scene file…")


def _refuse(files: list[NamedFile]) -> None:
    raise InputError(f"{files[0].name} is not a scene file. Choose a page first, and drop it there.")
