"""Part models of the built-in and the installed sets, trained once and kept on disk."""

from functools import cache

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.formats.public_sets.landmarked import imm_faces_set, london_landmarks_set
from engine.records.annotated import AnnotatedSet
from engine.shape.head.portraits import head_portraits
from engine.shape.parts.model import PartModel

SETS = {"synthetic": head_portraits, "imm_faces": imm_faces_set, "london": london_landmarks_set}


def left_out(faces: AnnotatedSet) -> Array:
    """Indices of the photos of every fifth person, which `trained_model` never sees."""
    return np.flatnonzero(np.unique(faces.subjects, return_inverse=True)[1] % 5 == 0)


def fit_without(faces: AnnotatedSet, unseen: Array) -> PartModel:
    kept = np.setdiff1d(np.arange(len(faces.shapes)), unseen)
    return PartModel.fit([faces.images[index] for index in kept], faces.shapes[kept], faces.scheme)


@cache
def trained_model(name: str = "synthetic") -> PartModel:
    """The model of one of `SETS`. The synthetic one needs no download."""

    def train() -> dict[str, Array]:
        faces = SETS[name]()
        return fit_without(faces, left_out(faces)).arrays()

    return PartModel.from_arrays(cached_arrays(f"parts-{name}", train))
