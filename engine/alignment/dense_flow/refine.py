"""What follows the patches on each level: variational sweeps, and a weighted median at motion edges."""

from functools import partial

import numpy as np

from engine.alignment.flow_fields import gradients, pull_back
from engine.arrays import Array
from engine.jit import inline, kernel
from engine.parallel import split_range

_REWEIGHTINGS = 3
_SWEEPS = 5
_OVER_RELAXATION = np.float32(1.7)
_BRIGHTNESS = np.float32(0.2)  # the weight of constant brightness; that of constant gradient is 1
_FLAT = np.float32(0.01**2)  # squared slopes below this say little
_ROUNDING = np.float32(0.02**2)  # of the absolute value's corner, in squared pixels
_EDGE_STOP = np.float32(8)
_MEDIAN_REACH, _MEDIAN_SPACING = 2, 3
_MEDIAN_SAMPLES = (2 * _MEDIAN_REACH + 1) ** 2 // 2 + 1  # the black squares of a chessboard
_BISECTIONS = 8
_MOTION_EDGE = 1.0  # pixels of flow
_ALIKE = np.float32(0.04)  # grey levels


def variational(first: Array, second: Array, flow: Array, smoothness: float) -> Array:
    """Lower Brox et al.'s (2004) energy, linearised about `flow`.

    Its terms are constant brightness, constant gradient and the flow's total variation, each under
    sqrt(s^2 + epsilon^2). Constraints are divided by their slope, and smoothing is weaker across image edges.
    """
    warped = pull_back(second, flow)
    slope_x, slope_y = gradients((first + warped) * np.float32(0.5))
    change = warped - first
    constraints = (slope_x, slope_y, change, *gradients(slope_x), *gradients(slope_y), *gradients(change))
    stiffness = np.float32(smoothness) / (1 + _EDGE_STOP * (np.abs(slope_x) + np.abs(slope_y)))
    start = np.ascontiguousarray(flow.transpose(2, 0, 1))
    current = np.pad(start, ((0, 0), (1, 1), (1, 1)), "edge")
    links, system = np.zeros_like(current), np.empty((5, *first.shape), np.float32)
    for _ in range(_REWEIGHTINGS):
        _weigh_links(current, stiffness, links)
        _linear_system(constraints, start, current, links, system)
        _relax(system, links, current)
    return np.stack(tuple(current[:, 1:-1, 1:-1]), axis=-1)


@kernel
def _weigh_links(flow: Array, stiffness: Array, links: Array) -> None:
    """How firmly each pixel is tied to the next on its right and below; none is tied to the padding."""
    height, width = stiffness.shape
    for y in range(height - 1):
        for x in range(width - 1):
            variation = _ROUNDING
            for axis in range(2):
                here = flow[axis, y + 1, x + 1]
                across, down = flow[axis, y + 1, x + 2] - here, flow[axis, y + 2, x + 1] - here
                variation += across * across + down * down
            links[0, y + 1, x + 1] = links[1, y + 1, x + 1] = stiffness[y, x] / np.sqrt(variation)
        links[1, y + 1, width] = links[1, y + 1, width - 1]
    for x in range(width):
        links[0, height, x] = links[0, height - 1, x]


@inline
def _weight(a: np.float32, b: np.float32, misfit: np.float32) -> np.float32:
    """For reweighted least squares of one constraint with slopes (a, b)."""
    norm = a * a + b * b + _FLAT
    return np.float32(1) / np.float32(np.sqrt(norm * (misfit * misfit + _ROUNDING * norm)))


@kernel
def _linear_system(
    constraints: tuple[Array, ...], start: Array, flow: Array, links: Array, system: Array
) -> None:
    """Per pixel, the inverse of its symmetric 2 x 2 matrix and the two numbers of its right-hand side."""
    i_x, i_y, i_t, i_xx, i_xy, i_yx, i_yy, i_xt, i_yt = constraints
    height, width = i_x.shape
    for y in range(height):
        for x in range(width):
            u, v = start[0, y, x], start[1, y, x]
            du, dv = flow[0, y + 1, x + 1] - u, flow[1, y + 1, x + 1] - v
            to_x, to_y = np.float32(x) + u, np.float32(y) + v
            seen = np.float32(
                (to_x >= 0) & (to_x <= np.float32(width - 1)) & (to_y >= 0) & (to_y <= np.float32(height - 1))
            )
            xx = yy = (
                links[0, y + 1, x] + links[0, y + 1, x + 1] + links[1, y, x + 1] + links[1, y + 1, x + 1]
            )
            xy = right_x = right_y = np.float32(0)
            for a, b, c, share in (
                (i_x[y, x], i_y[y, x], i_t[y, x], seen * _BRIGHTNESS),
                (i_xx[y, x], i_xy[y, x], i_xt[y, x], seen),
                (i_yx[y, x], i_yy[y, x], i_yt[y, x], seen),
            ):
                weight, target = share * _weight(a, b, a * du + b * dv + c), a * u + b * v - c
                xx, xy, yy = xx + weight * a * a, xy + weight * a * b, yy + weight * b * b
                right_x, right_y = right_x + weight * a * target, right_y + weight * b * target
            scale = np.float32(1) / (xx * yy - xy * xy)
            system[0, y, x], system[1, y, x], system[2, y, x] = yy * scale, -xy * scale, xx * scale
            system[3, y, x], system[4, y, x] = right_x, right_y


