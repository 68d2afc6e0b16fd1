"""Minimise E(s, t) = sum over x of [I(S(x; s)) - T(x; t)]^2, with Gaussian priors on s and t."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.arrays import Array
from engine.jit import kernel
from engine.shape.aam.features import CHANNELS, Window
from engine.shape.aam.frame import Frame, Warps
from engine.shape.aam.subspace import Subspace

SHAPE_PRIOR = 10.0  # above 1, because neighbouring residuals are far from independent
TEXTURE_PRIOR = 10.0
SETTLED = 0.04  # a mean move of this many of the frame's pixels ends a level
STRETCH = 1.5
_LONGEST_MOVE = 2.0  # in the frame's pixels; the linearisation holds no further
_REFRESH = 4  # steps that share a Hessian


class Method(StrEnum):
    INVERSE_COMPOSITIONAL = "inverse-compositional"
    GAUSS_NEWTON = "gauss-newton"

    @property
    def label(self) -> str:
        return "Gauss-Newton" if self is Method.GAUSS_NEWTON else "Inverse composition"


@dataclass(frozen=True, eq=False)
class Iterate:
    shape: Array  # (k,) complex
    energy: float  # squared residual, over the mean texture's squared length
    settled: bool


class Level:
    """The texture model at one resolution, and the descent on it."""

    def __init__(self, warps: Warps, frame: Frame, textures: Subspace) -> None:
        self.warps, self.frame, self.textures = warps, frame, textures
        variances = textures.deviations**2
        noise = max(float(textures.variance - variances.sum()), 0.0) / frame.length
        # The most probable t is the projection, with each mode shrunk by this share.
        self._trust = (variances / (variances + TEXTURE_PRIOR * noise)).astype(np.float32)
        self._power = float(textures.mean @ textures.mean) + 1e-9
        self._has_prior = np.arange(len(warps.basis)) >= 4

    def residual(self, observed: Array) -> Array:
        """I(S(x; s)) - T(x; t) for the best t: the projection of the warped image on the basis."""
        centred = self.frame.texture(observed) - self.textures.mean
        return centred - (self._trust * (self.textures.modes @ centred)) @ self.textures.modes

    def descend(self, window: Window, shape: Array, method: Method, steps: int) -> Iterator[Iterate]:
        """The shape as given, then after each of at most `steps` steps.

        Gauss-Newton linearises the image, and adds the step to s. Inverse composition (Matthews and Baker
        2004) linearises the synthesised texture, whose dS/ds never changes, and composes the warp with the
        inverse of the step.
        """
        warps, frame, settled = self.warps, self.frame, False
        slopes = np.empty((len(frame.cells), CHANNELS, 2), np.float32)
        forces = np.empty((len(frame.cells), 2), np.float32)
        inverse = method is Method.INVERSE_COMPOSITIONAL
        for count in range(steps + 1):
            observed = frame.observe(window, shape)
            residual = self.residual(observed)
            squares = float(residual @ residual)
            yield Iterate(shape, squares / self._power, settled)
            if settled or count == steps:
                return
            if inverse:
                observed[frame.cells] -= residual.reshape(-1, CHANNELS)  # now T(x; t)
            _differentiate(
                observed, frame.cells, frame.columns, residual.reshape(-1, CHANNELS), slopes, forces
            )
            if count % _REFRESH == 0:
                motions = frame.motions if inverse else frame.additive_motions(shape, warps.pose(shape))
                hessian = self._hessian(slopes, motions)
            jacobian = forces.ravel() @ motions.reshape(forces.size, -1)
            prior = SHAPE_PRIOR * squares / frame.length * self._has_prior
            pull = prior * np.concatenate([np.zeros(4), warps.scores(shape)])
            step = -STRETCH * np.linalg.solve(hessian + np.diag(prior + 1e-3), jacobian + pull)
            move = abs(step @ warps.basis).mean() * frame.radius
            step *= _LONGEST_MOVE / max(move, _LONGEST_MOVE)
            shape = warps.composed(shape, step) if inverse else warps.added(shape, step)
            settled = move < SETTLED

    def _hessian(self, slopes: Array, motions: Array) -> Array:
        """H_ij = sum of dI/ds_i dI/ds_j, less the part that the next estimate of t would absorb."""
        descent = (slopes @ motions).reshape(self.frame.length, -1)
        absorbed = self.textures.modes @ descent
        return descent.T @ descent - (absorbed.T * self._trust) @ absorbed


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
