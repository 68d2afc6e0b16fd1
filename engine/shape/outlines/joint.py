"""Levenberg-Marquardt on all cameras, weights, the mean and the modes at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import dsyrk
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.geometry.gauss_newton import Damping, descend
from engine.multilinear.bases import peak_signs
from engine.parallel import parallel_map
from engine.shape.outlines.energy import ImageTerms
from engine.shape.outlines.prior import Prior

_CAMERA = 6  # three turns, the logarithm of the scale, two shifts
_DAMPING = Damping(1.0, tries=4, factor=12)
_VERTEX_DAMPING = 30.0  # of a vertex's step, against that of a camera's or a weight's


@dataclass(frozen=True, eq=False)
class State:
    basis: Array  # (1 + modes, controls, 3): the mean, then the modes
    weights: Array  # (images, 1 + modes), the first of them 1
    rotations: Array  # (images, 3, 3)
    scales: Array  # (images,)
    shifts: Array  # (images, 2)

    def shape(self, image: int) -> Array:
        return np.tensordot(self.weights[image], self.basis, 1)

    def posed(self, image: int) -> Array:
        """That individual's (controls, 3) vertices in its camera's frame."""
        return self.scales[image] * self.shape(image) @ self.rotations[image].T + np.append(
            self.shifts[image], 0
        )

    def moved(self, basis: Array, own: Array) -> "State":
        """`own` has a row an image: its camera's step, then its weights'."""
        return State(
            self.basis + basis,
            self.weights + np.pad(own[:, _CAMERA:], ((0, 0), (1, 0))),
            Rotation.from_rotvec(own[:, :3]).as_matrix() @ self.rotations,
            self.scales * np.exp(own[:, 3].clip(-1, 1)),
            self.shifts + own[:, 4:_CAMERA],
        )


def energy(state: State, terms: Sequence[ImageTerms], prior: Prior) -> float:
    """All but the contour generators' continuity, which these unknowns do not change."""
    data = sum(float((each.residuals(state.posed(image)) ** 2).sum()) for image, each in enumerate(terms))
    return data + prior.energy(state.basis, state.weights)


def improve(state: State, terms: Sequence[ImageTerms], prior: Prior, *, rigid: bool) -> State:
    """One step that lowers the energy, or none. `rigid` moves the cameras alone."""
    systems = list(
        parallel_map(lambda image: _linearise(state, terms[image], prior, image), range(len(terms)))
    )

    def attempt(start: State, damping: float) -> tuple[State, float]:
        trial = start.moved(*_solve(start, systems, prior, damping, rigid))
        return trial, energy(trial, terms, prior)

    before = energy(state, terms, prior)
    return next(descend(state, before, attempt, _DAMPING), (state, before))[0]


def with_new_mode(state: State, terms: Sequence[ImageTerms], prior: Prior) -> State:
    """A mode of zero, with the weights along which the images pull hardest against its stiffness."""
    pulls = np.array(
        [
            _linearise(state, each, prior, image).shape_gradient.reshape(-1, 3)
            for image, each in enumerate(terms)
        ]
    )
    yielding = np.linalg.solve(prior.stiffness(1) + _VERTEX_DAMPING * np.eye(pulls.shape[1]), pulls)
    weights = np.linalg.eigh(np.einsum("ipk,jpk->ij", pulls, yielding))[1][:, -1]
    weights *= peak_signs(weights[None]) * np.sqrt(len(terms))
    return replace(
        state,
        basis=np.concatenate([state.basis, np.zeros_like(state.basis[:1])]),
        weights=np.column_stack([state.weights, weights]),
    )


@dataclass(frozen=True, eq=False)
class _System:
    """One image's normal equations, in its individual's vertices and in the unknowns that are its own."""

    shape: Array
    shape_gradient: Array
    coupling: Array  # (own, 3 x controls)
    own: Array
    own_gradient: Array


def _linearise(state: State, terms: ImageTerms, prior: Prior, image: int) -> _System:
    posed, to_camera = state.posed(image), state.scales[image] * state.rotations[image]
    jacobian, residuals = terms.jacobian(posed), terms.residuals(posed)
    centred = posed - np.append(state.shifts[image], 0)
    shifts = np.broadcast_to(np.eye(3)[:2, None], (2, *posed.shape))
    motions = np.concatenate([np.cross(np.eye(3)[:, None], centred), [centred], shifts])
    strains, straining = prior.strains(state.shape(image)), prior.strain_jacobian(state.shape(image))
    camera = np.pad(jacobian @ motions.reshape(_CAMERA, -1).T, ((0, len(strains)), (0, 0)))
    shape = np.concatenate([(jacobian.reshape(-1, 3) @ to_camera).reshape(jacobian.shape), straining])
    own = np.column_stack([camera, shape @ state.basis[1:].reshape(-1, posed.size).T])
    residuals = np.concatenate([residuals, strains])
    is_weight = np.arange(own.shape[1]) >= _CAMERA
    weights = np.concatenate([np.zeros(_CAMERA), state.weights[image, 1:]])
    return _System(
        shape.T @ shape,
        residuals @ shape,
        own.T @ shape,
        own.T @ own + np.diag(is_weight),
        residuals @ own + weights,
    )


def _solve(
    state: State, systems: Sequence[_System], prior: Prior, damping: float, rigid: bool
) -> tuple[Array, Array]:
    """`damped_step` by blocks: the basis's, then each image's own, which a Schur complement eliminates."""
    own = np.array([each.own for each in systems])
    whitening = np.linalg.inv(np.linalg.cholesky(own + damping * np.eye(own.shape[1])))
    pull = whitening @ np.array([each.own_gradient for each in systems])[..., None]
    step = np.zeros(state.basis.size)
    if not rigid:
        coupling = whitening @ np.array([each.coupling for each in systems])
        coupling = (state.weights[:, None, :, None] * coupling[:, :, None]).reshape(pull.size, -1)
        gradient = state.weights.T @ np.array([each.shape_gradient for each in systems])
        gradient = gradient.ravel() + prior.gradient(state.basis).ravel() - pull.ravel() @ coupling
        hessian = _basis_hessian(state.weights, systems, prior, damping)
        reduced = dsyrk(-1.0, coupling.T, 1.0, hessian.T, lower=True, overwrite_c=True)
        factor = cho_factor(reduced, lower=True, overwrite_a=True, check_finite=False)
        step = -cho_solve(factor, gradient, check_finite=False)
        pull = pull + (coupling @ step).reshape(pull.shape)
    return step.reshape(state.basis.shape), -(whitening.mT @ pull)[..., 0]


def _basis_hessian(weights: Array, systems: Sequence[_System], prior: Prior, damping: float) -> Array:
    """Its upper triangle. Block (a, b) sums the images' Hessians times their weights a and b."""
    count, size = weights.shape[1], len(systems[0].shape)
    shapes = np.array([each.shape.ravel() for each in systems])
    hessian = np.zeros((count, size, count, size))
    for row in range(count):
        blocks = (weights[:, row, None] * weights[:, row:]).T @ shapes
        hessian[row, :, row:] = blocks.reshape(-1, size, size).transpose(1, 0, 2)
        hessian[row, :, row] += np.kron(prior.stiffness(row), np.eye(3)) + damping * _VERTEX_DAMPING * np.eye(
            size
        )
    return hessian.reshape(count * size, -1)
