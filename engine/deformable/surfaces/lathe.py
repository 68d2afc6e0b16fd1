"""The mesh of a closed surface made of rings between two poles."""

import numpy as np

from engine.arrays import Array
from engine.geometry.triangles import grid_triangles


def lathe_indices(rings: int, around: int) -> Array:
    """(rings, around) vertex numbers. The first and the last ring are poles, of one vertex each."""
    return np.clip(np.arange(rings * around) - around + 1, 0, (rings - 2) * around + 1).reshape(rings, around)


def lathe_vertices(grid: Array) -> Array:
    """Values on the (rings, around, ...) grid, as one value a vertex."""
    return np.concatenate([grid[:1].mean(1), *grid[1:-1], grid[-1:].mean(1)])


def lathe_triangles(rings: int, around: int) -> Array:
    """Watertight, and facing outwards if each ring runs anticlockwise seen from the last pole."""
    indices = lathe_indices(rings, around)
    triangles = grid_triangles(np.column_stack([indices, indices[:, 0]])).reshape(-1, 3)
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(1)]
