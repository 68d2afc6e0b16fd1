"""L-BFGS from a banded matrix, with a line search (Liu, Bouaziz and Kavan 2017)."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array
from engine.jit import kernel


def minimise(
    objective: Callable[[Array], tuple[float, Array]],
    start: tuple[Array, float, Array],
    matrix: Array,
    free: Array,
    iterations: int,
) -> tuple[Array, float]:
    """Positions at which the objective is no higher than at `start`, and its value there.

    `start` holds (n, 3) positions, their value and their gradient. `matrix` is a definite stand-in for the Hessian
    laid out by `body.banded`. Only coordinates where the (n, 3) `free` is 1 move.
    """
    positions, value, gradient = start
    factors = _factorised(matrix)
    moves, changes = np.empty((2, iterations, positions.size))
    kept, mask = 0, free.ravel()
    for _ in range(iterations):
        direction = _direction(
            factors, matrix.shape[1], gradient.ravel(), mask, moves[:kept], changes[:kept]
        ).reshape(-1, 3)
        slope, length = _inner(direction.ravel(), gradient.ravel()), 1.0
        if not slope < -1e-12:
            break
        for _ in range(12):
            trial = positions + length * direction
            trial_value, trial_gradient = objective(trial)
            if trial_value <= value + 1e-4 * length * slope:
                break
            length *= max(0.1, -slope * length / (2 * (trial_value - value - slope * length)))
        else:
            break
        moves[kept], changes[kept] = (trial - positions).ravel(), (trial_gradient - gradient).ravel()
        kept += _inner(moves[kept], changes[kept]) > 1e-14
        positions, value, gradient = trial, trial_value, trial_gradient
    return positions, value


@kernel
def _inner(a: Array, b: Array) -> float:
    """Not BLAS's, whose rounding depends on its number of threads: a run must replay exactly."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _subtract(target: Array, weight: float, source: Array) -> None:
    for i in range(len(source)):
        target[i] -= weight * source[i]


@kernel
def _factorised(matrix: Array) -> Array:
    """L D Lᵀ, with D in the first column and L in the others.

    Each column takes four earlier ones at a time. Zero padding spares those loops their ragged ends, and
    unsigned indices let them vectorise.
    """
    size, width = matrix.shape
    lead = width + 4
    factors, column = np.zeros((lead + size, width + 20)), np.zeros(width + 16)
    for i in range(lead, lead + size):
        for d in range(width):
            column[d] = matrix[i - lead, d]
        for k in range(1, width, 4):
            a, b, c, e = np.uint64(i - k), np.uint64(i - k - 1), np.uint64(i - k - 2), np.uint64(i - k - 3)
            by_a, by_b = factors[a, k] * factors[a, 0], factors[b, k + 1] * factors[b, 0]
            by_c, by_e = factors[c, k + 2] * factors[c, 0], factors[e, k + 3] * factors[e, 0]
            for d in range((width - k + 15) // 16 * 16):
                column[np.uint64(d)] -= (
                    by_a * factors[a, np.uint64(k + d)]
                    + by_b * factors[b, np.uint64(k + d + 1)]
                    + by_c * factors[c, np.uint64(k + d + 2)]
                    + by_e * factors[e, np.uint64(k + d + 3)]
                )
        pivot = max(column[0], 1e-9)  # rounding may eat it where a curve is pulled straight
        for d in range(width):
            factors[i, d] = column[d] / pivot
        factors[i, 0] = pivot
    return factors[lead:]


@kernel
def _direction(
    factors: Array, width: int, gradient: Array, free: Array, moves: Array, changes: Array
) -> Array:
    """The two-loop recursion around a solve with the factors."""
    size, reach = len(factors), (width + 14) // 16 * 16
    axes = len(gradient) // size
    direction, shares, curvatures = np.zeros(len(gradient)), np.empty(len(moves)), np.empty(len(moves))
    _subtract(direction, 1.0, gradient)
    for k in range(len(moves) - 1, -1, -1):
        curvatures[k] = _inner(moves[k], changes[k])
        shares[k] = _inner(moves[k], direction) / curvatures[k]
        _subtract(direction, shares[k], changes[k])
    solved = np.zeros((axes, size + reach + 1))
    for i in range(size):
        for axis in range(axes):
            solved[axis, i] += direction[i * axes + axis] * free[i * axes + axis]
            known = solved[axis, i]
            for d in range(reach):
                solved[axis, np.uint64(i + d + 1)] -= known * factors[i, np.uint64(d + 1)]
    for i in range(size - 1, -1, -1):
        for axis in range(axes):
            total = 0.0
            for d in range(reach):
                total += factors[i, np.uint64(d + 1)] * solved[axis, np.uint64(i + d + 1)]
            solved[axis, i] = solved[axis, i] / factors[i, 0] - total
            direction[i * axes + axis] = solved[axis, i] * free[i * axes + axis]
    for k in range(len(moves)):
        _subtract(direction, _inner(changes[k], direction) / curvatures[k] - shares[k], moves[k])
    return direction
