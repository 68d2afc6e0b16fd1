"""The 68 landmarks of a bare photo: the part model finds the face, and an ASM and an AAM outline it."""

from functools import cache

import numpy as np

from engine.arrays import Array
from engine.cache import cached_arrays
from engine.data.schemes import IBUG68
from engine.data.synthetic_portraits import portraits_set
from engine.errors import InputError
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.face_finding import find_faces


@cache
def _model() -> ActiveAppearanceModel:
    def train() -> dict[str, Array]:
        faces = portraits_set()
        saved = ActiveAppearanceModel.fit(faces.images, faces.shapes, IBUG68.mirror).to_bytes()
        return {"appearance": np.frombuffer(saved, np.uint8)}

    return ActiveAppearanceModel.from_bytes(cached_arrays("face-landmarks", train)["appearance"].tobytes())[0]


def find_landmarks(photo: Array, near: tuple[float, ...] | None = None) -> Array:
    """(68, 2) of the best face, or of the one `near` (x, y)."""
    faces = find_faces(photo)
    if not faces:
        raise InputError("No face was found. Point at it, or use a photo with both eyes in view.")
    if near is not None:
        faces.sort(key=lambda face: np.linalg.norm(face.mean(axis=0) - near[:2]))
    start = _model().shape_model.placed((IBUG68.left_eye, IBUG68.right_eye, IBUG68.mouth), faces[0])
    return _model().search(photo, start).points
