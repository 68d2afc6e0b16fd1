"""The smallest type that gives an array back bit for bit.

Readers give floats, but most were measured as 8-bit or 16-bit integers and at most scaled since.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Array

CHUNK = 1 << 20  # values handled at once, so that a volume is never copied whole
MAX_PALETTE = 1 << 16
_INTEGERS: tuple[np.dtype[Any], ...] = tuple(map(np.dtype, ("uint8", "int16", "uint16", "int32")))
_LEAST_USES = 8  # of a palette's entry, on average, for the palette to pay


class Narrowed(NamedTuple):
    dtype: np.dtype[Any]
    pieces: Iterator[Array]  # to be cast to `dtype`
    palette: Array | None = None  # if the pieces are indices into it


def chunks(flat: Array) -> Iterator[Array]:
    return (flat[start : start + CHUNK] for start in range(0, len(flat), CHUNK))


def narrowed(flat: Array) -> Narrowed:
    """(n,) values as small integers, or as indices into their few distinct values, or else as they are."""
    if flat.size and flat.itemsize > 1:
        if (integer := _exact_integer(flat)) is not None:
            return Narrowed(integer, chunks(flat))
        if (distinct := _few_distinct(_bits(flat))) is not None:
            indices = (np.searchsorted(distinct, piece) for piece in chunks(_bits(flat)))
            return Narrowed(np.min_scalar_type(len(distinct) - 1), indices, distinct.view(flat.dtype))
    return Narrowed(flat.dtype, chunks(flat))


def _bits(values: Array) -> Array:
    """Compared so, NaN equals itself and -0 differs from 0."""
    return values.view(f"u{values.itemsize}")


def _exact_integer(flat: Array) -> np.dtype[Any] | None:
    low, high = float(flat.min()), float(flat.max())
    for dtype in _INTEGERS:
        is_narrower = dtype.itemsize < flat.itemsize and np.can_cast(dtype, flat.dtype)
        if is_narrower and np.iinfo(dtype).min <= low <= high <= np.iinfo(dtype).max:
            returned = ((piece, piece.astype(dtype).astype(flat.dtype)) for piece in chunks(flat))
            return dtype if all(np.array_equal(_bits(one), _bits(other)) for one, other in returned) else None
    return None


def _few_distinct(bits: Array) -> Array | None:
    distinct = bits[:0]
    for piece in chunks(bits):
        ordered = np.sort(np.concatenate([distinct, piece]))  # several times faster than np.unique
        distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        if len(distinct) > min(MAX_PALETTE, len(bits) // _LEAST_USES):
            return None
    return distinct
