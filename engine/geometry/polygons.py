"""Outlines as (n, 2) arrays of (x, y), and the way between outlines and masks.

A closed contour does not repeat its first point. Outer outlines have positive `signed_area` (clockwise on
the screen, so the outward normal of a tangent (dx, dy) is (dy, -dx)); holes have negative.
"""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel


def resample(points: Array, count: int, closed: bool = True) -> Array:
    """`count` points evenly spaced along the outline, from its first point (to its last, if open)."""
    path = _path(points, closed)
    along = np.concatenate([[0], np.cumsum(side_lengths(points, closed))])
    wanted = np.linspace(0, along[-1], count, endpoint=not closed)
    return np.column_stack([np.interp(wanted, along, coordinate) for coordinate in path.T])


def side_lengths(points: Array, closed: bool = True, spacing: Sequence[float] = (1, 1)) -> Array:
    """From each point to the next, a pixel measuring `spacing` = (width, height)."""
    return np.hypot(*(np.diff(_path(points, closed), axis=0) * spacing).T)


def signed_area(points: Array) -> float:
    """The area enclosed, in square pixels; negative for a hole."""
    x, y = _path(points, closed=True).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def contours_of(mask_or_field: Array) -> list[Array]:
    """The sub-pixel outlines of where an (h, w) array is positive, by marching squares.

    A float array with negative values is a field, cut where it crosses zero; any other is a mask, cut halfway
    between pixels. Objects at the border close along it. Pixels that only share a corner are separate.
    """
    values = np.asarray(mask_or_field)
    if values.dtype.kind != "f" or not (values < 0).any():
        values = (values > 0) - np.float32(0.5)
    points, ends = _march(np.ascontiguousarray(values, np.float32))
    return np.split(points, ends[:-1]) if len(ends) else []


def mask_of(contours: Sequence[Array], shape: Sequence[int]) -> Array:
    """The (h, w) bool mask of the pixel centres enclosed.

    An outline within a larger one that winds the other way is a hole; all others unite.
    """
    windings = np.zeros(tuple(shape[:2]), np.int8)
    outlines = [np.ascontiguousarray(points, float) for points in contours if len(points) >= 3]
    for area, points in sorted(((signed_area(p), p) for p in outlines), key=lambda pair: -abs(pair[0])):
        _paint(windings, points, 1 if area >= 0 else -1)
    return windings != 0


def _path(points: Array, closed: bool) -> Array:
    points = np.asarray(points, float)
    return np.concatenate([points, points[:1]]) if closed else points


@inline
def _inside(field: Array, x: int, y: int) -> bool:
    return 0 <= y < field.shape[0] and 0 <= x < field.shape[1] and field[y, x] > 0


@kernel
def _march(field: Array) -> tuple[Array, Array]:
    """Walk the sides between inside and outside pixels. Gives all the points and where each contour ends."""
    height, width = field.shape
    sides = 2 * (height + width)
    for y in range(height):
        row, above = field[y], field[max(y - 1, 0)]
        for x in range(width):
            sides += (row[x] > 0) != (above[x] > 0)
        for x in range(width - 1):
            sides += (row[x] > 0) != (row[x + 1] > 0)
    points, ends = np.empty((sides, 2)), np.empty(sides // 4, np.int64)
    left_walked = np.zeros((height, width), np.bool_)
    count = contours = 0
    for first_y in range(height):
        was_inside = False
        for first_x in range(width):
            is_inside = field[first_y, first_x] > 0
            entering, was_inside = is_inside and not was_inside, is_inside
            if not entering or left_walked[first_y, first_x]:
                continue
            x, y, out_x, out_y = first_x, first_y, -1, 0
            while not (out_x == -1 and left_walked[y, x]):
                left_walked[y, x] |= out_x == -1
                share = 0.5
                if 0 <= y + out_y < height and 0 <= x + out_x < width:
                    crossing = field[y, x] / (field[y, x] - field[y + out_y, x + out_x])
                    # Off the pixel centres, so that no two points coincide and filling gives the mask back.
                    share = min(max(crossing, 1e-3), 1 - 1e-3) if np.isfinite(crossing) else 0.5
                points[count, 0], points[count, 1] = x + share * out_x, y + share * out_y
                count += 1
                on_x, on_y = -out_y, out_x
                if not _inside(field, x + on_x, y + on_y):
                    out_x, out_y = on_x, on_y
                elif not _inside(field, x + on_x + out_x, y + on_y + out_y):
                    x, y = x + on_x, y + on_y
                else:
                    x, y, out_x, out_y = x + on_x + out_x, y + on_y + out_y, -on_x, -on_y
            ends[contours] = count
            contours += 1
    return points[:count], ends[:contours]


@inline
def _next_centre(coordinate: float, size: int) -> int:
    return int(np.ceil(min(max(coordinate, 0.0), size)))


@kernel
def _paint(windings: Array, points: Array, sign: int) -> None:
    """Fill one outline with `sign` by the non-zero rule, or clear it if all of it has the other sign."""
    height, width = windings.shape
    left, right = _next_centre(points[:, 0].min(), width), _next_centre(points[:, 0].max(), width)
    top, bottom = _next_centre(points[:, 1].min(), height), _next_centre(points[:, 1].max(), height)
    turns = np.zeros((bottom - top, right - left + 1), np.int16)
    for end in range(len(points)):
        x0, y0, x1, y1 = points[end - 1, 0], points[end - 1, 1], points[end, 0], points[end, 1]
        for y in range(_next_centre(min(y0, y1), height), _next_centre(max(y0, y1), height)):
            x = _next_centre(x0 + (y - y0) * (x1 - x0) / (y1 - y0), width)
            turns[y - top, min(max(x, left), right) - left] += 1 if y1 > y0 else -1
    is_hole = True
    for y in range(bottom - top):
        winding = 0
        for x in range(right - left):
            winding += turns[y, x]
            turns[y, x] = winding
            is_hole &= winding == 0 or windings[top + y, left + x] == -sign
    for y in range(bottom - top):
        for x in range(right - left):
            if turns[y, x]:
                windings[top + y, left + x] = 0 if is_hole else sign
