"""The heat scale."""

import numpy as np

from engine.arrays import Array
from engine.pixels import to_bytes

_STOPS = np.array(
    [(0.04, 0.04, 0.14), (0.3, 0.1, 0.48), (0.76, 0.22, 0.4), (0.98, 0.58, 0.2), (1, 0.97, 0.72)]
)
_HEAT = to_bytes(np.column_stack([np.interp(np.linspace(0, 4, 256), range(5), part) for part in _STOPS.T]))


def heat(values: Array) -> Array:
    """uint8 RGB, dark at 0 and bright from 1 up; NaN is as 0."""
    return _HEAT[to_bytes(values)]
