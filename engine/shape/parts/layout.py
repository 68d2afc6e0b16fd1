"""The parts of a face, taken from the landmarks of any scheme."""

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.records.annotated import Scheme

# Beyond the first three, a part is the landmark nearest to a place on the mean face: across in eye
# distances from the midline, and down in heights of the eyes above the mouth.
_PLACES = {
    "left mouth corner": (-0.45, 1.0),
    "right mouth corner": (0.45, 1.0),
    "nose": (0.0, 0.68),
    "left brow": (-0.55, -0.3),
    "right brow": (0.55, -0.3),
    "left jaw": (-0.9, 1.0),
    "right jaw": (0.9, 1.0),
    "chin": (0.0, 1.65),
}
PARTS = ("left eye", "right eye", "mouth", *_PLACES)  # left and right are the picture's
MIRRORED = [
    PARTS.index(name.replace("left", "right") if "left" in name else name.replace("right", "left"))
    for name in PARTS
]
EYE_DISTANCE = 8  # cells, at the scale at which the filters see a face


def part_positions(shapes: Array, scheme: Scheme) -> Array:
    """(n, parts, 2) from (n, landmarks, 2)."""
    if not scheme.is_face:
        raise InputError(f"The landmarks of {scheme.name} name no eyes and mouth. Train on a set of faces.")
    groups = (scheme.left_eye, scheme.right_eye, scheme.mouth)
    centres = np.stack([shapes[:, list(group)].mean(axis=1) for group in groups], axis=1)
    left, right, mouth = (centres @ (1, 1j)).T[..., None]
    if (abs(right - left) < 1).any():
        raise InputError("In one of the shapes both eyes are in one place. Correct its landmarks.")
    upright = ((shapes @ (1, 1j) - (left + right) / 2) / (right - left)).mean(axis=0)
    drop = ((mouth - left) / (right - left)).imag.mean()
    nearest = [abs(upright - complex(across, down * drop)).argmin() for across, down in _PLACES.values()]
    return np.concatenate([centres, shapes[:, nearest]], axis=1)


def face_sizes(positions: Array) -> Array:
    """(n,) eye distances in pixels, judged from all the parts, since a turn of the head narrows the eyes."""
    spread = np.sqrt(positions.var(axis=1).sum(axis=-1))
    return spread * np.median(np.linalg.norm(positions[:, 1] - positions[:, 0], axis=-1) / spread)


def worst_error(points: Array, truth: Array) -> float:
    """The largest miss among the eyes and the mouth, in true eye distances."""
    return float(np.hypot(*(points - truth)[:3].T).max() / np.hypot(*(truth[1] - truth[0])))
