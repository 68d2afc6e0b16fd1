"""The verbs of `modes` on a Dask array, which stays in chunks wherever its scheduler keeps them.

NumPy hands its functions on to Dask, so Dask is never imported here.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.arrays import Array

GATHERED_BYTES = 1 << 26  # a reduced tensor up to this size is fetched, to spare further passes


def is_chunked(tensor: object) -> bool:
    return isinstance(tensor, getattr(sys.modules.get("dask.array"), "Array", ()))


def mode_dot(tensor: Array, matrix: Array, mode: int) -> Array:
    product = np.moveaxis(np.tensordot(tensor.astype(matrix.dtype), matrix, ((mode,), (1,))), -1, mode)
    return np.asarray(product) if product.size < tensor.size and product.nbytes <= GATHERED_BYTES else product


def mode_gram(tensor: Array, mode: int) -> Array:
    values = tensor.astype(float)
    others = tuple(axis for axis in range(tensor.ndim) if axis != mode)
    return np.asarray(np.tensordot(values, values, (others, others)))


def total(tensor: Any, measure: Callable[[Array, list[slice]], float]) -> float:
    """The sum of `measure(chunk, its place along each axis)` over the chunks."""

    def measured(chunk: Array, block_info: Any = None) -> Array:
        place = [slice(*ends) for ends in block_info[0]["array-location"]]
        return np.full((1,) * chunk.ndim, measure(chunk, place) if chunk.size else 0.0)

    ones = (1,) * tensor.ndim
    return float(tensor.map_blocks(measured, chunks=ones, dtype=float, meta=np.empty(ones)).sum())
