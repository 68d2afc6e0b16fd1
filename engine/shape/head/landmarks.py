"""The 68 points of the iBUG scheme (Sagonas et al. 2013), numbered from 0, found on the skin."""

import numpy as np

from engine.arrays import Array
from engine.shape.head import features
from engine.shape.head.features import EYE_CORNERS, MOUTH_CORNER
from engine.shape.head.sculpting import Profile
from engine.shape.head.skin import Skin

LEFT_EYE, RIGHT_EYE = slice(36, 42), slice(42, 48)  # as they lie in the picture

# Each landmark on the picture's right, and its twin on the left.
_TWINS = {16 - index: index for index in range(8)} | {26 - index: 17 + index for index in range(5)}
_TWINS |= {34: 32, 35: 31, 42: 39, 43: 38, 44: 37, 45: 36, 46: 41, 47: 40}
_TWINS |= {52: 50, 53: 49, 54: 48, 55: 59, 56: 58, 63: 61, 64: 60, 65: 67}

_JAW = {8: (0.0, -11.1, 8.4), 9: (1.9, -10.8, 7.7), 10: (3.4, -9.8, 6.1), 11: (4.6, -8.6, 4.4)}
_JAW |= {
    12: (5.6, -7.1, 3),
    13: (6.2, -5.5, 2.4),
    14: (6.6, -3.8, 2),
    15: (6.9, -2.1, 1.8),
    16: (7, -0.3, 1.8),
}
_NOSE = {
    27: (0.0, 0.3, 9.2),
    28: (0, -0.9, 9.8),
    29: (0, -2.1, 10.5),
    30: (0, -3.3, 11.3),
    33: (0, -4.55, 9.7),
}
_NOSE |= {34: (0.7, -4.55, 9.3), 35: (1.35, -4.35, 9.2)}


def find_landmarks(skin: Skin, mirrored: Array) -> Array:
    """(68,) vertex indices; `mirrored` gives the index of each point's mirror image."""
    points = skin.points.reshape(-1, 3)
    front = np.flatnonzero(points[:, 2] > 4)

    def nearest(among: Array, *target: float) -> int:
        return int(among[np.argmin(((points[among, : len(target)] - target) ** 2).sum(1))])

    def in_row(row: int, x: float) -> int:
        return nearest(front[front // skin.points.shape[1] == row], x)

    def on_curve(curve: Profile, x: float) -> int:
        return nearest(front, x, float(curve(np.array(x))))

    found = {index: nearest(np.arange(len(points)), *target) for index, target in (_JAW | _NOSE).items()}
    found |= {22 + step: on_curve(features.brow_line, x) for step, x in enumerate((1.2, 2.3, 3.4, 4.4, 5.3))}
    lid, lip = skin.eye_row, skin.mouth_row
    edges = {42: (lid, EYE_CORNERS[0]), 43: (lid + 1, 2.65), 44: (lid + 1, 3.65), 45: (lid, EYE_CORNERS[1])}
    edges |= {46: (lid, 3.65), 47: (lid, 2.65), 54: (lip, MOUTH_CORNER), 64: (lip, MOUTH_CORNER - 0.25)}
    edges |= {62: (lip + 1, 0), 63: (lip + 1, 0.8), 65: (lip, 0.8), 66: (lip, 0)}
    found |= {index: in_row(row, x) for index, (row, x) in edges.items()}
    found |= {index: on_curve(features.upper_lip, x) for index, x in {51: 0, 52: 0.55, 53: 1.55}.items()}
    found |= {index: on_curve(features.lower_lip, x) for index, x in {55: 1.7, 56: 0.8, 57: 0}.items()}
    found |= {twin: mirrored[found[index]] for index, twin in _TWINS.items()}
    return np.array([found[index] for index in range(68)])
