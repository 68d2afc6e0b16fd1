"""The verbs of tensor algebra.

A large tensor is read a slab at a time and converted on the way, so no verb copies it whole.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from math import prod
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.multilinear import chunked
from engine.parallel import parallel_map

_SLAB = 1 << 18  # numbers: stays in a core's cache
_FEWEST_FIBRES = 512  # thinner slabs starve BLAS
_LONG_FIBRE = 1024

Result = TypeVar("Result")


def unfold(tensor: Array, mode: int) -> Array:
    """The matrix D_(n), whose columns are the tensor's fibres along `mode`."""
    others = (axis for axis in range(tensor.ndim) if axis != mode % tensor.ndim)
    return tensor.transpose(mode, *others).reshape(tensor.shape[mode], -1)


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

    def multiply(where: tuple[slice, slice, slice]) -> None:
        slab = stack[where].astype(matrix.dtype, copy=False)
        if last:
            np.matmul(slab[..., 0], matrix.T, out=product[where][..., 0])
        else:
            np.matmul(matrix, slab, out=product[where])

    deque(_for_slabs(multiply, stack), maxlen=0)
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

    def products(where: tuple[slice, slice, slice]) -> Array:
        fibres = unfold(stack[where], 1).astype(precision, copy=False)
        return np.asarray(fibres @ fibres.T)

    gram = np.zeros((stack.shape[1],) * 2)
    for part in _for_slabs(products, stack):
        gram += part
    return gram


def squared_norm(tensor: Array) -> float:
    """The sum of squares, in float64."""
    if chunked.is_chunked(tensor):
        return chunked.total(tensor, lambda chunk, _: squared_norm(chunk))
    row = tensor.reshape(1, 1, -1)

    def squares(where: tuple[slice, slice, slice]) -> float:
        piece = row[where].astype(float, copy=False).ravel()
        return float(piece @ piece)

    return sum(_for_slabs(squares, row), 0.0)


def largest_magnitude(tensor: Array) -> float:
    """Dividing by it keeps squares in range. It is 1 for a tensor of zeros."""
    return max(float(tensor.max()), -float(tensor.min())) or 1.0


def _as_stack(tensor: Array, mode: int) -> Array:
    return tensor.reshape(prod(tensor.shape[:mode]), tensor.shape[mode], -1)


def _for_slabs(work: Callable[[tuple[slice, slice, slice]], Result], stack: Array) -> Iterator[Result]:
    """A core takes a slab whole, with its conversion, unless the fibres are long enough to keep BLAS's threads busy."""
    if stack.size <= _SLAB:
        yield work(np.s_[:, :, :])
    elif stack.shape[1] > _LONG_FIBRE:
        yield from map(work, _slabs(stack))
    else:
        with one_blas_thread():
            yield from parallel_map(work, _slabs(stack))


def _slabs(stack: Array) -> Iterator[tuple[slice, slice, slice]]:
    """Cut (before, size, after) into pieces of whole fibres."""
    before, size, after = stack.shape
    fibres = max(_SLAB // size, min(_FEWEST_FIBRES, 16 * _SLAB // size), 1)
    layers = max(fibres // after, 1)
    for layer in range(0, before, layers):
        for start in range(0, after, fibres):
            yield np.s_[layer : layer + layers, :, start : start + fibres]
