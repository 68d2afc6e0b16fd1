"""The part of a picture round some points."""

import numpy as np

from engine.arrays import Array


def window_round(points: Array, shape: tuple[int, ...], margin: float = 0.75) -> tuple[int, int, int, int]:
    """The (left, top, right, bottom) to show so that the points fill it."""
    middle, reach = (points.min(0) + points.max(0)) / 2, margin * np.ptp(points, axis=0).max() + 2
    left, top = np.clip(middle - reach, 0, np.subtract(shape[1::-1], 2)).astype(int).tolist()
    right, bottom = np.clip(middle + reach, 2, shape[1::-1]).astype(int).tolist()
    return left, top, right, bottom
