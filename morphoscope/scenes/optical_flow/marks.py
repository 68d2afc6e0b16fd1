"""Arrows."""

import numpy as np

from engine.arrays import Array


def arrows(starts: Array, shifts: Array, longest_head: float) -> Array:
    """(n, 2) arrows as the points of one `Lines`."""
    tail, along = starts @ (1, 1j), shifts @ (1, 1j)
    tip, head = tail + along, along * np.minimum(0.4, longest_head / (np.abs(along) + 1e-9))
    lift = np.full(len(tip), complex(np.nan, np.nan))
    path = np.column_stack(
        [tail, tip, lift, tip - head * np.exp(0.5j), tip, tip - head * np.exp(-0.5j), lift]
    ).ravel()
    return np.column_stack([path.real, path.imag])
