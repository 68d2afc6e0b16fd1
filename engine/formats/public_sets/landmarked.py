"""Public sets of photographs with landmarks."""

from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.folders import data_folder
from engine.formats.annotated import WORKING_PIXELS, read_annotated
from engine.formats.public_sets.registry import CATALOGUE, installed_folder
from engine.records.annotated import AnnotatedSet

_LONDON_PIXELS = 450 * 450
_HANDS_PER_PERSON = 10


def imm_faces_set() -> AnnotatedSet:
    """30 people x 6 shots, 480 x 640, with 58 landmarks. "07-2m.jpg" is person 7, shot 2."""
    return _catalogued("imm_faces", WORKING_PIXELS)


def london_landmarks_set() -> AnnotatedSet:
    """102 frontal portraits, reduced to 450 x 450, with 189 landmarks."""
    return _catalogued("london", _LONDON_PIXELS)


def has_imm_hands() -> bool:
    return any((data_folder() / "imm_hands").rglob("shapes.txt"))


def imm_hands_set() -> AnnotatedSet:
    """4 people x 10 hands, 600 x 800, with 56 landmarks, from the user's own copy."""
    hands = read_annotated(data_folder() / "imm_hands")[0] if has_imm_hands() else None
    if hands is None:
        raise InputError(
            'The IMM hands are not installed. Put your copy, with its shapes.txt, in "imm_hands" in the data folder.'
        )
    return replace(hands, subjects=np.arange(len(hands.names)) // _HANDS_PER_PERSON)


def _catalogued(name: str, pixels: int) -> AnnotatedSet:
    folder = installed_folder(name)
    annotated, _ = read_annotated([folder / file.path for file in CATALOGUE[name].files], pixels)
    assert annotated is not None
    return annotated
