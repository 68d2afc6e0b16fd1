"""Photograph a tileable height field from any view under any light."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from engine.arrays import Array
from engine.data.materials.relief_rays import (
    SUPERSAMPLING,
    bounce_hits,
    expose,
    gather_bounce,
    raise_horizon,
    view_hits,
)
from engine.geometry.directions import checked_direction, off_normal
from engine.image.ramps import ramp
from engine.parallel import parallel_map
from engine.progress import tracked
from engine.records.texture_samples import GAMMA, TextureSamples

NOTES = ("Synthetic: ray-traced from a height field.",)
_BOUNCE_RAYS = 8
_LAMP_RADIUS = 0.07  # radians
_LOWEST = 0.05  # the least z of a traced direction, 87 degrees from the normal
_SHOULDER = 0.7  # radiance above this is compressed, as a camera does, and not clipped


def rings(counts: dict[float, int]) -> Array:
    """(n, 3) unit vectors: for each angle from the normal, in degrees, that many evenly round it."""
    tilt = np.radians(np.repeat(list(counts), list(counts.values())))
    turn = np.concatenate(
        [2 * np.pi * (np.arange(count) + ring % 2 / 2) / count for ring, count in enumerate(counts.values())]
    )
    return off_normal(tilt, turn)


VIEWS = rings({0: 1, 20: 6, 40: 8, 58: 10, 75: 12})
LIGHTS = rings({0: 1, 20: 6, 40: 8, 58: 10, 75: 12})


def _camera_response() -> Array:
    radiance = np.arange(2 * 4096) / 4096
    excess = np.maximum(radiance - _SHOULDER, 0)
    compressed = radiance - excess + (1 - _SHOULDER) * np.tanh(excess / (1 - _SHOULDER))
    return np.round(255 * compressed ** (1 / GAMMA)).astype(np.uint8)


_RESPONSE = _camera_response()


@dataclass(frozen=True, eq=False)
class Relief:
    """A surface on a grid of cells that repeats in both directions. Two by two cells make a texel.

    height: (h, w), in cell widths; h and w are even. Images are rectified to the plane at its mean.
    albedo: (h, w, 3) linear diffuse reflectance.
    specular: linear reflectance of the highlight, head on: 0.04 for stone, its colour for a metal.
        Anything that broadcasts to (h, w, 3).
    roughness: one value or (h, w); 0.2 is polished and 0.8 matte.
    scattering: how far red, green and blue travel under the surface, in cells; None for an opaque one.
    """

    height: Array
    albedo: Array
    specular: Array | float = 0.04
    roughness: Array | float = 0.6
    scattering: tuple[float, float, float] | None = None

    def photograph(self, view: ArrayLike, light: ArrayLike) -> Array:
        """(h/2, w/2, 3) uint8. Directions may have any length; a light below the plane gives black."""
        view, light = checked_direction(view), checked_direction(light)
        image = np.zeros((*self._texels, 3), np.uint8)
        if light[2] > 0:
            view = _lifted(view)
            self._expose(self._recent_hits(tuple(view)), self._lit(light), view, light, image)
        return image

    def samples(self, views: Array = VIEWS, lights: Array = LIGHTS) -> TextureSamples:
        """Every pair of (V, 3) `views` and (L, 3) `lights`, which are unit vectors above the plane."""
        images = np.empty((len(views), len(lights), *self._texels, 3), np.uint8)
        hits = list(
            tracked("Tracing the views", parallel_map(self._recent_hits, map(tuple, views)), len(views))
        )

        def photograph_under(index: int) -> None:
            lit = self._lit(lights[index])
            for seen, view, image in zip(hits, views, images[:, index], strict=True):
                self._expose(seen, lit, view, lights[index], image)

        list(tracked("Tracing the lights", parallel_map(photograph_under, range(len(lights))), len(lights)))
        return TextureSamples(images, views, lights, NOTES)

    def sharp_images(self, views: Array = VIEWS) -> Callable[[Array], Array]:
        """Gives, for a light, the (V, h, w, 3) uint8 images with a texel for each cell."""
        hits = list(parallel_map(self._recent_hits, map(tuple, views)))

        def under(light: Array) -> Array:
            images, lit = np.empty((len(views), *self.height.shape, 3), np.uint8), self._lit(light)
            for seen, view, image in zip(hits, views, images, strict=True):
                self._expose(seen, lit, view, light, image)
            return images

        return under

    def _expose(self, hits: Array, lit: Array, view: Array, light: Array, image: Array) -> None:
        expose(
            hits, self._surface, lit, np.array(view, float), checked_direction(view + light), _RESPONSE, image
        )

    def _hits(self, view: ArrayLike) -> Array:
        hits = np.empty(self.height.shape, np.int32)
        view_hits(self._level, np.array(view, float), float(self._level.max()), hits)
        return hits

    def _lit(self, light: Array) -> Array:
        """(cells, 4) diffuse radiance and direct irradiance: all that depends on the light alone."""
        cosine = np.maximum(np.einsum("hwk,k->hw", self._normals, light.astype(np.float32)), 0)
        direct = (cosine * self._visibility(light)).ravel()
        received = np.repeat(direct[:, None], 3, axis=1)
        gather_bounce(self._bounces, direct, self._reflectance, received)
        if self.scattering is not None:
            spectrum = fft.rfft2(received.reshape(self.albedo.shape), axes=(0, 1)) * self._diffusion
            received = np.maximum(fft.irfft2(spectrum, axes=(0, 1)), 0).reshape(-1, 3)
        return np.concatenate(
            [received * self.albedo.reshape(-1, 3), direct[:, None]], axis=1, dtype=np.float32
        )

    def _visibility(self, light: Array) -> Array:
        """(h, w) share of the lamp that stands above each cell's horizon."""
        across = max(float(np.hypot(light[0], light[1])), 1e-9)
        elevation = float(np.arctan2(light[2], across))
        reach = float(np.ptp(self._level)) / np.tan(max(elevation - _LAMP_RADIUS, _LOWEST))
        distances = np.cumsum(1.04 ** np.arange(60))  # the penumbra widens with distance, so steps may too
        distances = distances[distances < reach]
        horizon = np.full(self.height.shape, -1e3, np.float32)
        padded = np.pad(self._level, int(distances.max(initial=0)) + 2, "wrap")
        if across > 1e-6:
            raise_horizon(padded, np.outer(distances, (-light[1] / across, light[0] / across)), horizon)
        return ramp((elevation - np.arctan(horizon)) / (2 * _LAMP_RADIUS) + 0.5, 0, 1)

    @property
    def _texels(self) -> tuple[int, int]:
        return self.height.shape[0] // SUPERSAMPLING, self.height.shape[1] // SUPERSAMPLING

    @cached_property
    def _recent_hits(self) -> Callable[[tuple[float, ...]], Array]:
        return lru_cache(len(VIEWS))(self._hits)

    @cached_property
    def _level(self) -> Array:
        return np.ascontiguousarray(self.height - self.height.mean(), np.float32)

    @cached_property
    def _normals(self) -> Array:
        down, right = (
            (np.roll(self._level, -1, axis) - np.roll(self._level, 1, axis)) / 2 for axis in (0, 1)
        )
        normals = np.stack([-right, down, np.ones_like(down)], axis=-1)
        return normals / np.linalg.norm(normals, axis=-1, keepdims=True)

    @cached_property
    def _surface(self) -> Array:
        surface = np.empty((*self.height.shape, 7), np.float32)
        surface[..., :3], surface[..., 3:6], surface[..., 6] = self._normals, self.specular, self.roughness**2
        return surface.reshape(-1, 7)

    @cached_property
    def _reflectance(self) -> Array:
        """(cells, 3). The bounce spreads the highlight's share of the light as if it were diffuse."""
        return np.ascontiguousarray((self.albedo + self.specular).reshape(-1, 3), np.float32)

    @cached_property
    def _bounces(self) -> Array:
        hits = np.empty((*self.height.shape, _BOUNCE_RAYS), np.int32)
        turns = np.random.default_rng(0).random(hits.shape[:2])
        bounce_hits(self._level, self._normals, float(self._level.max()), turns, hits)
        return hits.reshape(-1, _BOUNCE_RAYS)

    @cached_property
    def _diffusion(self) -> Array:
        """The spectrum of Christensen and Burley's profile, (exp(-r/d) + exp(-r/3d)) / (8 pi d r)."""
        rows, columns = self.height.shape
        frequency = 2 * np.pi * np.hypot(fft.fftfreq(rows)[:, None], fft.rfftfreq(columns))
        scaled = frequency[..., None] * np.array(self.scattering)
        return (0.25 / np.hypot(1, scaled) + 0.75 / np.hypot(1, 3 * scaled)).astype(np.float32)


def _lifted(view: Array) -> Array:
    return checked_direction((view[0], view[1], max(view[2], _LOWEST)))
