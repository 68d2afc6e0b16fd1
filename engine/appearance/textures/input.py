"""Checks on the images, directions and ranks that a texture model is fitted to."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.directions import normalised
from engine.multilinear.modes import squared_norm

MAX_DIRECTIONS = 2_000


def checked_directions(directions: ArrayLike, count: int, kind: str) -> Array:
    """(count, 3) unit vectors; `kind` is "view" or "light"."""
    if count > MAX_DIRECTIONS:
        raise InputError(f"There are {count:,} {kind}s. Keep at most {MAX_DIRECTIONS:,}.")
    unit = np.atleast_2d(normalised(directions))
    if unit.shape != (count, 3):
        raise InputError(
            f"The images have {count} {kind}s, but the {kind} directions have shape {unit.shape}. "
            f"Give ({count}, 3), and order the images as (view, light, height, width)."
        )
    if unit[:, 2].max() <= 0:
        raise InputError(
            f"Every {kind} is below the surface. Give directions that point away from it: z > 0."
        )
    return unit


def checked_images(images: ArrayLike) -> tuple[Array, float, float]:
    """The (V, L, h, w, 1 or 3) images in their own dtype, the value of white, and their squared norm.

    White is 255 for uint8 and 65535 for uint16. In other types it is 1, unless the mean is above 1: those
    are taken for copies of 8-bit or 16-bit images.
    """
    array = np.ascontiguousarray(images)
    if array.ndim == 4:
        array = array[..., None]
    if array.ndim != 5 or array.shape[-1] not in (1, 3) or not array.size or array.dtype.kind not in "buif":
        raise InputError(
            f"The images are {array.dtype} of shape {np.shape(images)}. Give numbers of shape "
            "(views, lights, height, width, 3), or without the 3 for grey; for one view, add an axis in front."
        )
    energy = squared_norm(array)
    if not energy < 1e30:
        raise InputError(
            "The images have NaN, infinite or enormous values. Replace them, with 0 for instance."
        )
    if array.dtype in (np.uint8, np.uint16):
        return array, float(np.iinfo(array.dtype).max), energy
    if array.mean(dtype=float) <= 1:
        return array, 1.0, energy
    return array, 255.0 if array.max() <= 255 else 65535.0, energy


def checked_rank_pair(ranks: Sequence[int], limits: Sequence[int]) -> tuple[int, int]:
    """(view rank, light rank), each from 1 to its limit."""
    if np.shape(ranks) != (2,):
        raise InputError(f"Give two ranks, for the view and the light; got {ranks}.")
    for kind, rank, limit in zip(("view", "light"), ranks, limits, strict=True):
        if not isinstance(rank, Integral) or not 1 <= rank <= limit:
            raise InputError(f"The {kind} rank cannot be {rank}. Give an integer from 1 to {limit}.")
    return int(ranks[0]), int(ranks[1])
