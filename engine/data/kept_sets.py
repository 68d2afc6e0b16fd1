"""The landmarked sets by name."""

from dataclasses import replace
from functools import cache

import numpy as np

from engine.arrays import Array
from engine.data.synthetic_hands import radiographs_set
from engine.data.synthetic_portraits import portraits_set
from engine.formats.public_sets.landmarked import imm_faces_set, imm_hands_set, london_landmarks_set
from engine.records.annotated import AnnotatedSet

_SETS = {
    "heads": portraits_set,
    "radiographs": radiographs_set,
    "imm_faces": imm_faces_set,
    "london": london_landmarks_set,
    "imm_hands": imm_hands_set,
}


@cache
def landmarked_set(name: str) -> AnnotatedSet:
    """One of "heads", "radiographs", "imm_faces", "london" and "imm_hands"."""
    return _SETS[name]()


def split_subjects(annotated: AnnotatedSet) -> tuple[AnnotatedSet, AnnotatedSet]:
    """The pictures to train on, and those left out: every fifth subject's, from the first."""
    unseen = np.isin(annotated.subjects, np.unique(annotated.subjects)[::5])
    return _subset(annotated, np.flatnonzero(~unseen)), _subset(annotated, np.flatnonzero(unseen))


def _subset(annotated: AnnotatedSet, indices: Array) -> AnnotatedSet:
    sizes = annotated.original_sizes
    return replace(
        annotated,
        images=[annotated.images[index] for index in indices],
        shapes=annotated.shapes[indices],
        names=tuple(annotated.names[index] for index in indices),
        subjects=annotated.subjects[indices],
        original_sizes=None if sizes is None else sizes[indices],
        tags=annotated.tags and tuple(annotated.tags[index] for index in indices),
        windows=annotated.windows and tuple(annotated.windows[index] for index in indices),
    )
