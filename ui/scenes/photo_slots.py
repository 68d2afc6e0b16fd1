"""The files that every scene of photo sets takes."""

from typing import Protocol

from engine.data.photo_set import PhotoSet
from engine.formats.set_details import unpack_set
from ui.scenes.portrait import Portrait
from ui.stage.slots import Slot, single


class PhotoScene(Protocol):
    portrait: Portrait

    def receive_photos(self, photos: PhotoSet) -> None: ...

    def receive_model(self, data: bytes) -> None: ...


def photo_slots(scene: PhotoScene) -> dict[str, Slot]:
    """Photos arrive already arranged, so a stored scene keeps the visitor's corrections of their labels."""
    return {
        "photo-set": Slot(single(lambda file: scene.receive_photos(unpack_set(file)))),
        "model": Slot(single(lambda file: scene.receive_model(file.data)), holds="photo-set"),
        "portrait": Slot(single(scene.portrait.receive)),
    }
