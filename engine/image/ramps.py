"""The smooth step that blends one thing into another."""

import numpy as np

from engine.arrays import Array


def ramp(value: Array, start: Array | float, stop: Array | float) -> Array:
    """Smoothly from 0 at `start` to 1 at `stop`, which may be the smaller."""
    part = np.clip((value - start) / (stop - start), 0, 1)
    return part * part * (3 - 2 * part)
