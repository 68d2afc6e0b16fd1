"""The part of a photo around a face, at a fixed number of pixels per centimetre, so size does not matter."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array
from engine.formats.images import resize
from engine.image.filters import gaussian
from engine.pixels import LUMINANCE, grey_if_hueless, is_colour, to_float
from engine.render.camera import Camera
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.scene import Shot

SIDE = 240  # pixels
_SPAN = 26.0  # centimetres


@dataclass(frozen=True, eq=False)
class Window:
    image: Array  # (SIDE, SIDE, channels) float32 sRGB, with one channel if the photo has no colour
    corner: Array  # (x, y) of the top left, in the photo
    scale: float  # window pixels to one of the photo's

    @classmethod
    def around(cls, photo: Array, model: FaceModel, shot: Shot) -> "Window":
        *middle, depth = shot.camera.project(model.mean[model.face].mean(0)[None])[0]
        side = max(round(float(_SPAN * shot.camera.focal / depth)), 2)
        left, top = corner = np.round(np.subtract(middle, side / 2)).astype(int)
        stride = max(side // (4 * SIDE), 1)  # bounds the memory, and leaves enough to average
        rows, columns = (
            np.clip(start + np.arange(stride // 2, side, stride), 0, length - 1)
            for start, length in zip((top, left), photo.shape, strict=False)
        )
        image = resize(to_float(photo[np.ix_(rows, columns)]), (SIDE, SIDE))
        return cls(np.atleast_3d(grey_if_hueless(image)), corner, SIDE / (len(rows) * stride))

    @property
    def mixing(self) -> Array:
        """(channels, 3): what each channel takes of red, green and blue."""
        return np.eye(3, dtype=np.float32) if is_colour(self.image) else LUMINANCE[None]

    def points(self, points: Array) -> Array:
        """From the photo's pixels to the window's."""
        return (points - self.corner + 0.5) * self.scale - 0.5

    def camera(self, camera: Camera) -> Camera:
        centre = tuple(self.points(np.array(camera.centre)))
        return replace(camera, focal=camera.focal * self.scale, centre=centre, size=(SIDE, SIDE))

    def blurred(self, sigma: float) -> Array:
        """(SIDE, SIDE, channels, 3): the value, and its slopes along x and y."""
        smooth = np.dstack([gaussian(channel, sigma) for channel in self.image.transpose(2, 0, 1)])
        return np.stack([smooth, *np.gradient(smooth, axis=(1, 0))], -1)
