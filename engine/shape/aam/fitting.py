"""Minimise E(s, t) = sum over x of [I(S(x; s)) - T(x; t)]^2, with Gaussian priors on s and t."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.arrays import Array
from engine.geometry.gauss_newton import damped_step
from engine.jit import kernel
from engine.shape.aam.features import CHANNELS, Window
from engine.shape.aam.frame import POSE, Frame, Warps
from engine.shape.aam.subspace import Subspace

SHAPE_PRIOR = 50.0  # above 1, because neighbouring residuals are far from independent
TEXTURE_PRIOR = 10.0
SETTLED = 0.04  # a mean move of this many of the frame's pixels ends a level
_LONGEST_MOVE = 2.0  # in the frame's pixels; the linearisation holds no further
# Far from its place a shape tends to shrink onto a plain patch, so coarse frames damp changes of scale and turn.
_COARSE, _CAUTION = 10, 5
_DAMPING = 1e-3  # keeps the step defined on a blank image


class Method(StrEnum):
    GAUSS_NEWTON = "gauss-newton"
    INVERSE_COMPOSITIONAL = "inverse-compositional"

    @property
    def label(self) -> str:
        return "Gauss-Newton" if self is Method.GAUSS_NEWTON else "Inverse composition"


@dataclass(frozen=True, eq=False)
class Iterate:
    shape: Array  # (k,) complex
    texture: Array  # I(S(x; s))
    energy: float  # squared residual, over the mean texture's squared length
    settled: bool


class Level:
    """The texture model at one resolution."""

    def __init__(self, warps: Warps, frame: Frame, textures: Subspace) -> None:
        self.warps, self.frame, self.textures = warps, frame, textures
        variances = textures.deviations**2
        noise = max(float(textures.variance - variances.sum()), 0.0) / frame.length
        # The most probable t is the projection, with each mode shrunk by this share.
        self._trust = (variances / (variances + TEXTURE_PRIOR * noise)).astype(np.float32)
        self.power = float(textures.mean @ textures.mean) + 1e-9
        self._pattern = _without_bias(textures.mean)

    def residual(self, texture: Array) -> Array:
        """I(S(x; s)) - T(x; t) for the best t: the projection of the warped image on the basis."""
        centred = texture - self.textures.mean
        return centred - (self._trust * (self.textures.modes @ centred)) @ self.textures.modes

    def hessian(self, slopes: Array, motions: Array) -> Array:
        """H_ij = sum of dI/ds_i dI/ds_j, less the part that the next estimate of t would absorb."""
        descent = (slopes @ motions).reshape(self.frame.length, -1)
        absorbed = self.textures.modes @ descent
        hessian = descent.T @ descent - (absorbed.T * self._trust) @ absorbed
        if self.frame.radius < _COARSE:
            hessian[[0, 1], [0, 1]] *= _CAUTION
        return hessian

    def likeness(self, texture: Array) -> float:
        """The correlation with the mean texture. Unlike the residual, it cannot flatter a blank wall."""
        return float(_without_bias(texture) @ self._pattern)


def _without_bias(texture: Array) -> Array:
    """Of unit length, and zero mean in each channel."""
    cells = texture.reshape(-1, CHANNELS)
    centred = (cells - np.full(len(cells), 1 / len(cells), np.float32) @ cells).ravel()
    return centred / np.float32(np.linalg.norm(centred) + 1e-3)


class Descent:
    """Steps on one level. The Hessian, which costs most, is renewed every `renewal` steps.

    `stiffness` weighs the prior on the shape against the residual.

    Gauss-Newton linearises the image, and adds the step to s. Inverse composition (Matthews and Baker 2004)
    linearises the synthesised texture, whose dS/ds never changes, and composes the warp with the inverse of
    the step.
    """

    def __init__(
        self, level: Level, method: Method, renewal: int = 4, stiffness: float = SHAPE_PRIOR
    ) -> None:
        self._level, self._inverse, self._renewal = level, method is Method.INVERSE_COMPOSITIONAL, renewal
        self._stiffness, self._taken = stiffness, 0
        self._motions, self._hessian = level.frame.motions, np.empty(0)

    def run(self, window: Window, shape: Array, steps: int) -> Iterator[Iterate]:
        """The shape as given, then after each of at most `steps` steps."""
        level, frame, warps, settled = self._level, self._level.frame, self._level.warps, False
        for count in range(steps + 1):
            observed = frame.observe(window, shape)
            texture = frame.texture(observed)
            residual = level.residual(texture)
            yield Iterate(shape, texture, float(residual @ residual) / level.power, settled)
            if settled or count == steps:
                return
            step = self._step(shape, observed, residual)
            move = abs(step @ warps.basis).mean() * frame.radius
            step *= _LONGEST_MOVE / max(move, _LONGEST_MOVE)
            shape = warps.composed(shape, step) if self._inverse else warps.added(shape, step)
            settled = move < SETTLED

    def _step(self, shape: Array, observed: Array, residual: Array) -> Array:
        """-H^-1 J, with the prior on the shape's scores added to both."""
        frame, warps = self._level.frame, self._level.warps
        errors = residual.reshape(-1, CHANNELS)
        if self._inverse:
            observed[frame.cells] -= errors  # now T(x; t)
        slopes = np.empty((*errors.shape, 2), np.float32)
        forces = np.empty((len(errors), 2), np.float32)
        _differentiate(observed, frame.cells, frame.columns, errors, slopes, forces)
        if self._taken % self._renewal == 0:
            if not self._inverse:
                self._motions = frame.additive_motions(shape, warps.pose(shape))
            self._hessian = self._level.hessian(slopes, self._motions)
        self._taken += 1
        jacobian = forces.ravel() @ self._motions.reshape(forces.size, -1)
        prior = np.full(len(jacobian), self._stiffness * float(residual @ residual) / frame.length)
        prior[:POSE] = 0
        jacobian[POSE:] += prior[POSE:] * warps.scores(shape)
        return damped_step(self._hessian, jacobian, prior + _DAMPING)


@kernel
def _differentiate(
    grid: Array, cells: Array, columns: int, residual: Array, slopes: Array, forces: Array
) -> None:
    """The x and y slopes of each channel at each cell, and their products with the residual."""
    half = np.float32(0.5)
    for index in range(len(cells)):
        cell = cells[index]
        force_x = force_y = np.float32(0)
        for channel in range(CHANNELS):
            across = half * (grid[cell + 1, channel] - grid[cell - 1, channel])
            down = half * (grid[cell + columns, channel] - grid[cell - columns, channel])
            slopes[index, channel, 0], slopes[index, channel, 1] = across, down
            force_x += across * residual[index, channel]
            force_y += down * residual[index, channel]
        forces[index, 0], forces[index, 1] = force_x, force_y
