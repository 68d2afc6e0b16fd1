"""The curves of the eyelids and lips, which shape, paint and motion all follow. Here x is |x|."""

import numpy as np

from engine.arrays import Array
from engine.shape.head.sculpting import bell, profile

PUPIL = (3.12, 0.05)
EYE_CORNERS = (1.68, 4.58)
IRIS_RADIUS = 0.64
MOUTH_HEIGHT, MOUTH_CORNER = -6.6, 2.5

upper_lid = profile({1.68: -0.16, 2.0: 0.12, 2.5: 0.39, 3.1: 0.49, 3.8: 0.41, 4.3: 0.18, 4.58: -0.02})
lower_lid = profile({1.68: -0.18, 2.0: -0.27, 2.5: -0.39, 3.2: -0.48, 3.8: -0.43, 4.3: -0.24, 4.58: -0.04})
brow_line = profile({0.8: 1.5, 1.6: 1.62, 3.0: 1.83, 4.0: 1.83, 4.9: 1.55, 5.7: 1.05})

lip_parting = profile({-0.4: -6.62, 0: -6.65, 0.4: -6.62, 0.9: -6.58, 1.7: -6.58, 2.5: -6.48, 3.2: -6.46})
upper_lip = profile({0: -5.99, 0.2: -5.96, 0.55: -5.89, 1.1: -5.98, 1.8: -6.2, 2.5: -6.47}, monotone=True)
lower_lip = profile({-0.8: -7.5, 0: -7.56, 0.8: -7.5, 1.5: -7.28, 2.1: -6.88, 2.5: -6.5})


def eye_surface(x: Array, y: Array) -> Array:
    """z of the visible part of the eyeball. It flattens towards the nose, into the tear duct."""
    across = x - PUPIL[0]
    return (
        7.92
        - np.where(across < 0, 0.42 * (1 - bell(across, 0, 1.4)), 0.36 * across**2)
        - 0.3 * (y - 0.1) ** 2
    )


def beyond_lids(x: Array, y: Array) -> Array:
    """About the distance from the eye's opening."""
    vertical = np.maximum(np.maximum(y - upper_lid(x), lower_lid(x) - y), 0)
    return np.hypot(vertical, x - np.clip(x, *EYE_CORNERS))


def across_lips(x: Array, y: Array) -> Array:
    """0 where the lips meet, 1 at the edge of their red."""
    parting = lip_parting(x)
    height = np.where(y > parting, upper_lip(x) - parting, parting - lower_lip(x))
    return np.abs(y - parting) / np.maximum(height, 0.04) + 6 * np.maximum(x - MOUTH_CORNER + 0.1, 0)
