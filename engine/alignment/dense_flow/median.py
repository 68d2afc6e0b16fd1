"""A weighted median at motion edges."""

from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.image.sampling import bilinear
from engine.jit import inline, kernel
from engine.lanes import LANES, is_over, least, load, most, store, zeros
from engine.parallel import split_rows

_REACH, _SPACING = 2, 3
_SAMPLES = (2 * _REACH + 1) ** 2 // 2 + 1  # the black squares of a chessboard
_ROWS = 16  # more than the samples span
_BISECTIONS = 8
_MOTION_EDGE = 1.0  # pixels of flow
_ALIKE = np.float32(0.04)  # grey levels
_COST = 12  # of a pixel, in cheap steps


def edge_median(first: Array, second: Array, flow: Array) -> Array:
    """Near motion edges, the median of the flow around each pixel, after Sun, Roth and Black (2010).

    A neighbour counts more if it looks like the pixel, and less if its own match is poor, as where it is hidden.
    """
    result = np.empty_like(flow)
    split_rows(partial(_edge_median, first, second, flow, result), len(flow), _COST * first.size)
    return result


@inline
def _median(values: Array, weights: Array) -> Any:
    """Of each column, by bisection, which runs on vectors as sorting cannot."""
    low = high = middle = load(values, 0)
    half = zeros()
    for sample in range(0, _SAMPLES * LANES, LANES):
        low, high = least(low, load(values, sample)), most(high, load(values, sample))
        half += load(weights, sample) * 0.5
    step = (high - low) * 0.5
    for _ in range(_BISECTIONS):
        middle, above = low + step, zeros()
        for sample in range(0, _SAMPLES * LANES, LANES):
            above += is_over(load(values, sample), middle) * load(weights, sample)
        low, step = low + is_over(above, half) * step, step * 0.5
    return middle


@inline
def _find_edges(rows: Array, y: int, jumps: Array, edges: Array) -> int:
    """Lists the row's columns at which the flow jumps, and counts them."""
    here, above, below = rows[y], rows[max(y - _SPACING, 0)], rows[min(y + _SPACING, len(rows) - 1)]
    size, reach, count = len(here), 2 * _SPACING, 0
    for at in range(size):
        jumps[at] = abs(below[at] - above[at])
    for at in range(size - 2 * reach):
        jumps[at + reach] += abs(here[at + 2 * reach] - here[at])
    for at in range(reach):
        jumps[at] += abs(here[at + reach] - here[at % 2])
        jumps[size - 1 - at] += abs(here[size - 1 - at % 2] - here[size - 1 - at - reach])
    for x in range(size // 2):
        edges[np.uint64(count)] = x
        count += jumps[2 * x] + jumps[2 * x + 1] >= _MOTION_EDGE
    return count


@inline
def _beside(at: int, step: int, size: int) -> np.uint64:
    return np.uint64(min(max(at + (step - _REACH) * _SPACING, 0), size - 1))


@kernel
def _edge_median(first: Array, second: Array, flow: Array, result: Array, begin: int, end: int) -> None:
    height, width = first.shape
    rows, results = flow.reshape(height, -1), result.reshape(height, -1)
    jumps, edges = np.empty(2 * width, np.float32), np.empty(width, np.int64)
    # The misfits of the nearby rows, each found when it is first wanted.
    misfits, held = np.empty((_ROWS, width), np.float32), np.full(_ROWS, -1)
    dx, dy, tones, weights = np.zeros((4, _SAMPLES, LANES), np.float32)
    for y in range(begin, end):
        source, target = rows[y], results[y]
        for at in range(2 * width):
            target[at] = source[at]
        count = _find_edges(rows, y, jumps, edges)
        for start in range(0, count, LANES):
            lanes = min(count - start, LANES)
            for sample in range(_SAMPLES):
                down, across = divmod(2 * sample, 2 * _REACH + 1)
                row = _beside(y, down, height)
                slot = row % np.uint64(_ROWS)
                if held[slot] != np.int64(row):
                    held[slot] = row
                    for x in range(width):
                        misfits[slot, x] = -1
                for lane in range(lanes):
                    column = _beside(edges[start + lane], across, width)
                    u, v, tone = flow[row, column, 0], flow[row, column, 1], first[row, column]
                    if misfits[slot, column] < 0:
                        warped = bilinear(second, np.float32(column) + u, np.float32(row) + v)
                        misfits[slot, column] = abs(warped - tone)
                    dx[sample, lane], dy[sample, lane], tones[sample, lane] = u, v, tone
                    weights[sample, lane] = misfits[slot, column]
            own = load(tones, _SAMPLES // 2 * LANES)
            for at in range(0, _SAMPLES * LANES, LANES):
                misfit, unlike = load(weights, at) * (1 / _ALIKE), (load(tones, at) - own) * (1 / _ALIKE)
                store(weights, at, 1 / ((misfit * misfit + 1) * (unlike * unlike + 1)))
            store(tones, 0, _median(dx, weights))
            store(tones, LANES, _median(dy, weights))
            for lane in range(lanes):
                at = 2 * edges[start + lane]
                target[at], target[at + 1] = tones[0, lane], tones[1, lane]
