"""Morphable faces."""

from morphoscope.kinds.morphable import FACE_MODEL
from morphoscope.kinds.photos import PHOTO
from morphoscope.sharing.first_format.old_scene import OldScene


def _faces(old: OldScene) -> None:
    old.give(PHOTO, old.files("photo", "photos"), "photo", "lineup")
    old.give(FACE_MODEL, old.files("model"), "data")


PAGES = {"morphable-faces": _faces}
