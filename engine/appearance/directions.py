"""Smooth weights over sampled angles, to move a light or a viewpoint between its samples."""

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.geometry.directions import DirectionInterpolator
from engine.render.camera import direction


def unit_vectors(angles: ArrayLike) -> Array:
    """(..., 2) degrees of azimuth (to the right) and elevation (up) as (..., 3); z faces the viewer."""
    return np.moveaxis(direction(*np.moveaxis(np.asarray(angles, float), -1, 0)), 0, -1)


def direction_weights(angles: ArrayLike, at: ArrayLike) -> Array:
    """(n,) weights over (n, 2) sampled angles at the (2,) angle `at`: the light vector is `weights @ U`."""
    return DirectionInterpolator(unit_vectors(angles)).weights(unit_vectors(at))
