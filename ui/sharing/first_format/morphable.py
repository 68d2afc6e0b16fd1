"""Morphable faces."""

from ui.kinds.morphable import FACE_MODEL
from ui.kinds.photos import PHOTO
from ui.sharing.first_format.old_scene import OldScene


def _faces(old: OldScene) -> None:
    old.give(PHOTO, old.files("photo", "photos"), "photo", "lineup")
    old.give(FACE_MODEL, old.files("model"), "data")


PAGES = {"morphable-faces": _faces}
