"""Rank reduction of a tensor too large to hold, whose long last axis is read one fibre at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.multilinear import als
from engine.multilinear.modes import mode_dot, squared_norm
from engine.parallel import parallel_map, split_range
from engine.progress import tracked

_SAMPLE_VALUES = 1 << 25
_FEWEST_SAMPLED = 1024
_BATCH_VALUES = 1 << 26
_BLOCK_VALUES = 1 << 18


def reduce_streamed(
    fibre: Callable[[int, int], Array], shape: tuple[int, int, int], ranks: tuple[int, int]
) -> tuple[Array, als.Factors, float]:
    """`als.reduce_ranks` on the first two modes of D, in two passes and in float32.

    The first pass keeps D at a random sample of places along the last axis, and ALS finds U_1 and U_2 from
    those: each factor is small, and has thousands of fibres to go by. The second projects all of D on them.
    A small tensor is its own sample, and is read once.

    fibre: gives D[i, j, :], on any thread.
    Gives the core, the factors and D's squared norm.
    """
    rows, columns, length = shape
    count = max(_SAMPLE_VALUES // (rows * columns), _FEWEST_SAMPLED)
    places = np.sort(np.random.default_rng(0).choice(length, min(count, length), replace=False))

    def sampled_row(row: int) -> Array:
        return np.stack([fibre(row, column)[places] for column in range(columns)])

    sample = np.stack(list(tracked("Reading, first pass", parallel_map(sampled_row, range(rows)), rows)))
    energy = squared_norm(sample)
    with one_blas_thread():  # its own threads would compete with the decoding ones
        fit = als.reduce_ranks(sample, dict(enumerate(ranks)), energy, np.float32)
        factors = {mode: factor.astype(np.float32) for mode, factor in fit.factors.items()}
        if count >= length:
            return fit.core, factors, energy
        del sample, fit
        core, energy = _project(fibre, length, factors[0], factors[1])
    return core, factors, energy


def _project(
    fibre: Callable[[int, int], Array], length: int, row_factor: Array, column_factor: Array
) -> tuple[Array, float]:
    """Z = D x_1 U_1^T x_2 U_2^T, summed over batches of D's rows, and D's squared norm."""
    (rows, row_rank), (columns, column_rank) = row_factor.shape, column_factor.shape
    core = np.zeros((row_rank, column_rank * length), np.float32)
    batch = np.empty((min(max(_BATCH_VALUES // core.shape[1], 1), rows), core.shape[1]), np.float32)

    def reduced_row(row: int) -> tuple[Array, float]:
        values = np.stack([fibre(row, column) for column in range(columns)])
        return mode_dot(values, column_factor.T, 0).reshape(-1), squared_norm(values)

    def add_batch(weights: Array, start: int, stop: int) -> None:
        step = _BLOCK_VALUES // max(weights.shape)
        for first in range(start, stop, step):
            block = slice(first, min(first + step, stop))
            core[:, block] += weights.T @ batch[: len(weights), block]

    energy = 0.0
    reduced_rows = tracked("Reading, second pass", parallel_map(reduced_row, range(rows)), rows)
    for row, (reduced, row_energy) in enumerate(reduced_rows):
        slot = row % len(batch)
        batch[slot] = reduced
        energy += row_energy
        if slot == len(batch) - 1 or row == rows - 1:
            split_range(partial(add_batch, row_factor[row - slot : row + 1]), core.shape[1])
    return core.reshape(row_rank, column_rank, length), energy
