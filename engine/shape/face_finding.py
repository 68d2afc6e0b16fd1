"""A first guess at where a face is, for the models that need a start."""

import numpy as np

from engine.arrays import Array
from engine.shape.parts.trained import trained_model


def find_faces(image: Array) -> list[Array]:
    """For each face, the best first: (3, 2), the picture's left eye, its right eye and the mouth."""
    return [np.asarray(face.points[:3]) for face in trained_model().find_all(image)]


def find_face(image: Array) -> Array | None:
    return next(iter(find_faces(image)), None)
