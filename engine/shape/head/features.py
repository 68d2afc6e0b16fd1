"""The curves of the eyelids and lips, which shape, paint and motion all follow. Here x is |x|."""

import numpy as np

from engine.arrays import Array
from engine.shape.head.sculpting import profile

PUPIL = (3.15, 0.02)
EYE_CORNERS = (1.68, 4.58)
IRIS_RADIUS = 0.6
MOUTH_HEIGHT, MOUTH_CORNER = -6.6, 2.5

upper_lid = profile({1.68: -0.16, 2.0: 0.1, 2.5: 0.39, 3.1: 0.5, 3.8: 0.42, 4.3: 0.21, 4.58: 0.03})
lower_lid = profile({1.68: -0.18, 2.0: -0.27, 2.5: -0.41, 3.2: -0.51, 3.8: -0.44, 4.3: -0.21, 4.58: 0.01})
brow_line = profile({0.8: 1.42, 1.6: 1.55, 3.0: 1.82, 4.1: 1.9, 4.9: 1.66, 5.7: 1.15})

lip_parting = profile({-0.4: -6.6, 0: -6.65, 0.4: -6.6, 0.9: -6.55, 1.7: -6.59, 2.5: -6.54, 3.2: -6.54})
upper_lip = profile({0: -5.98, 0.2: -5.93, 0.52: -5.84, 1.1: -5.98, 1.8: -6.25, 2.5: -6.53}, monotone=True)
lower_lip = profile({-0.8: -7.53, 0: -7.6, 0.8: -7.53, 1.5: -7.28, 2.1: -6.87, 2.5: -6.56})


def eye_surface(x: Array, y: Array) -> Array:
    """z of the visible part of the eyeball. It flattens towards the nose, into the tear duct."""
    across = x - PUPIL[0]
    return 7.92 - np.where(across < 0, 0.17, 0.36) * across**2 - 0.3 * (y - 0.1) ** 2


def beyond_lids(x: Array, y: Array) -> Array:
    """About the distance from the eye's opening."""
    vertical = np.maximum(np.maximum(y - upper_lid(x), lower_lid(x) - y), 0)
    return np.hypot(vertical, x - np.clip(x, *EYE_CORNERS))


def across_lips(x: Array, y: Array) -> Array:
    """0 where the lips meet, 1 at the edge of their red."""
    parting = lip_parting(x)
    height = np.where(y > parting, upper_lip(x) - parting, parting - lower_lip(x))
    return np.abs(y - parting) / np.maximum(height, 0.04) + 6 * np.maximum(x - MOUTH_CORNER + 0.1, 0)
