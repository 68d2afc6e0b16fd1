"""Arrows and the heat scale."""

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


def arrows(starts: Array, shifts: Array, longest_head: float) -> Array:
    """(n, 2) arrows as the points of one `Lines`."""
    tail, along = starts @ (1, 1j), shifts @ (1, 1j)
    tip, head = tail + along, along * np.minimum(0.4, longest_head / (np.abs(along) + 1e-9))
    lift = np.full(len(tip), complex(np.nan, np.nan))
    path = np.column_stack(
        [tail, tip, lift, tip - head * np.exp(0.5j), tip, tip - head * np.exp(-0.5j), lift]
    ).ravel()
    return np.column_stack([path.real, path.imag])
