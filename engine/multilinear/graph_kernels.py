"""LLE, Isomap and the Laplacian eigenmap as kernels (Ham, Lee, Mika and Schoelkopf 2004).

Each fibre is a sample of its factor's manifold and has its own neighbour graph. `squares` are squared
distances: (fibres, levels, levels) between training images, and (m, levels) from new ones.
"""

import numpy as np

from engine.arrays import Array
from engine.progress import tracked

_LLE_RIDGE = 1e-3  # of the local covariance's trace (Saul and Roweis 2003)
_BATCHED_LEVELS = 100  # beyond, Dijkstra on each graph beats Floyd-Warshall on all at once
_WEAKEST_EDGE = 1e-9  # an edge that underflowed would split the graph
_TIE_DIGITS = 11  # distances that agree this far tie, so that rounding never picks a neighbour


def centred(kernels: Array) -> Array:
    """H K H, over the last two axes."""
    rows = kernels - kernels.mean(-1, keepdims=True)
    return rows - rows.mean(-2, keepdims=True)


def nearest(squares: Array, count: int) -> Array:
    """(..., count) indices of the least along the last axis."""
    return np.argsort(squares.round(_TIE_DIGITS), kind="stable")[..., :count]


def _others(squares: Array, count: int) -> Array:
    """Each training image's nearest, without itself."""
    size = squares.shape[-1]
    return nearest(np.where(np.eye(size, dtype=bool), np.inf, squares), min(count, size - 1))


def _marked(indices: Array, size: int, values: Array | bool = True) -> Array:
    marks = np.zeros((*indices.shape[:-1], size), np.asarray(values).dtype)
    np.put_along_axis(marks, indices, values, -1)
    return marks


def _edges(squares: Array, count: int) -> Array:
    """The symmetric neighbour graph, with the minimum spanning tree (by Prim) to keep it in one piece."""
    size, every = squares.shape[-1], np.arange(len(squares))
    edges = _marked(_others(squares, count), size)
    reached = np.zeros(squares.shape[:2], bool)
    gaps, sources = np.full(reached.shape, np.inf), np.zeros(reached.shape, int)
    latest = np.zeros(len(squares), int)
    for _ in range(size - 1):
        reached[every, latest] = True
        offered = squares[every, latest].round(_TIE_DIGITS)
        sources = np.where(offered < gaps, latest[:, None], sources)
        gaps = np.where(reached, np.inf, np.minimum(gaps, offered))
        latest = gaps.argmin(1)
        edges[every, latest, sources[every, latest]] = True
    return edges | edges.swapaxes(1, 2)


def geodesics(squares: Array, count: int) -> Array:
    """The lengths of the shortest paths along the neighbour graphs."""
    size = squares.shape[-1]
    paths = np.where(_edges(squares, count) | np.eye(size, dtype=bool), np.sqrt(squares), np.inf)
    if size > _BATCHED_LEVELS:
        from scipy.sparse.csgraph import csgraph_from_dense, shortest_path  # slow to import

        graphs = tracked("Finding shortest paths", paths, len(paths))
        return np.stack([shortest_path(csgraph_from_dense(graph, np.inf), "D") for graph in graphs])
    for via in range(size):
        np.minimum(paths, paths[:, :, via, None] + paths[:, None, via], out=paths)
    return paths


def new_geodesics(squares: Array, paths: Array, fibres: Array, count: int) -> Array:
    """(m, levels): a new image joins its fibre's graph through its nearest neighbours."""
    near = nearest(squares, count)
    return (np.sqrt(np.take_along_axis(squares, near, 1))[..., None] + paths[fibres[:, None], near]).min(1)


def barycentres(squares: Array, among: Array, fibres: Array, near: Array) -> Array:
    """(..., levels) weights, summing to one, that best rebuild each image from its `near` ones in its fibre."""
    to_near = np.take_along_axis(squares, near, -1)
    between = among[fibres[..., None, None], near[..., None], near[..., None, :]]
    local = (to_near[..., None] + to_near[..., None, :] - between) / 2
    local += (_LLE_RIDGE * to_near.sum(-1) + 1e-14)[..., None, None] * np.eye(near.shape[-1])
    weights = np.linalg.solve(local, np.ones(near.shape[-1]))
    return _marked(near, squares.shape[-1], weights / weights.sum(-1, keepdims=True))


def lle_kernels(squares: Array, count: int) -> Array:
    """K = c I - M, with M = (I - W)^T (I - W). Any c from M's largest eigenvalue up gives the same vectors."""
    identity = np.eye(squares.shape[-1])
    misfit = identity - barycentres(
        squares, squares, np.arange(len(squares))[:, None], _others(squares, count)
    )
    costs = misfit.swapaxes(1, 2) @ misfit
    return np.abs(costs).sum(-1).max() * identity - costs


def laplacian_kernels(squares: Array, count: int, variance: float) -> Array:
    """K = L^+ plus a constant, with heat weights on the edges. Its distances are the graph's commute times."""
    size = squares.shape[-1]
    heat = _edges(squares, count) * np.maximum(np.exp(squares / (-2 * variance)), _WEAKEST_EDGE)
    laplacians = heat.sum(-1)[..., None] * np.eye(size) - heat
    return np.linalg.inv(laplacians + heat.mean() + _WEAKEST_EDGE)


def heat_weights(squares: Array, count: int, variance: float) -> Array:
    """(m, levels): a new node's place of least Laplacian energy is this weighted mean of its neighbours'."""
    heat = np.exp((squares.min(1, keepdims=True) - squares) / (2 * variance))
    heat *= _marked(nearest(squares, count), squares.shape[1])
    return heat / heat.sum(1, keepdims=True)
