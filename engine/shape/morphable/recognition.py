"""Recognition across pose and light, by comparing fitted coefficients (Blanz and Vetter 2003)."""

import numpy as np

from engine.errors import InputError
from engine.geometry.triangles import normalised
from engine.shape.morphable.model import Face


def likeness(face_a: Face, face_b: Face) -> float:
    """The cosine between two faces' identity and colour coefficients, in standard deviations.

    It is 1 for a face and its caricature, about 0 for strangers, and 0 for the mean face. Expression is ignored.
    """
    if (len(face_a.identity), len(face_a.colour)) != (len(face_b.identity), len(face_b.colour)):
        raise InputError("The faces have different numbers of coefficients. Fit both with the same model.")
    first, second = (normalised(np.r_[face.identity, face.colour]) for face in (face_a, face_b))
    return float(first @ second)
