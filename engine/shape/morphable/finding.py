"""The 68 landmarks of a bare photo: the part model finds the face, and an ASM and an AAM outline it."""

from collections.abc import Sequence

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.public_sets.registry import is_installed
from engine.shape.face_finding import face_at, find_faces
from engine.shape.morphable.outliner import REAL_SETS, trained_outliner


def find_landmarks(photo: Array, near: Sequence[float] | None = None) -> Array:
    """(68, 2) in the pixels of a grey or RGB photo of any size, by the best models that are installed.

    They outline the clearest face, or the one at `near`: (x, y) or (x, y, eye distance), detected or not.
    """
    faces = find_faces(photo) if near is None else [face_at(photo, near)]
    if not faces:
        raise InputError(
            "No face was found. Point at its nose, or use an upright photo with both eyes in view."
        )
    return trained_outliner(tuple(filter(is_installed, REAL_SETS))).outline(photo, faces[0])
