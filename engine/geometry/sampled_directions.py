"""Weights over a texture's sampled views and lights, anywhere on the sphere. z is the surface's normal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.geometry.directions import DirectionInterpolator, normalised, off_normal

_POWER = 1.2  # of the distance: above 1 has no cusps at the samples, and near 2 rings around shadows
_STRETCH = np.array([1, 1, 1.5])  # appearance changes faster with a direction's height than around the normal
_LINEAR_VARIANCE = 10  # finite, so that samples on one ring or arc leave no slope undetermined
_OVERSHOOT = np.radians(4)  # how far the trend is followed past the lowest sample
_THINNEST_FADE = 0.02  # in z


class Hemisphere(DirectionInterpolator):
    """Kriging over (n, 3) unit directions, levelling off below the lowest of them.

    The covariance has a linear part, for matte shading, and a power of the distance, for shadows, highlights
    and parallax, which are rougher than a spline expects.
    """

    def __init__(self, samples: Array) -> None:
        super().__init__(samples)
        self._lowest = float(np.clip(self._samples[:, 2].min(), -1, 1))

    def weights(self, directions: ArrayLike) -> Array:
        """(..., n), summing to 1, for (..., 3) directions."""
        x, y, z = np.moveaxis(normalised(directions), -1, 0)
        tilt, turn = np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
        excess = np.maximum(tilt - np.arccos(self._lowest), 0)
        tilt = tilt - excess + _OVERSHOOT * np.tanh(excess / _OVERSHOOT)
        return super().weights(off_normal(tilt, turn))

    def fade(self, directions: ArrayLike) -> Array:
        """(...,): 1 down to the lowest sample, then smoothly to 0 at the horizon, and 0 below it."""
        height = np.clip(normalised(directions)[..., 2] / max(self._lowest, _THINNEST_FADE), 0, 1)
        return height * (2 - height)

    def _covariances(self, directions: Array) -> Array:
        here, there = directions * _STRETCH, self._samples * _STRETCH
        squares = (here**2).sum(-1, keepdims=True) + (there**2).sum(-1) - 2 * here @ there.T
        return _LINEAR_VARIANCE * directions @ self._samples.T - np.maximum(squares, 0) ** (_POWER / 2)


@dataclass(frozen=True, eq=False)
class SampledDirections:
    """What a model with `views` (V, 3) and `lights` (L, 3) needs to move between them."""

    views: Array
    lights: Array

    def view_weights(self, directions: ArrayLike) -> Array:
        """(..., V) for (..., 3) directions: smooth, and picking out a sample at its own direction."""
        return self._views.weights(directions)

    def light_weights(self, directions: ArrayLike) -> Array:
        """(..., L), like `view_weights`, but fading to zero at the horizon."""
        return self._lights.weights(directions) * self._lights.fade(directions)[..., None]

    @cached_property
    def _views(self) -> Hemisphere:
        return Hemisphere(self.views)

    @cached_property
    def _lights(self) -> Hemisphere:
        return Hemisphere(self.lights)
