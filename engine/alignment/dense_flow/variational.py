"""Variational sweeps over a flow, a tile at a time.

A tile's values lie in planes of one flat array. Each row holds its even columns and then its odd ones, so that the red
or the black pixels of a row are neighbours in memory. A pixel is named by its index in the first plane.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Array
from engine.image.sampling import bilinear
from engine.jit import inline, kernel
from engine.lanes import LANES, load, magnitude, root, store, zeros
from engine.parallel import split_rows

_REWEIGHTINGS = 3
_SWEEPS = 5
_OVER_RELAXATION = 1.7
_BRIGHTNESS = 0.2  # the weight of constant brightness; that of constant gradient is 1
_FLAT = 0.01**2  # squared slopes below this say little
_ROUNDING = 0.02**2  # of the absolute value's corner, in squared pixels
_EDGE_STOP = 8
_TILE, _HALO = (256, 640), 10  # pixels; a tile is solved with so much of its neighbours
_ONE_TILE = 20_000  # pixels
_COST = 12  # of a pixel, in cheap steps

# The planes. `_SEEN` is 1 where the flow stays in the picture, and the links tie a pixel to the next right and below.
_INSIDE, _MEAN, _CHANGE, _SLOPE_X, _SLOPE_Y, _SEEN, _START_U, _START_V, _U, _V, _LINK_X, _LINK_Y = range(12)
_UU, _UV, _VV, _TARGET_U, _TARGET_V, _PLANES = range(12, 18)


class _Tile(NamedTuple):
    values: Array
    plane: int  # numbers in a plane
    row: int  # and in a row
    half: int  # the vectors that hold the even columns


def variational(first: Array, second: Array, flow: Array, smoothness: float) -> Array:
    """Lower Brox et al.'s (2004) energy, linearised about `flow`.

    Its terms are constant brightness, constant gradient and the flow's total variation, each under
    sqrt(s^2 + epsilon^2). Constraints are divided by their slope, and smoothing is weaker across image edges.
    """
    first, second, flow = (np.require(each, np.float32, ["C", "W"]) for each in (first, second, flow))
    # The tiles do not depend on the number of cores, so nor does the result.
    rows = -(-len(first) // (2 * _TILE[0])) * 2 if first.size > _ONE_TILE and len(first) > 1 else 1
    tiles, result = (rows, -(-first.shape[1] // _TILE[1])), np.empty(flow.shape, np.float32)
    split_rows(
        partial(_solve, first, second, flow, np.float32(smoothness), tiles, result),
        rows * tiles[1],
        _COST * first.size,
    )
    return result


@kernel
def _solve(
    first: Array,
    second: Array,
    flow: Array,
    smoothness: np.float32,
    tiles: tuple[int, int],
    result: Array,
    begin: int,
    end: int,
) -> None:
    height, width = first.shape
    for number in range(begin, end):
        down, across = divmod(number, tiles[1])
        rows = height * down // tiles[0], height * (down + 1) // tiles[0]
        columns = width * across // tiles[1], width * (across + 1) // tiles[1]
        top, left = max(rows[0] - _HALO, 0), max(columns[0] - _HALO, 0)
        high, wide = min(rows[1] + _HALO, height) - top, min(columns[1] + _HALO, width) - left
        half = (wide + 2 * LANES - 1) // (2 * LANES)
        row = 2 * (half + 1) * LANES
        plane = (
            (high + 3) * row // LANES | 1
        ) * LANES  # odd, so that the planes fall in different places of a cache
        tile = _Tile(np.zeros(_PLANES * plane, np.float32), plane, row, half)
        _take(tile, first, second, flow, top, left, high, wide)
        for _ in range(_REWEIGHTINGS):
            # Each half sweep follows the last one a row behind, while those rows are in the cache.
            for y in range(high + 2 * _SWEEPS):
                if y < high:
                    _weigh_row(tile, y, smoothness)
                for sweep in range(max(y - high, 0), min(y, 2 * _SWEEPS)):
                    _relax_row(tile, y - 1 - sweep, (y - 1) % 2)
        for y in range(rows[0], rows[1]):
            for x in range(columns[0], columns[1]):
                at = _index(tile, y - top, x - left)
                result[y, x, 0] = tile.values[np.uint64(_U * plane + at)]
                result[y, x, 1] = tile.values[np.uint64(_V * plane + at)]


@inline
def _index(tile: _Tile, y: int, x: int) -> int:
    return (y + 1) * tile.row + (x & 1) * (tile.row >> 1) + LANES + (x >> 1)


@inline
def _run(tile: _Tile, y: int, parity: int) -> tuple[range, int, int]:
    """The indices of every second pixel of a row, a vector at a time, and the steps to the pixels left and right."""
    start, other = _index(tile, y, parity), tile.row >> 1
    left = -other if parity else other - 1
    return range(start, start + LANES * tile.half, LANES), left, left + 1


@inline
def _get(tile: _Tile, plane: int, at: int) -> Any:
    return load(tile.values, plane * tile.plane + at)


@inline
def _set(tile: _Tile, plane: int, at: int, lanes: Any) -> None:
    store(tile.values, plane * tile.plane + at, lanes)


@inline
def _slope(tile: _Tile, plane: int, before: int, after: int) -> Any:
    """A central difference; zero across the border."""
    both_inside = _get(tile, _INSIDE, before) * _get(tile, _INSIDE, after)
    return (_get(tile, plane, after) - _get(tile, plane, before)) * (both_inside * 0.5)


@inline
def _take(
    tile: _Tile, first: Array, second: Array, flow: Array, top: int, left: int, high: int, wide: int
) -> None:
    values, last_x, last_y = tile.values, np.float32(first.shape[1] - 1), np.float32(first.shape[0] - 1)
    for y in range(high):
        row = np.uint64(top + y)
        for x in range(wide):
            at, column = _index(tile, y, x), np.uint64(left + x)
            u, v, here = flow[row, column, 0], flow[row, column, 1], first[row, column]
            to_x, to_y = np.float32(left + x) + u, np.float32(top + y) + v
            values[np.uint64(_INSIDE * tile.plane + at)] = 1
            values[np.uint64(_MEAN * tile.plane + at)] = here
            values[np.uint64(_CHANGE * tile.plane + at)] = bilinear(second, to_x, to_y) - here
            values[np.uint64(_SEEN * tile.plane + at)] = (
                (to_x >= 0) & (to_x <= last_x) & (to_y >= 0) & (to_y <= last_y)
            )
            values[np.uint64(_START_U * tile.plane + at)] = u
            values[np.uint64(_START_V * tile.plane + at)] = v
    for at in range(0, tile.plane, LANES):
        _set(tile, _MEAN, at, _get(tile, _MEAN, at) + _get(tile, _CHANGE, at) * 0.5)
        _set(tile, _U, at, _get(tile, _START_U, at))
        _set(tile, _V, at, _get(tile, _START_V, at))
    for line in range(2 * high):
        pixels, before, after = _run(tile, line >> 1, line & 1)
        for at in pixels:
            _set(tile, _SLOPE_X, at, _slope(tile, _MEAN, at + before, at + after))
            _set(tile, _SLOPE_Y, at, _slope(tile, _MEAN, at - tile.row, at + tile.row))


@inline
def _added(system: tuple, a: Any, b: Any, c: Any, share: Any, flow: tuple) -> tuple:
    """With the constraint a du + b dv + c = 0, reweighted for least squares."""
    u, v, du, dv = flow
    norm, misfit = a * a + b * b + _FLAT, a * du + b * dv + c
    weight, target = share / root(norm * (misfit * misfit + norm * _ROUNDING)), a * u + b * v - c
    uu, uv, vv, right_u, right_v = system
    first, second = weight * a, weight * b
    return (
        uu + first * a,
        uv + first * b,
        vv + second * b,
        right_u + first * target,
        right_v + second * target,
    )


@inline
def _weigh_row(tile: _Tile, y: int, smoothness: np.float32) -> None:
    """Its links; and each pixel's inverse 2 x 2 matrix, with the flow that it would have with no neighbours' pull."""
    for parity in range(2):
        pixels, _, after = _run(tile, y, parity)
        for at in pixels:
            u, v, inside = _get(tile, _U, at), _get(tile, _V, at), _get(tile, _INSIDE, at)
            has_right, has_below = _get(tile, _INSIDE, at + after), _get(tile, _INSIDE, at + tile.row)
            ux, vx = _get(tile, _U, at + after) - u, _get(tile, _V, at + after) - v
            uy, vy = _get(tile, _U, at + tile.row) - u, _get(tile, _V, at + tile.row) - v
            variation = (ux * ux + vx * vx) * has_right + (uy * uy + vy * vy) * has_below + _ROUNDING
            edge = magnitude(_get(tile, _SLOPE_X, at)) + magnitude(_get(tile, _SLOPE_Y, at))
            link = inside * smoothness / ((edge * _EDGE_STOP + 1) * root(variation))
            _set(tile, _LINK_X, at, link * has_right)
            _set(tile, _LINK_Y, at, link * has_below)
    for parity in range(2):
        pixels, before, after = _run(tile, y, parity)
        for at in pixels:
            left, right, above, below = at + before, at + after, at - tile.row, at + tile.row
            u, v, seen = _get(tile, _START_U, at), _get(tile, _START_V, at), _get(tile, _SEEN, at)
            flow = u, v, _get(tile, _U, at) - u, _get(tile, _V, at) - v
            ties = _get(tile, _LINK_X, left) + _get(tile, _LINK_X, at) + (1 - _get(tile, _INSIDE, at))
            ties += _get(tile, _LINK_Y, above) + _get(tile, _LINK_Y, at)
            system = ties, zeros(), ties, zeros(), zeros()
            slope_x, slope_y = _get(tile, _SLOPE_X, at), _get(tile, _SLOPE_Y, at)
            system = _added(system, slope_x, slope_y, _get(tile, _CHANGE, at), seen * _BRIGHTNESS, flow)
            xx, xy = _slope(tile, _SLOPE_X, left, right), _slope(tile, _SLOPE_X, above, below)
            system = _added(system, xx, xy, _slope(tile, _CHANGE, left, right), seen, flow)
            yy = _slope(tile, _SLOPE_Y, above, below)
            uu, uv, vv, right_u, right_v = _added(
                system, xy, yy, _slope(tile, _CHANGE, above, below), seen, flow
            )
            scale = 1 / (uu * vv - uv * uv)
            _set(tile, _UU, at, vv * scale)
            _set(tile, _UV, at, uv * (0 - scale))
            _set(tile, _VV, at, uu * scale)
            _set(tile, _TARGET_U, at, (vv * right_u - uv * right_v) * scale)
            _set(tile, _TARGET_V, at, (uu * right_v - uv * right_u) * scale)


@inline
def _pull(tile: _Tile, plane: int, at: int, left: int, right: int) -> Any:
    across = _get(tile, _LINK_X, left) * _get(tile, plane, left) + _get(tile, _LINK_X, at) * _get(
        tile, plane, right
    )
    above, below = _get(tile, plane, at - tile.row), _get(tile, plane, at + tile.row)
    return across + (_get(tile, _LINK_Y, at - tile.row) * above + _get(tile, _LINK_Y, at) * below)


@inline
def _relax_row(tile: _Tile, y: int, parity: int) -> None:
    """Red-black successive over-relaxation."""
    pixels, before, after = _run(tile, y, parity)
    for at in pixels:
        pull_u, pull_v = (
            _pull(tile, _U, at, at + before, at + after),
            _pull(tile, _V, at, at + before, at + after),
        )
        u, v, mixed = _get(tile, _U, at), _get(tile, _V, at), _get(tile, _UV, at)
        solved_u = _get(tile, _TARGET_U, at) + _get(tile, _UU, at) * pull_u + mixed * pull_v
        solved_v = _get(tile, _TARGET_V, at) + _get(tile, _VV, at) * pull_v + mixed * pull_u
        _set(tile, _U, at, u + (solved_u - u) * _OVER_RELAXATION)
        _set(tile, _V, at, v + (solved_v - v) * _OVER_RELAXATION)
