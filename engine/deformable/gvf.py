"""Gradient vector flow (Xu and Prince, 1998): edge forces diffused into the flat parts of an image."""

import numpy as np

from engine.arrays import Array
from engine.jit import kernel

_REGULARITY = 0.05
_FINEST_SWEEPS = 4


def gradient_vector_flow(forces: Array) -> Array:
    """The field v (h, w, 2) with regularity * laplacian(v) = |f|^2 (v - f), for the forces f (h, w, 2)."""
    weight = (forces[..., 0] ** 2 + forces[..., 1] ** 2) / np.float32(_REGULARITY)
    return _cascade(np.dstack([forces * weight[..., None], weight]), _FINEST_SWEEPS)[1:-1, 1:-1]


def _cascade(terms: Array, sweeps: int) -> Array:
    """Cascadic multigrid: start from the solution on a grid half as fine, where sweeps are cheaper."""
    if max(terms.shape[:2]) <= 2:
        return _relax(terms, np.zeros((3, 3, 2), np.float32), sweeps)
    return _relax(terms, _cascade(_pooled(terms), min(2 * sweeps, 64)), sweeps)


@kernel
def _pooled(terms: Array) -> Array:
    """Sums, not means: the Laplacian of a grid with twice the spacing is divided by four."""
    height, width = terms.shape[:2]
    pooled = np.zeros(((height + 1) // 2, (width + 1) // 2, 3), np.float32)
    for y in range(height):
        for x in range(width):
            for term in range(3):
                pooled[y // 2, x // 2, term] += terms[y, x, term]
    return pooled


@kernel
def _relax(terms: Array, coarse: Array, sweeps: int) -> Array:
    """Red-black Gauss-Seidel. Fields carry a rim of one cell, which mirrors the border."""
    height, width = terms.shape[:2]
    field = np.empty((height + 2, width + 2, 2), np.float32)
    for y in range(height + 2):
        for x in range(width + 2):
            for axis in range(2):
                field[y, x, axis] = coarse[(y + 1) // 2, (x + 1) // 2, axis]
    for half_sweep in range(2 * sweeps):
        for y in range(height):
            for x in range((y + half_sweep) % 2, width, 2):
                share = np.float32(1) / (np.float32(4) + terms[y, x, 2])
                for axis in range(2):
                    around = field[y, x + 1, axis] + field[y + 2, x + 1, axis]
                    around += field[y + 1, x, axis] + field[y + 1, x + 2, axis]
                    field[y + 1, x + 1, axis] = (around + terms[y, x, axis]) * share
        for axis in range(2):
            for y in range(height + 2):
                field[y, 0, axis], field[y, -1, axis] = field[y, 1, axis], field[y, -2, axis]
            for x in range(width + 2):
                field[0, x, axis], field[-1, x, axis] = field[1, x, axis], field[-2, x, axis]
    return field
