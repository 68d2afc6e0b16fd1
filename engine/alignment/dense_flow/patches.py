"""Inverse-compositional Lucas-Kanade on overlapping patches, after Kroeger et al. (2016)."""

from functools import partial

import numpy as np

from engine.alignment.flow_fields import gradients
from engine.arrays import Array
from engine.image.sampling import blend
from engine.jit import inline, kernel
from engine.parallel import split_range

PATCH = 8
_AREA = PATCH * PATCH
_STRIDE = 4
_MARGIN = 2 * PATCH
_BAND = 24  # rows of patches that one thread searches
_STEPS = 4
_HUBER = np.float32(0.04)  # a larger residual pulls no harder
_DAMPING = 1e-3  # added to the normal matrix, so that a flat patch stays where it is
_SETTLED = 0.03  # pixels
_NOISE = np.float32(0.004)


def patch_flow(first: Array, second: Array, start: Array) -> Array:
    """The (h, w, 2) flow between two (h, w) float32 images, improved from `start`."""
    tops, lefts = (np.append(np.arange(0, side - PATCH, _STRIDE), side - PATCH) for side in first.shape)
    shifts = np.ascontiguousarray(start[np.ix_(tops + PATCH // 2, lefts + PATCH // 2)])
    padded = np.pad(second, _MARGIN, "edge")
    along_x, along_y = gradients(first)

    def search_bands(direction: int, begin: int, end: int) -> None:
        for band in range(begin, end):
            rows = slice(*cuts[direction][band : band + 2])
            _search(first, along_x, along_y, padded, tops[rows], lefts, shifts[rows], direction)

    # The bands do not depend on the number of cores, so nor does the result; the passes' seams differ.
    cuts = {
        way: [0, *range(seam, len(tops), _BAND), len(tops)] for way, seam in ((1, _BAND), (-1, _BAND // 2))
    }
    for direction, seams in cuts.items():
        split_range(partial(search_bands, direction), len(seams) - 1)
    return _blend(first, padded, tops, lefts, shifts)


@inline
def _residual(template: Array, padded: Array, x: float, y: float, residual: Array) -> float:
    """Fills in second - first for the patch moved to (x, y), less its mean; gives the absolute sum."""
    x = min(max(x + _MARGIN, 0.0), padded.shape[1] - PATCH - 1.0)
    y = min(max(y + _MARGIN, 0.0), padded.shape[0] - PATCH - 1.0)
    left, top, one = np.uint64(x), np.uint64(y), np.uint64(1)
    across, down = np.float32(x - left), np.float32(y - top)
    for row in range(PATCH):
        v = top + np.uint64(row)
        for column in range(PATCH):
            u = left + np.uint64(column)
            residual[row * PATCH + column] = blend(padded, (v, v + one, down), (u, u + one, across))
    mean = cost = np.float32(0)
    for index in range(_AREA):
        residual[index] -= template[index]
        mean += residual[index]
    mean /= np.float32(_AREA)
    for index in range(_AREA):
        residual[index] -= mean
        cost += abs(residual[index])
    return float(cost)


@inline
def _cut(image: Array, top: int, left: int, patch: Array) -> None:
    """Copies a patch out, less its mean: a change of brightness is then no motion."""
    mean = np.float32(0)
    for row in range(PATCH):
        for column in range(PATCH):
            patch[row * PATCH + column] = image[np.uint64(top + row), np.uint64(left + column)]
    for index in range(_AREA):
        mean += patch[index]
    for index in range(_AREA):
        patch[index] -= mean / np.float32(_AREA)


@kernel
def _search(
    first: Array,
    along_x: Array,
    along_y: Array,
    padded: Array,
    tops: Array,
    lefts: Array,
    shifts: Array,
    direction: int,
) -> None:
    """One pass: each patch takes the best of its own shift and two neighbours', then Gauss-Newton steps."""
    template, residual = np.empty(_AREA, np.float32), np.empty(_AREA, np.float32)
    slope_x, slope_y = np.empty(_AREA, np.float32), np.empty(_AREA, np.float32)
    rows, columns = len(tops), len(lefts)
    for place in range(rows * columns):
        row, column = divmod(place if direction > 0 else rows * columns - 1 - place, columns)
        top, left = tops[row], lefts[column]
        _cut(first, top, left, template)
        _cut(along_x, top, left, slope_x)
        _cut(along_y, top, left, slope_y)
        xx = xy = yy = np.float32(0)
        for index in range(_AREA):
            xx += slope_x[index] * slope_x[index]
            xy += slope_x[index] * slope_y[index]
            yy += slope_y[index] * slope_y[index]
        determinant = (xx + _DAMPING) * (yy + _DAMPING) - xy * xy
        best, best_x, best_y, pull_x, pull_y = np.inf, 0.0, 0.0, np.float32(0), np.float32(0)
        for trial in range(3 + _STEPS):
            if trial < 3:
                other_row = min(max(row - direction * (trial == 1), 0), rows - 1)
                other_column = min(max(column - direction * (trial == 2), 0), columns - 1)
                dx, dy = shifts[other_row, other_column, 0], shifts[other_row, other_column, 1]
            else:
                dx = best_x - ((yy + _DAMPING) * pull_x - xy * pull_y) / determinant
                dy = best_y - ((xx + _DAMPING) * pull_y - xy * pull_x) / determinant
            if trial == 0 or abs(dx - best_x) + abs(dy - best_y) > _SETTLED:
                cost = _residual(template, padded, left + dx, top + dy, residual)
            else:
                cost = np.inf
            if cost < best:
                best, best_x, best_y, pull_x, pull_y = cost, dx, dy, np.float32(0), np.float32(0)
                for index in range(_AREA):
                    clipped = min(max(residual[index], -_HUBER), _HUBER)
                    pull_x += slope_x[index] * clipped
                    pull_y += slope_y[index] * clipped
            elif trial >= 3:
                break
        shifts[row, column, 0], shifts[row, column, 1] = best_x, best_y


@kernel
def _blend(first: Array, padded: Array, tops: Array, lefts: Array, shifts: Array) -> Array:
    """Each pixel averages the patches over it, trusting those that explain both it and themselves."""
    height, width = first.shape
    flow, total = np.zeros((height, width, 2), np.float32), np.zeros((height, width), np.float32)
    template, residual = np.empty(_AREA, np.float32), np.empty(_AREA, np.float32)
    for row in range(len(tops)):
        for column in range(len(lefts)):
            top, left, dx, dy = tops[row], lefts[column], shifts[row, column, 0], shifts[row, column, 1]
            _cut(first, top, left, template)
            floor = _NOISE + np.float32(_residual(template, padded, left + dx, top + dy, residual) / _AREA)
            for index in range(_AREA):
                misfit = floor + abs(residual[index])
                residual[index] = np.float32(1) / (misfit * misfit * misfit)
            for down in range(PATCH):
                for across in range(PATCH):
                    y, x = np.uint64(top + down), np.uint64(left + across)
                    weight = residual[down * PATCH + across]
                    flow[y, x, 0] += weight * dx
                    flow[y, x, 1] += weight * dy
                    total[y, x] += weight
    for pixel_row in range(height):
        for pixel_column in range(width):
            for axis in range(2):
                flow[pixel_row, pixel_column, axis] /= total[pixel_row, pixel_column]
    return flow
