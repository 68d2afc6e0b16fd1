"""Pose, identity and expression from landmarks alone, by Levenberg-Marquardt.

E = sum over photos of (|landmark residuals|^2 + |expression / its deviation|^2) + |identity|^2
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.geometry.gauss_newton import Damping, damped_step, descend
from engine.shape.morphable.landmark_term import NOISE, LandmarkTerm
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.pose import POSE, moved
from engine.shape.morphable.scene import Shot

MAX_PHOTOS = 24
_SETTLED = 0.02  # a step that promises to lower E by less ends the fit
_LONGEST_TURN = 0.6  # radians in one step
_DAMPING = Damping(1e-3, tries=30, least_retry=1e-2)
_RIDGE = 1e-3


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
        fit, energy = cost.expanded(cost.advanced(shots, values), values)
        for better, _ in descend(fit, energy, cost.attempt, _DAMPING):
            fit = better
        return fit.shots


class _Fit(NamedTuple):
    shots: list[Shot]
    values: Array
    gradient: Array  # half of E's
    hessian: Array  # half of E's, as Gauss-Newton takes it


class _Cost:
    """E over one vector: the identity, then each photo's step of pose and its expression."""

    def __init__(self, model: FaceModel, terms: list[LandmarkTerm]) -> None:
        self._terms, self._identity = terms, np.arange(len(model.identity_modes))
        each = POSE + len(model.expression_modes)
        own = len(self._identity) + np.arange(len(terms) * each).reshape(-1, each)
        self._poses, self._expressions, self._turns = own[:, :POSE], own[:, POSE:], own[:, :3]
        self._columns = [np.r_[row[:POSE], self._identity, row[POSE:]] for row in own]
        self._precisions = np.zeros(len(self._identity) + own.size)
        self._precisions[self._identity] = 1
        self._precisions[self._expressions] = expression_deviation(model) ** -2
        self._low, self._high = np.full((len(self._precisions), 2), (-np.inf, np.inf)).T
        self._low[self._expressions], self._high[self._expressions] = model.expression_range

    def values(self, shots: list[Shot]) -> Array:
        values = np.zeros(len(self._precisions))
        values[: len(shots[0].face.identity)] = shots[0].face.identity
        for shot, places in zip(shots, self._expressions, strict=True):
            values[places[: len(shot.face.expression)]] = shot.face.expression
        return values.clip(self._low, self._high)

    def advanced(self, shots: list[Shot], values: Array) -> list[Shot]:
        values = values.clip(self._low, self._high)
        return [
            Shot(
                Face(values[self._identity], values[expression], shot.face.colour),
                moved(shot.camera, values[pose]),
                shot.lighting,
            )
            for shot, pose, expression in zip(shots, self._poses, self._expressions, strict=True)
        ]

    def attempt(self, fit: _Fit, damping: float) -> tuple[_Fit, float] | None:
        shots, values, gradient, hessian = fit
        step = damped_step(hessian, gradient, _RIDGE, damping, (self._low - values, self._high - values))
        if abs(step @ (2 * gradient + hessian @ step)) < _SETTLED:
            return None
        step *= _LONGEST_TURN / max(abs(step[self._turns]).max(), _LONGEST_TURN)
        trial = self.advanced(shots, values + step)
        return self.expanded(trial, self.values(trial))

    def expanded(self, shots: list[Shot], values: Array) -> tuple[_Fit, float]:
        """E's slopes about these shots, and E."""
        gradient, hessian = self._precisions * values, np.diag(self._precisions)
        energy = gradient @ values
        for term, shot, columns in zip(self._terms, shots, self._columns, strict=True):
            residual, jacobian = term.linearised(shot)
            energy += residual @ residual
            gradient[columns] += residual @ jacobian
            hessian[np.ix_(columns, columns)] += jacobian.T @ jacobian
        return _Fit(shots, values, gradient, hessian), float(energy)
