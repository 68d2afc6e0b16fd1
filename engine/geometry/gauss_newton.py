"""Damped Gauss-Newton (Levenberg 1944, Marquardt 1963), for an energy E = |r|^2 of residuals r.

With J the Jacobian of r, the gradient g = J' r and the Hessian H = J' J, a step solves

    (H + damping diag(H) + ridge) step = -g.

A step that lowers E is taken, and the damping falls. Otherwise the damping rises, which shortens the next try.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.linalg.lapack import dposv

from engine.arrays import Array

State = TypeVar("State")

_BOUND_ROUNDS = 4


@dataclass(frozen=True)
class Damping:
    first: float
    tries: int  # in all, taken or not
    factor: float = 10.0  # by which it rises and falls
    least_retry: float = 0.0  # so that a long run of good steps is not paid for with as many failures


def descend(
    state: State, energy: float, attempt: Callable[[State, float], tuple[State, float] | None], plan: Damping
) -> Iterator[tuple[State, float]]:
    """Each state that lowers E, with its E.

    `attempt(state, damping)` gives the state one step on and its E, or None if no step is worth taking.
    """
    damping = plan.first
    for _ in range(plan.tries):
        if (trial := attempt(state, damping)) is None:
            return
        if trial[1] < energy:
            (state, energy), damping = trial, damping / plan.factor
            yield trial
        else:
            damping = max(damping * plan.factor, plan.least_retry)


def damped_step(
    hessian: Array,
    gradient: Array,
    ridge: float | Array,
    damping: float = 0.0,
    bounds: tuple[Array, Array] | None = None,
) -> Array:
    """The step of the equation above. `bounds` are the least and the greatest step of each unknown."""
    damped = hessian + np.diag(damping * hessian.diagonal() + ridge)
    return -np.linalg.solve(damped, gradient) if bounds is None else _within(damped, gradient, *bounds)


def _within(hessian: Array, gradient: Array, low: Array, high: Array) -> Array:
    """Each entry that would pass a bound is held there, and the rest are solved again."""
    step = np.zeros(len(gradient))
    held = ((low >= 0) & (gradient > 0)) | ((high <= 0) & (gradient < 0))
    for _ in range(_BOUND_ROUNDS):
        free = np.flatnonzero(~held)
        step[free] = 0
        rows = hessian[free]
        step[free] = dposv(rows[:, free].T, -gradient[free] - rows @ step, lower=True, overwrite_a=True)[1]
        beyond = (step < low) | (step > high)
        step, held = step.clip(low, high), held | beyond
        if not beyond.any():
            break
    return step