@inline
def _neighbours(flow: Array, links: Array, axis: int, y: int, x: int) -> np.float32:
    return np.float32(
        links[0, y + 1, x] * flow[axis, y + 1, x]
        + links[0, y + 1, x + 1] * flow[axis, y + 1, x + 2]
        + links[1, y, x + 1] * flow[axis, y, x + 1]
        + links[1, y + 1, x + 1] * flow[axis, y + 2, x + 1]
    )


@kernel
def _relax(system: Array, links: Array, flow: Array) -> None:
    """Red-black successive over-relaxation. Solving whole rows and keeping half lets the loop use vectors."""
    _, height, width = system.shape
    solved_x, solved_y = np.empty(width, np.float32), np.empty(width, np.float32)
    rates = np.zeros((2, width), np.float32)
    for x in range(width):
        rates[x % 2, x] = _OVER_RELAXATION
    for half in range(2 * _SWEEPS):
        for y in range(height):
            for x in range(width):
                right_x = system[3, y, x] + _neighbours(flow, links, 0, y, x)
                right_y = system[4, y, x] + _neighbours(flow, links, 1, y, x)
                solved_x[x] = system[0, y, x] * right_x + system[1, y, x] * right_y
                solved_y[x] = system[1, y, x] * right_x + system[2, y, x] * right_y
            colour = (y + half) % 2
            for x in range(width):
                flow[0, y + 1, x + 1] += rates[colour, x] * (solved_x[x] - flow[0, y + 1, x + 1])
            for x in range(width):
                flow[1, y + 1, x + 1] += rates[colour, x] * (solved_y[x] - flow[1, y + 1, x + 1])


def edge_median(first: Array, second: Array, flow: Array) -> Array:
    """Near motion edges, the median of the flow around each pixel, after Sun, Roth and Black (2010).

    A neighbour counts more if it looks like the pixel, and less if its own match is poor, as where it is hidden.
    """
    trust = 1 / (1 + np.square((pull_back(second, flow) - first) / _ALIKE))
    result = flow.copy()
    split_range(partial(_edge_median, first, trust, flow, result), len(flow))
    return result


@kernel
def _medians(values: Array, weights: Array, count: int) -> Array:
    """The weighted median of each of the first `count` columns, by bisection, which runs on vectors as sorting cannot."""
    low, high = np.full(count, np.inf, np.float32), np.full(count, -np.inf, np.float32)
    middle, balance = np.empty(count, np.float32), np.empty(count, np.float32)
    for sample in range(_MEDIAN_SAMPLES):
        for at in range(count):
            value = values[sample, at]
            low[at] = value if value < low[at] else low[at]
            high[at] = value if value > high[at] else high[at]
    for _ in range(_BISECTIONS):
        for at in range(count):
            middle[at], balance[at] = np.float32(0.5) * (low[at] + high[at]), 0
        for sample in range(_MEDIAN_SAMPLES):
            for at in range(count):
                weight = weights[sample, at]
                balance[at] += weight if values[sample, at] > middle[at] else -weight
        for at in range(count):
            low[at], high[at] = (middle[at], high[at]) if balance[at] > 0 else (low[at], middle[at])
    return middle


@kernel
def _edge_median(image: Array, trust: Array, flow: Array, result: Array, begin: int, end: int) -> None:
    height, width = image.shape
    edges, tones = np.empty(width, np.int64), np.empty(width, np.float32)
    shape = (_MEDIAN_SAMPLES, width)
    dx, dy, weights = np.zeros(shape, np.float32), np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    for y in range(begin, end):
        above, below, count = max(y - _MEDIAN_SPACING, 0), min(y + _MEDIAN_SPACING, height - 1), 0
        for x in range(width):
            left, right = max(x - _MEDIAN_SPACING, 0), min(x + _MEDIAN_SPACING, width - 1)
            jump = np.float32(0)
            for axis in range(2):
                jump += abs(flow[y, right, axis] - flow[y, left, axis])
                jump += abs(flow[below, x, axis] - flow[above, x, axis])
            if jump >= _MOTION_EDGE:
                edges[count] = x
                count += 1
        for sample in range(_MEDIAN_SAMPLES):
            down, across = divmod(2 * sample, 2 * _MEDIAN_REACH + 1)
            row = np.uint64(min(max(y + (down - _MEDIAN_REACH) * _MEDIAN_SPACING, 0), height - 1))
            for at in range(count):
                column = np.uint64(
                    min(max(edges[at] + (across - _MEDIAN_REACH) * _MEDIAN_SPACING, 0), width - 1)
                )
                tones[at] = (image[row, column] - image[y, np.uint64(edges[at])]) / _ALIKE
                weights[sample, at] = trust[row, column]
                dx[sample, at], dy[sample, at] = flow[row, column, 0], flow[row, column, 1]
            for at in range(count):
                weights[sample, at] /= np.float32(1) + tones[at] * tones[at]
        whole_vectors = min(-(-count // 32) * 32, width)
        median_x, median_y = _medians(dx, weights, whole_vectors), _medians(dy, weights, whole_vectors)
        for at in range(count):
            result[y, edges[at], 0], result[y, edges[at], 1] = median_x[at], median_y[at]
