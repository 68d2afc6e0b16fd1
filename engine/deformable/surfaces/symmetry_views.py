"""A photo as a symmetry-seeking tube feels it: an orthographic projection, and a potential in its plane."""

from copy import copy

import numpy as np

from engine.arrays import Array
from engine.deformable.potential import ImageEnergy, Potential
from engine.errors import InputError
from engine.image.sampling import remap
from engine.pixels import is_colour, to_float, to_rgb
from engine.render.camera import Camera, direction
from engine.render.raster import rasterise
from engine.render.shading import to_linear

_SMALLEST = 32


class View:
    """A grey or RGB photo, taken `azimuth` degrees to the right round the vertical through its centre."""

    def __init__(self, image: Array, azimuth: float = 0.0) -> None:
        image = to_float(np.asarray(image))
        if image.ndim != 2 + is_colour(image) or min(image.shape[:2]) < _SMALLEST:
            raise InputError(f"A photo must be grey or RGB and {_SMALLEST} pixels a side, not {image.shape}.")
        self.image = to_rgb(image)
        self.axes = _axes(azimuth)  # rows: the photo's right, its down, and towards the camera
        self._centre = (np.array(image.shape[1::-1]) - 1) / 2
        # Dividing by the brightness weakens shading, which would stop the tube short, and keeps changes of colour.
        brightness = self.image.mean(2, keepdims=True)
        evened = self.image / (brightness + 0.5 * np.nanmean(brightness) + 1e-6)
        self.potential = Potential(evened, ImageEnergy(smoothing=0.4))

    def turned_to(self, azimuth: float) -> "View":
        """The same photo at another azimuth, sharing the potential."""
        view = copy(self)
        view.axes = _axes(azimuth)
        return view

    def project(self, points: Array) -> Array:
        """(..., 3) points to (..., 2) pixels."""
        return np.asarray(points @ self.axes[:2].T + self._centre)

    def lifted(self, pixels: Array) -> Array:
        """(n, 2) pixels as points at the depth of the turning axis."""
        return np.asarray((pixels - self._centre) @ self.axes[:2])

    def contains(self, points: Array) -> bool:
        return bool((np.abs(points @ self.axes[:2].T) <= self._centre + 1).all())

    def silhouette(self, vertices: Array, triangles: Array) -> Array:
        height, width = self.image.shape[:2]
        distant = Camera.looking_at(np.zeros(3), 1000 * height * self.axes[2], height, (height, width))
        return rasterise(vertices, triangles, distant).covered

    def colours(self, points: Array) -> Array:
        """Linear RGB at (n, 3) points."""
        return to_linear(remap(self.image, *self.project(points).T))


def _axes(azimuth: float) -> Array:
    if not np.isfinite(azimuth):
        raise InputError("Give each photo's azimuth as a finite number of degrees.")
    return np.array([direction(azimuth + 90, 0), (0, -1, 0), direction(azimuth, 0)])
