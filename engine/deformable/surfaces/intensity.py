"""A volume's intensities from 0 to 1, a part at a time. `Volume.unit` would keep a second copy of them all."""

import numpy as np

from engine.arrays import Array


def windowed(values: Array, window: tuple[float, float]) -> Array:
    """What `Volume.unit` holds where `Volume.values` holds these."""
    low, high = window
    return np.clip(np.subtract(values, low, dtype=np.float32) / np.float32(high - low), 0, 1)
