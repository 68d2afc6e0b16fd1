"""The contour generator: the path on the surface that projects to the outline, by dynamic programming."""

import numpy as np

from engine.arrays import Array
from engine.geometry.subdivision import LoopSurface
from engine.jit import inline, kernel
from engine.shape.outlines.energy import ACROSS, ALONG, NORMAL
from engine.shape.outlines.target import Target

CONTINUITY = 1 / 0.12  # one over the usual step between neighbouring samples, on the template
JUMP = 12.0  # the most that a step costs, since the path does jump where one part passes behind another
_CANDIDATES = 40


def find_generator(
    surface: LoopSurface, template: Array, posed: Array, target: Target, sharpness: float
) -> Array:
    """The surface sample behind each of the outline's samples.

    template: the surface's (samples, 3) points at rest, between which steps are measured.
    posed: the control vertices in the camera's frame.
    sharpness: scales the position terms. Below 1, normals and continuity have more say, as a poor fit needs.

    The cheapest closed path is sought among the best coarse samples for each point of the outline, and then
    among the fine samples around that path.
    """
    features = np.column_stack([(surface.position @ posed)[:, :2], surface.normals(posed)])
    wanted = np.column_stack([target.points, target.normals[:, :2]])
    weights = np.square([sharpness * ACROSS, sharpness * ALONG, NORMAL])
    coarse = np.arange(surface.coarse_count)
    costs = _costs(features, wanted, np.tile(coarse, (len(wanted), 1)), weights)
    count = min(_CANDIDATES, len(coarse))
    candidates = np.argpartition(costs, count - 1, axis=1)[:, :count].copy()
    for sample, vertex in target.pins.items():
        candidates[sample] = vertex
    for _ in range(2):
        path = cheapest_loop(_costs(features, wanted, candidates, weights), template[candidates])
        path = candidates[np.arange(len(path)), path]
        candidates = surface.neighbours[path]
    return path


def continuity_energy(points: Array) -> float:
    """The truncated quadratic of the steps round a closed (n, 3) path."""
    steps = CONTINUITY**2 * ((points - np.roll(points, 1, axis=0)) ** 2).sum(1)
    return float(np.minimum(steps, JUMP).sum())


def cheapest_loop(costs: Array, points: Array) -> Array:
    """One of k candidates at each of n places, given their (n, k) costs and (n, k, 3) points.

    The open path decides the candidate halfway round, far from both its ends; the loop is then exact through it.
    """
    half = len(costs) // 2
    anchor = _cheapest_path(costs, points)[half]
    order = (half + np.arange(len(costs) + 1)) % len(costs)
    closed = costs[order]
    closed[[0, -1]] = np.where(np.arange(costs.shape[1]) == anchor, 0, np.inf)
    return np.roll(_cheapest_path(closed, points[order])[:-1], half)


@kernel
def _costs(features: Array, wanted: Array, candidates: Array, weights: Array) -> Array:
    costs = np.empty(candidates.shape)
    for sample in range(candidates.shape[0]):
        x, y, out_x, out_y = wanted[sample, 0], wanted[sample, 1], wanted[sample, 2], wanted[sample, 3]
        for place in range(candidates.shape[1]):
            at = candidates[sample, place]
            right, down = features[at, 0] - x, features[at, 1] - y
            across, along = right * out_x + down * out_y, down * out_x - right * out_y
            turn = 2 - 2 * (features[at, 2] * out_x + features[at, 3] * out_y)
            costs[sample, place] = weights[0] * across**2 + weights[1] * along**2 + weights[2] * turn
    return costs


@inline
def _step_cost(points: Array, sample: int, before: int, after: int) -> float:
    squared = 0.0
    for axis in range(3):
        squared += (points[sample, after, axis] - points[sample - 1, before, axis]) ** 2
    return min(CONTINUITY**2 * squared, JUMP)


@kernel
def _cheapest_path(costs: Array, points: Array) -> Array:
    """Viterbi's algorithm."""
    samples, count = costs.shape
    totals, came_from = costs.copy(), np.empty((samples, count), np.int64)
    for sample in range(1, samples):
        for after in range(count):
            best, origin = np.inf, 0
            for before in range(count):
                total = totals[sample - 1, before] + _step_cost(points, sample, before, after)
                if total < best:
                    best, origin = total, before
            totals[sample, after] += best
            came_from[sample, after] = origin
    path, last = np.empty(samples, np.int64), 0
    for after in range(count):
        if totals[-1, after] < totals[-1, last]:
            last = after
    for sample in range(samples - 1, -1, -1):
        path[sample] = last
        last = came_from[sample, last]
    return path
