"""The verbs of tensor algebra.

A large tensor is read a slab at a time and converted on the way, so no verb copies it whole.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from engine.arrays import Array
from engine.multilinear import chunked

_SLAB = 1 << 18  # numbers: stays in a core's cache
_FEWEST_FIBRES = 512  # thinner slabs starve BLAS


def unfold(tensor: Array, mode: int) -> Array:
    """The matrix D_(n), whose columns are the tensor's fibres along `mode`."""
    return np.moveaxis(tensor, mode, 0).reshape(tensor.shape[mode], -1)


def outer(vectors: Sequence[Array]) -> Array:
    """The rank-1 tensor with one axis per vector."""
    return reduce(np.multiply.outer, vectors)


def mode_dot(tensor: Array, matrix: Array, mode: int) -> Array:
    """The mode-n product: `matrix` (new, old) applied to every fibre along `mode`, in the matrix's dtype."""
    if chunked.is_chunked(tensor):
        return chunked.mode_dot(tensor, matrix, mode)
    stack = _as_stack(tensor, mode)
    product = np.empty((len(stack), len(matrix), stack.shape[2]), matrix.dtype)
    last = stack.shape[2] == 1
    for where in [np.s_[:, :, :]] if last and stack.dtype == matrix.dtype else _slabs(stack):
        slab = stack[where].astype(matrix.dtype, copy=False)
        if last:
            np.matmul(slab[..., 0], matrix.T, out=product[where][..., 0])
        else:
            np.matmul(matrix, slab, out=product[where])
    return product.reshape(*tensor.shape[:mode], len(matrix), *tensor.shape[mode + 1 :])


def multi_mode_dot(tensor: Array, matrices: Mapping[int, Array]) -> Array:
    """Mode products with one matrix per given mode, in the order that costs least."""
    for mode in sorted(matrices, key=lambda mode: 1 / matrices[mode].shape[1] - 1 / len(matrices[mode])):
        tensor = mode_dot(tensor, matrices[mode], mode)
    return tensor


def contract(tensor: Array, vectors: Sequence[Array], keep: int) -> Array:
    """Sum out each leading mode but `keep` against its vector."""
    rows = {mode: vector[None].astype(tensor.dtype) for mode, vector in enumerate(vectors) if mode != keep}
    return multi_mode_dot(tensor, rows).squeeze(tuple(rows))


def mode_gram(tensor: Array, mode: int, precision: DTypeLike = np.float64) -> Array:
    """The mode's covariance D_(n) D_(n)^T: slabs multiplied in `precision`, and summed in float64."""
    if chunked.is_chunked(tensor):
        return chunked.mode_gram(tensor, mode)
    stack = _as_stack(tensor, mode)
    gram = np.zeros((stack.shape[1],) * 2)
    for where in _slabs(stack):
        fibres = unfold(stack[where], 1).astype(precision, copy=False)
        gram += fibres @ fibres.T
    return gram


def squared_norm(tensor: Array) -> float:
    """The sum of squares, in float64."""
    if chunked.is_chunked(tensor):
        return chunked.total(tensor, lambda chunk, _: squared_norm(chunk))
    flat = tensor.reshape(-1)
    pieces = (flat[start : start + _SLAB].astype(float, copy=False) for start in range(0, flat.size, _SLAB))
    return float(sum(np.dot(piece, piece) for piece in pieces))


def largest_magnitude(tensor: Array) -> float:
    """Dividing by it keeps squares in range. It is 1 for a tensor of zeros."""
    return max(float(tensor.max()), -float(tensor.min())) or 1.0


def _as_stack(tensor: Array, mode: int) -> Array:
    return tensor.reshape(prod(tensor.shape[:mode]), tensor.shape[mode], -1)


def _slabs(stack: Array) -> Iterator[tuple[slice, slice, slice]]:
    """Cut (before, size, after) into pieces of whole fibres."""
    before, size, after = stack.shape
    fibres = max(_SLAB // size, min(_FEWEST_FIBRES, 16 * _SLAB // size), 1)
    layers = max(fibres // after, 1)
    for layer in range(0, before, layers):
        for start in range(0, after, fibres):
            yield np.s_[layer : layer + layers, :, start : start + fibres]
