"""Carrying what is known in part of a picture smoothly over the rest."""

import numpy as np

from engine.arrays import Array


def spread(values: Array, weights: Array, reach: float) -> Array:
    """(h, w, c) values with (h, w) weights in [0, 1], smoothed, and fading to zero `reach` cells beyond them.

    Normalised convolution (Knutsson and Westin 1993) at several widths, the narrowest that has data
    prevailing. Meant for grids of under a hundred cells a side.
    """
    weighted = np.concatenate([values * weights[..., None], weights[..., None]], -1, dtype=np.float32)
    planes = np.ascontiguousarray(weighted.transpose(2, 0, 1))
    result = np.zeros_like(planes[:-1])
    for width in np.geomspace(max(reach / 2, 1), 1, 4):
        down, across = (_blur_matrix(cells, width) for cells in weights.shape)
        blurred = down @ planes @ across.T
        result = (blurred[:-1] + 0.08 * result) / (blurred[-1] + 0.08)
    return np.ascontiguousarray(result.transpose(1, 2, 0))


def _blur_matrix(cells: int, width: float) -> Array:
    steps = np.arange(cells, dtype=np.float32) / np.float32(width)
    exponents = np.minimum(0.5 * (steps[:, None] - steps) ** 2, 30)  # denormal numbers are slow
    return np.exp(-exponents) / np.float32(width * np.sqrt(2 * np.pi))
