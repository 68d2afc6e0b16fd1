"""Coefficient vectors for `TensorFaces.synthesise` that lie between the rows of a (levels, rank) mode matrix."""

import numpy as np
from numpy.typing import ArrayLike

from engine.appearance.directions import direction_weights
from engine.arrays import Array


def mixed(factor: Array, first: int, second: int, share: float) -> Array:
    """The level `first` at a share of 0, and `second` at 1."""
    return (1 - share) * factor[first] + share * factor[second]


def between_levels(factor: Array, position: float) -> Array:
    """For levels in a row: 1.25 is a quarter of the way from level 1 to level 2."""
    return np.maximum(1 - np.abs(np.arange(len(factor)) - position), 0) @ factor


def towards(factor: Array, angles: Array, direction: ArrayLike) -> Array:
    """For lights or views at (levels, 2) `angles`. Those and `direction` are degrees of azimuth and elevation."""
    return direction_weights(angles, direction) @ factor
