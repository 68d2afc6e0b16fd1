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

    `start` holds (n, 3) positions, their value and their gradient. `matrix`, a definite stand-in for the Hessian
    laid out by `body.banded`, is overwritten. Only coordinates where the (n, 3) `free` is 1 move.
    """
    positions, value, gradient = start
    _factorise(matrix)
    moves, changes = np.empty((2, iterations, positions.size))
    kept, mask = 0, free.ravel()
    for _ in range(iterations):
        direction = _direction(matrix, gradient.ravel(), mask, moves[:kept], changes[:kept]).reshape(-1, 3)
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
def _factorise(matrix: Array) -> None:
    """L D Lᵀ in place: D in the first column and L in the others."""
    size, width = matrix.shape
    for i in range(size):
        matrix[i, 0] = max(matrix[i, 0], 1e-9)  # rounding may eat a pivot where a curve is pulled straight
        inverse = 1 / matrix[i, 0]
        for below in range(1, min(width, size - i)):
            _subtract(matrix[i + below], matrix[i, below] * inverse, matrix[i, below:])
        for below in range(1, width):
            matrix[i, below] *= inverse


@kernel
def _direction(factors: Array, gradient: Array, free: Array, moves: Array, changes: Array) -> Array:
    """The two-loop recursion around a solve with the factors."""
    size, width = factors.shape
    axes = len(gradient) // size
    direction, shares, curvatures = np.zeros(len(gradient)), np.empty(len(moves)), np.empty(len(moves))
    _subtract(direction, 1.0, gradient)
    for k in range(len(moves) - 1, -1, -1):
        curvatures[k] = _inner(moves[k], changes[k])
        shares[k] = _inner(moves[k], direction) / curvatures[k]
        _subtract(direction, shares[k], changes[k])
    solved = np.zeros((axes, size + width))
    for i in range(size):
        for axis in range(axes):
            solved[axis, i] += direction[i * axes + axis] * free[i * axes + axis]
            _subtract(solved[axis, i + 1 :], solved[axis, i], factors[i, 1:])
    for i in range(size - 1, -1, -1):
        for axis in range(axes):
            solved[axis, i] = solved[axis, i] / factors[i, 0] - _inner(factors[i, 1:], solved[axis, i + 1 :])
            direction[i * axes + axis] = solved[axis, i] * free[i * axes + axis]
    for k in range(len(moves)):
        _subtract(direction, _inner(changes[k], direction) / curvatures[k] - shares[k], moves[k])
    return direction
