"""A contour model's start, from whatever the user gives, and a contour's length.

Outlines follow the conventions of `engine.geometry.polygons`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.polygons import contours_of, mask_of, resample, side_lengths, signed_area
from engine.pixels import is_colour


def perimeter(points: Array, closed: bool = True, spacing: Sequence[float] = (1, 1)) -> float:
    """The length of the outline, a pixel measuring `spacing` = (width, height)."""
    return float(side_lengths(points, closed, spacing).sum())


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
