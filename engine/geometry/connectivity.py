"""How a mesh's (m, 3) triangles hang together."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.arrays import Array


def pieces(triangles: Array) -> int:
    """The number of connected parts."""
    return count_connected(*half_edges(triangles))


def edges_pair_up(triangles: Array) -> bool:
    """Whether every edge is run along exactly once in each direction."""
    starts, ends = half_edges(triangles)
    forward, backward = np.sort(starts << 32 | ends), np.sort(ends << 32 | starts)
    return bool(np.array_equal(forward, backward) and np.diff(forward).all())


def half_edges(triangles: Array) -> tuple[Array, Array]:
    """The (3 m,) vertices at which the triangles' sides start, and those at which they end."""
    corners = np.asarray(triangles, np.int64)
    return corners.ravel(), np.roll(corners, -1, axis=1).ravel()


def count_connected(starts: Array, ends: Array) -> int:
    """The number of groups into which these edges join their vertices."""
    if not len(starts):
        return 0
    used = np.bincount(np.concatenate([starts, ends])) > 0
    links = coo_array((np.ones(len(starts), bool), (starts, ends)), shape=(len(used), len(used)))
    return int(connected_components(links, directed=False)[0] - np.count_nonzero(~used))
