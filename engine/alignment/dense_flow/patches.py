"""Inverse-compositional Lucas-Kanade on overlapping patches, after Kroeger et al. (2016)."""

from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.image.sampling import blend, span
from engine.jit import inline, kernel
from engine.lanes import PATCH, least, load_patch, magnitude, most, store_patch, total
from engine.parallel import split_rows

_SHARE = np.float32(1 / PATCH**2)
_STRIDE = 4
_MARGIN = 2 * PATCH
_BAND = 24  # rows of patches that one thread searches
_STEPS = 4
_COST = 12  # of a pixel, in cheap steps
_HUBER = np.float32(0.04)  # a larger residual pulls no harder
_DAMPING = np.float32(1e-3)  # added to the normal matrix, so that a flat patch stays where it is
_SETTLED = np.float32(0.03)  # pixels
_NOISE = np.float32(0.004)


def patch_flow(first: Array, second: Array, coarser: Array) -> Array:
    """The (h, w, 2) flow between two (h, w) float32 images, improved from that of their halves."""
    flow, size = np.empty((*first.shape, 2), np.float32), _COST * first.size
    first, second, tops, lefts, shifts = _laid_out(first, second, coarser)
    # The bands do not depend on the number of cores, so nor does the result; the passes' seams differ.
    bands = -(-len(tops) // (2 * _BAND)) * 2 if len(tops) > _BAND else 1
    for direction in (1, -1):
        split_rows(partial(_search, first, second, tops, lefts, shifts, direction, bands), bands, size)
    split_rows(partial(_blend, first, second, tops, lefts, shifts, flow), len(flow), size)
    return flow


@inline
def _padded(image: Array) -> Array:
    height, width = image.shape
    padded = np.empty((height + 2 * _MARGIN, width + 2 * _MARGIN), np.float32)
    for y in range(len(padded)):
        source, target = image[min(max(y - _MARGIN, 0), height - 1)], padded[y]
        for x in range(width):
            target[_MARGIN + x] = source[x]
        for x in range(_MARGIN):
            target[x], target[_MARGIN + width + x] = source[0], source[width - 1]
    return padded


@inline
def _starts(side: int) -> Array:
    """In the padded image. The last patch ends with the image."""
    starts = np.empty((side - PATCH + _STRIDE - 1) // _STRIDE + 1, np.int64)
    for index in range(len(starts)):
        starts[index] = _MARGIN + min(index * _STRIDE, side - PATCH)
    return starts


@kernel
def _laid_out(first: Array, second: Array, coarser: Array) -> tuple[Array, Array, Array, Array, Array]:
    """The padded images, the patches' tops and lefts, and the shift of each by the coarser flow."""
    tops, lefts = _starts(first.shape[0]), _starts(first.shape[1])
    shifts, middle = np.empty((len(tops), len(lefts), 2), np.float32), PATCH // 2 - _MARGIN
    for row in range(len(tops)):
        rows = span(np.float32((tops[row] + middle) / 2), coarser.shape[0])
        for column in range(len(lefts)):
            columns = span(np.float32((lefts[column] + middle) / 2), coarser.shape[1])
            for axis in range(2):
                shifts[row, column, axis] = 2 * blend(coarser, rows, columns, axis)
    return _padded(first), _padded(second), tops, lefts, shifts


@inline
def _centred(patch: Any) -> Any:
    """A change of brightness is then no motion."""
    return patch - total(patch) * _SHARE


@inline
def _residual(template: Any, second: Array, x: np.float32, y: np.float32) -> Any:
    """second - first, for the patch moved to (x, y)."""
    x = min(max(np.float32(0), x), np.float32(second.shape[1] - PATCH - 1))
    y = min(max(np.float32(0), y), np.float32(second.shape[0] - PATCH - 1))
    left, top = np.int32(x), np.int32(y)
    across, down = x - np.float32(left), y - np.float32(top)
    upper, lower = load_patch(second, top, left), load_patch(second, top + 1, left)
    upper += (load_patch(second, top, left + 1) - upper) * across
    lower += (load_patch(second, top + 1, left + 1) - lower) * across
    return _centred(upper + (lower - upper) * down - template)


@kernel
def _search(
    first: Array,
    second: Array,
    tops: Array,
    lefts: Array,
    shifts: Array,
    direction: int,
    bands: int,
    begin: int,
    end: int,
) -> None:
    """One pass: each patch takes the best of its own shift and two neighbours', then Gauss-Newton steps."""
    columns, moved = len(lefts), (direction < 0) * _BAND // 8
    for band in range(begin, end):
        low = len(tops) * band // bands + moved if band else 0
        high = len(tops) * (band + 1) // bands + moved if band + 1 < bands else len(tops)
        for down in range(high - low):
            row = low + down if direction > 0 else high - 1 - down
            for across in range(columns):
                column = across if direction > 0 else columns - 1 - across
                others = row - direction * (down > 0), column - direction * (across > 0)
                _move_patch(first, second, tops[row], lefts[column], shifts, (row, column), others)


@inline
def _move_patch(
    first: Array, second: Array, top: int, left: int, shifts: Array, own: tuple, others: tuple
) -> None:
    template = load_patch(first, top, left)
    slope_x = _centred(load_patch(first, top, left + 1) - load_patch(first, top, left - 1)) * 0.5
    slope_y = _centred(load_patch(first, top + 1, left) - load_patch(first, top - 1, left)) * 0.5
    xx, xy, yy = (
        total(slope_x * slope_x) + _DAMPING,
        total(slope_x * slope_y),
        total(slope_y * slope_y) + _DAMPING,
    )
    scale = np.float32(1) / (xx * yy - xy * xy)
    best_x, best_y = shifts[own[0], own[1], 0], shifts[own[0], own[1], 1]
    x, y = np.float32(left), np.float32(top)
    kept = _residual(template, second, x + best_x, y + best_y)
    best = total(magnitude(kept))
    for trial in range(2 + _STEPS):
        if trial < 2:
            row, column = (own[0], others[1]) if trial else (others[0], own[1])
            dx, dy = shifts[row, column, 0], shifts[row, column, 1]
        else:
            clipped = least(most(kept, -_HUBER), _HUBER)
            pull_x, pull_y = total(slope_x * clipped), total(slope_y * clipped)
            dx, dy = (
                best_x - (yy * pull_x - xy * pull_y) * scale,
                best_y - (xx * pull_y - xy * pull_x) * scale,
            )
        residual, cost = kept, best
        if abs(dx - best_x) + abs(dy - best_y) > _SETTLED:
            residual = _residual(template, second, x + dx, y + dy)
            cost = total(magnitude(residual))
        if cost < best:
            best, best_x, best_y, kept = cost, dx, dy, residual
        elif trial >= 2:
            break
    shifts[own[0], own[1], 0], shifts[own[0], own[1], 1] = best_x, best_y


@kernel
def _blend(
    first: Array, second: Array, tops: Array, lefts: Array, shifts: Array, flow: Array, begin: int, end: int
) -> None:
    """Each pixel averages the patches over it, trusting those that explain both it and themselves."""
    width, rows = flow.shape[1], flow.reshape(len(flow), -1)
    sums = np.zeros((3 * PATCH, width), np.float32)  # of dx, dy and the weights, under one row of patches
    for row in range(len(tops)):
        top = tops[row] - _MARGIN
        if top + PATCH <= begin or top >= end:
            continue
        # Overlapping patches come apart, as a processor is slow to load half of what it has just stored.
        for parity in range(2):
            for column in range(parity, len(lefts), 2):
                dx, dy, left = shifts[row, column, 0], shifts[row, column, 1], lefts[column]
                template = load_patch(first, tops[row], left)
                misfit = magnitude(
                    _residual(template, second, np.float32(left) + dx, np.float32(tops[row]) + dy)
                )
                misfit += _NOISE + total(misfit) * _SHARE
                weight, left = 1 / (misfit * misfit * misfit), left - _MARGIN
                store_patch(sums, 0, left, load_patch(sums, 0, left) + weight * dx)
                store_patch(sums, PATCH, left, load_patch(sums, PATCH, left) + weight * dy)
                store_patch(sums, 2 * PATCH, left, load_patch(sums, 2 * PATCH, left) + weight)
        done = tops[row + 1] - tops[row] if row + 1 < len(tops) else PATCH
        for down in range(max(begin - top, 0), min(done, end - top)):
            along_x, along_y, weights, target = (
                sums[down],
                sums[PATCH + down],
                sums[2 * PATCH + down],
                rows[top + down],
            )
            for x in range(width):
                target[2 * x], target[2 * x + 1] = along_x[x] / weights[x], along_y[x] / weights[x]
        for line in range(3 * PATCH):
            target, goes_on = sums[line], line % PATCH + done < PATCH
            source = sums[line + done * goes_on]
            for x in range(width):
                target[x] = source[x] if goes_on else 0
