"""Outlines as (n, 2) arrays of (x, y), and the way between outlines and masks.

A closed contour does not repeat its first point. Outer outlines have positive `signed_area` (clockwise on
the screen, so the outward normal of a tangent (dx, dy) is (dy, -dx)); holes have negative.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.jit import inline, kernel
from engine.pixels import is_colour


def resample(points: Array, count: int, closed: bool = True) -> Array:
    """`count` points evenly spaced along the outline, from its first point (to its last, if open)."""
    path = _path(points, closed)
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    wanted = np.linspace(0, along[-1], count, endpoint=not closed)
    return np.column_stack([np.interp(wanted, along, coordinate) for coordinate in path.T])


def signed_area(points: Array) -> float:
    """The area enclosed, in square pixels; negative for a hole."""
    x, y = _path(points, closed=True).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def perimeter(points: Array, closed: bool = True, spacing: Sequence[float] = (1, 1)) -> float:
    """The length of the outline, a pixel measuring `spacing` = (width, height)."""
    return float(np.hypot(*(np.diff(_path(points, closed), axis=0) * spacing).T).sum())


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


def as_contour(start: Any, shape: Sequence[int], closed: bool = True) -> Array:
    """Clean float points, of positive area if closed, from any (n, 2) points or a mask's largest object."""
    if _is_mask(start):
        return max(contours_of(as_mask(start, shape)), key=signed_area)
    points = _as_points(start)
    points = points[np.concatenate([[True], np.diff(points, axis=0).any(axis=1)])]
    if closed and len(points) > 1 and np.allclose(points[0], points[-1], rtol=0, atol=1e-6):
        points = points[:-1]
    if len(points) < 2 or (closed and np.linalg.matrix_rank(points - points[0]) < 2):
        needed = "three points that are not in line" if closed else "two different points"
        raise InputError(f"The start is too small to be an outline. Give at least {needed}.")
    height, width = shape[:2]
    path = np.vstack([points, resample(points, 1024, closed)])
    on_image = ((path >= -0.5) & (path <= (width - 0.5, height - 0.5))).all(axis=1).any()
    if not on_image and not (closed and mask_of([points], shape).any()):
        raise InputError(f"The start lies outside the {width} x {height} image. Give (x, y) points on it.")
    if closed and signed_area(points) < 0:
        return np.roll(points[::-1], 1, axis=0)
    return points


def as_mask(start: Any, shape: Sequence[int]) -> Array:
    """An (h, w) bool mask from a mask of any dtype (non-zero is inside), a contour or a list of contours."""
    height, width = shape[:2]
    if not _is_mask(start):
        several = isinstance(start, Sequence | np.ndarray) and len(start) > 0 and np.ndim(start[0]) == 2
        mask = mask_of([_as_points(points) for points in (start if several else [start])], shape)
        if not mask.any():
            raise InputError(
                f"The start lies outside the {width} x {height} image or encloses no pixel. "
                "Draw round an area on the image, as (x, y) points."
            )
        return mask
    if start.shape[:2] != (height, width):
        raise InputError(
            f"The start has shape {start.shape}. Give a mask of shape {(height, width)} or (n, 2) points."
        )
    mask = (start > 0).any(axis=2) if is_colour(start) else start > 0
    if not mask.any():
        raise InputError("The start mask is empty. Mark some pixels with a value above zero.")
    return mask


def _path(points: Array, closed: bool) -> Array:
    points = np.asarray(points, float)
    return np.concatenate([points, points[:1]]) if closed else points


def _is_mask(start: Any) -> bool:
    return isinstance(start, np.ndarray) and (is_colour(start) or (start.ndim == 2 and start.shape[1] != 2))


def _as_points(start: Any) -> Array:
    try:
        points = np.array(start, float)
    except (TypeError, ValueError) as error:
        raise InputError("The start is not an array of numbers. Give (n, 2) points or a mask.") from error
    if points.ndim != 2 or points.shape[1] != 2 or not len(points):
        raise InputError(f"The start has shape {points.shape}. Give (n, 2) points or a mask.")
    if not np.isfinite(points).all():
        raise InputError("The start has points that are NaN or infinite. Remove them.")
    return points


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
