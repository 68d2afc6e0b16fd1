"""Smooth deformations of a template's frame, each a short vector of weights on cosines."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.arrays import Array

WAVES = 8  # along each axis: a constant, a slope, and cosines
SIZE = 2 * WAVES**2  # weights of a field: (x or y, wave down, wave across), flattened
POSE = np.array([0, WAVES**2, 1, WAVES**2 + WAVES])  # shift in x and y, then stretch in x and y
SHAPE = np.setdiff1d(np.arange(SIZE), POSE)


@dataclass(frozen=True, eq=False)
class Fields:
    """The waves on a grid. Weights are in halves of the frame, so they mean the same on any grid."""

    down: Array  # (h, WAVES)
    across: Array  # (w, WAVES)

    @property
    def half(self) -> Array:
        """The (x, y) pixels in half a frame."""
        return np.array([len(self.across), len(self.down)], np.float32) / 2

    def flow(self, weights: Array) -> Array:
        """(..., h, w, 2) displacements in pixels, from (..., SIZE) weights."""
        grid = weights.reshape(*weights.shape[:-1], 2, WAVES, WAVES) * self.half[:, None, None]
        return np.moveaxis(self.down @ grid.astype(np.float32) @ self.across.T, -3, -1)

    def moved(self, points: Array, weights: Array) -> Array:
        """(..., m, 2): where (m, 2) points of the template go under (..., SIZE) weights. NaN stays NaN."""
        across, down = (_waves((points[:, axis] + 0.5) / (2 * self.half[axis])) for axis in (0, 1))
        grid = weights.reshape(*weights.shape[:-1], 2, WAVES, WAVES)
        return np.asarray(points + ((down @ grid) * across).sum(axis=-1).swapaxes(-1, -2) * self.half)

    def gather(self, forces: Array) -> Array:
        """The transpose of `flow`: (n, SIZE) from (n, 2, h, w)."""
        return (self.down.T @ forces @ self.across * self.half[:, None, None]).reshape(len(forces), SIZE)

    def curvature(self, slopes: Array) -> Array:
        """The (SIZE, SIZE) Gauss-Newton matrix of a template with these (2, h, w, channels) slopes."""
        scaled = slopes * self.half[:, None, None, None]
        tensor = np.einsum("ayxc,byxc->abyx", scaled, scaled)
        return _quadratic(tensor, self.down, self.across)

    def metric(self, importance: Array) -> Array:
        """The (SIZE, SIZE) form that averages squared displacement in pixels, weighted by an (h, w) map."""
        tensor = np.diag(self.half**2)[:, :, None, None] * (importance / importance.sum())
        return _quadratic(tensor, self.down, self.across)

    def strain(self, slopes: Array) -> Array:
        """The (SIZE, SIZE) form that sums squared stretch across the template's features, by their strength."""
        tensor = np.einsum("ayxc,byxc->abyx", slopes, slopes) * np.eye(2)[:, :, None, None]
        tensor /= tensor.sum() or 1
        down, across = (np.gradient(waves, 2 / len(waves), axis=0) for waves in (self.down, self.across))
        along_x, along_y = (tensor * only[:, None, None, None] for only in np.eye(2))
        return _quadratic(along_x, self.down, across) + _quadratic(along_y, down, self.across)


@lru_cache(maxsize=16)
def fields_on(shape: tuple[int, ...]) -> Fields:
    return Fields(*(_waves((np.arange(side) + 0.5) / side) for side in shape))


def roughness() -> Array:
    """(SIZE,): what a unit of each weight costs; slow waves cost least."""
    order = np.arange(WAVES) ** 2
    return np.tile((order[:, None] + order).ravel() ** 1.5, 2)


def _waves(along: Array) -> Array:
    waves = np.cos(np.pi * along[:, None] * np.arange(WAVES))
    waves[:, 1] = 2 * along - 1
    return waves.astype(np.float32)


def _quadratic(tensor: Array, down: Array, across: Array) -> Array:
    """The sum over pixels of wave * tensor * wave, for a (2, 2, h, w) tensor; one axis at a time."""
    rows, columns = ((waves[:, :, None] * waves[:, None]).reshape(len(waves), -1) for waves in (down, across))
    sums = (rows.T @ tensor @ columns).reshape(2, 2, *[WAVES] * 4)
    return sums.transpose(0, 2, 4, 1, 3, 5).reshape(SIZE, SIZE).astype(np.float64)
