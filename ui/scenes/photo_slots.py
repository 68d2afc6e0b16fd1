"""The files that every scene of photo sets takes, and the one that it gives its script."""

from functools import partial
from typing import Protocol

from engine.data.photo_set import PhotoSet
from engine.formats.set_details import pack_set, unpack_set
from ui.scenes.portrait import Portrait
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage

OWN_PHOTOS_CODE = """
    from engine.formats.set_details import unpack_set
    # Export "Your photos, as arranged" for this file. For a folder or a zip there is
    # engine.formats.photo_folder.read_photo_set.
    photos = unpack_set("your-photos.npz")
"""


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


def loading_code(module: str, call: str) -> str:
    """Python that leaves in `photos` the set that a function of `engine.data` gives."""
    return f"from engine.data.{module} import {call.partition('(')[0]}\nphotos = {call}"


def offer_own_photos(stage: Stage, photos: PhotoSet) -> None:
    """Whatever form they came in, with the visitor's corrections."""
    stage.export("Your photos, as arranged", "your-photos.npz", partial(pack_set, photos))
