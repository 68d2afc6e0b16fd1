"""Pose, identity and expression from landmarks alone, by Levenberg-Marquardt.

E = sum over photos of (|landmark residuals|^2 + |expression / its deviation|^2) + |identity|^2
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dposv

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.shape.morphable.landmark_term import NOISE, LandmarkTerm
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.pose import POSE, moved
from engine.shape.morphable.scene import Shot

MAX_PHOTOS = 24
_STEPS = 30
_SETTLED = 0.02  # a step that promises to lower E by less ends the fit
_LONGEST_TURN = 0.6  # radians in one step
_DAMPING = 1e-3
_BOUND_ROUNDS = 4


def expression_deviation(model: FaceModel) -> float:
    """Of the prior on an expression's weight: its range ends three deviations out."""
    return model.expression_range[1] / 3


def fit_landmarks(
    model: FaceModel,
    photos: Sequence[tuple[Sequence[int], Array]],
    start: Sequence[Shot] | None = None,
    noise: float = NOISE,
) -> list[Shot]:
    """A shot for each (image shape, (68, 2) landmarks) of one person. NaN marks a landmark that is unknown.

    The shots share an identity, and keep the colours and light of any `start`. `noise` is the landmarks' error
    in centimetres on the face: more keeps the face nearer to the mean.
    """
    if not 0 < len(photos) <= MAX_PHOTOS:
        raise InputError(f"There are {len(photos)} photos. Give from 1 to {MAX_PHOTOS} of one person.")
    if start is not None and len(start) != len(photos):
        raise InputError(f"There are {len(photos)} photos and {len(start)} starts. Give one for each.")
    with one_blas_thread():
        terms = [LandmarkTerm(model, shape, points, noise) for shape, points in photos]
        cost = _Cost(model, terms)
        shots = list(start or (Shot(model.average, term.facing_camera()) for term in terms))
        values = cost.values(shots)
        shots = cost.advanced(shots, values)
        energy, gradient, hessian = cost.expanded(shots, values)
        damping = _DAMPING
        for _ in range(_STEPS):
            damped = hessian + np.diag(damping * hessian.diagonal() + _DAMPING)
            step = bounded_step(damped, gradient, cost.low - values, cost.high - values)
            if abs(step @ (2 * gradient + hessian @ step)) < _SETTLED:
                break
            step *= _LONGEST_TURN / max(abs(step[cost.turns]).max(), _LONGEST_TURN)
            trial = cost.advanced(shots, values + step)
            trial_values = cost.values(trial)
            expansion = cost.expanded(trial, trial_values)
            if expansion[0] < energy:
                shots, values, (energy, gradient, hessian) = trial, trial_values, expansion
                damping /= 10
            else:
                damping = max(10 * damping, 10 * _DAMPING)
        return shots


class _Cost:
    """E over one vector: the identity, then each photo's step of pose and its expression."""

    def __init__(self, model: FaceModel, terms: list[LandmarkTerm]) -> None:
        self._terms, self._identity = terms, np.arange(len(model.identity_modes))
        each = POSE + len(model.expression_modes)
        own = len(self._identity) + np.arange(len(terms) * each).reshape(-1, each)
        self._poses, self._expressions, self.turns = own[:, :POSE], own[:, POSE:], own[:, :3]
        self._columns = [np.r_[row[:POSE], self._identity, row[POSE:]] for row in own]
        self._precisions = np.zeros(len(self._identity) + own.size)
        self._precisions[self._identity] = 1
        self._precisions[self._expressions] = expression_deviation(model) ** -2
        self.low, self.high = np.full((len(self._precisions), 2), (-np.inf, np.inf)).T
        self.low[self._expressions], self.high[self._expressions] = model.expression_range

    def values(self, shots: list[Shot]) -> Array:
        values = np.zeros(len(self._precisions))
        values[: len(shots[0].face.identity)] = shots[0].face.identity
        for shot, places in zip(shots, self._expressions, strict=True):
            values[places[: len(shot.face.expression)]] = shot.face.expression
        return values.clip(self.low, self.high)

    def advanced(self, shots: list[Shot], values: Array) -> list[Shot]:
        values = values.clip(self.low, self.high)
        return [
            Shot(
                Face(values[self._identity], values[expression], shot.face.colour),
                moved(shot.camera, values[pose]),
                shot.lighting,
            )
            for shot, pose, expression in zip(shots, self._poses, self._expressions, strict=True)
        ]

    def expanded(self, shots: list[Shot], values: Array) -> tuple[float, Array, Array]:
        """E, and half of its gradient and of its Gauss-Newton Hessian."""
        gradient, hessian = self._precisions * values, np.diag(self._precisions)
        energy = gradient @ values
        for term, shot, columns in zip(self._terms, shots, self._columns, strict=True):
            residual, jacobian = term.linearised(shot)
            energy += residual @ residual
            gradient[columns] += residual @ jacobian
            hessian[np.ix_(columns, columns)] += jacobian.T @ jacobian
        return float(energy), gradient, hessian


def bounded_step(hessian: Array, gradient: Array, low: Array, high: Array) -> Array:
    """Newton's step, with each entry that would pass a bound held there and the rest solved again."""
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
