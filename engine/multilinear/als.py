"""Rank reduction by alternating least squares (De Lathauwer, De Moor and Vandewalle 2000)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from engine.arrays import Array
from engine.multilinear.bases import improved_vectors, leading_vectors
from engine.multilinear.modes import multi_mode_dot, squared_norm
from engine.progress import report
from engine.stopping import Convergence

Factors = dict[int, Array]

TOLERANCE = 1e-3
MAX_SWEEPS = 500


@dataclass(frozen=True, eq=False)
class Reduction:
    """A tensor reduced along some of its modes."""

    core: Array
    factors: Factors
    history: tuple[float, ...]  # the relative error at the start and after each sweep
    stop_reason: Convergence


def project(tensor: Array, factors: Factors, precision: DTypeLike) -> Array:
    """Z = D x_1 U_1^T ... x_N U_N^T, over the modes given."""
    return multi_mode_dot(
        tensor, {mode: factor.T.astype(precision, copy=False) for mode, factor in factors.items()}
    )


def expand(core: Array, factors: Factors) -> Array:
    """D = Z x_1 U_1 ... x_N U_N, over the modes given."""
    return multi_mode_dot(
        core, {mode: factor.astype(core.dtype, copy=False) for mode, factor in factors.items()}
    )


def truncate_in_turn(tensor: Array, ranks: Mapping[int, int], precision: DTypeLike) -> tuple[Array, Factors]:
    """The N-mode SVD, each mode taken from the tensor as already reduced (Vannieuwenhoven et al. 2012)."""
    factors = {}
    for mode in sorted(
        ranks, key=lambda mode: tensor.shape[mode] / (1.001 - ranks[mode] / tensor.shape[mode])
    ):
        factors[mode] = leading_vectors(tensor, mode, ranks[mode], precision)
        tensor = project(tensor, {mode: factors[mode]}, precision)
    return tensor, factors


def sweep(tensor: Array, factors: Factors, precision: DTypeLike) -> tuple[Array, Factors]:
    """Solve for each U_n in turn with the others held; gives the new core and factors.

    All modes but the longest share one product with the longest's factor, so the whole tensor is read twice
    however many modes it has.
    """
    *shorter, longest = sorted(factors, key=lambda mode: tensor.shape[mode])
    updated = {mode: factors[mode] for mode in shorter}
    if shorter:
        _, updated = sweep(project(tensor, {longest: factors[longest]}, precision), updated, precision)
    reduced = project(tensor, updated, precision)
    factor = improved_vectors(reduced, longest, factors[longest], precision)
    return project(reduced, {longest: factor}, precision), updated | {longest: factor}


def reduce_ranks(
    tensor: Array,
    ranks: Mapping[int, int],
    energy: float,
    precision: DTypeLike,
    tolerance: float = TOLERANCE,
    max_sweeps: int = MAX_SWEEPS,
) -> Reduction:
    """Truncate the modes in `ranks` and leave the others whole. `energy` is the tensor's squared norm."""

    def error(core: Array) -> float:
        return float(np.sqrt(max(1 - squared_norm(core) / energy, 0))) if energy else 0.0

    core, factors = truncate_in_turn(tensor, ranks, precision)
    history = [error(core)]
    if len(ranks) < 2:
        return Reduction(core, factors, tuple(history), Convergence.DIRECT)
    for _ in range(max_sweeps):
        core, factors = sweep(tensor, factors, precision)
        history.append(error(core))
        if settled(history, tolerance):
            return Reduction(core, factors, tuple(history), Convergence.CONVERGED)
    return Reduction(core, factors, tuple(history), Convergence.STEP_LIMIT)


def settled(history: list[float], tolerance: float) -> bool:
    """Whether the last sweep lowered the error by less than `tolerance` of itself. Reports progress."""
    done = history[-2] - history[-1] <= tolerance * history[-1]
    report("Reducing the ranks", 1.0 if done else len(history) / (len(history) + 4))
    return done
