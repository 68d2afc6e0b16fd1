"""What a result keeps of its image, so that it can show its outlines on it."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

import numpy as np
from PIL import Image

from engine.arrays import Array
from engine.image.filters import normalised_grey
from engine.pixels import to_bytes
from engine.render.overlay import draw_lines

_SIDE = 512  # the longer side of a picture, and at most that of what is kept
_COLOUR = "#ff9f1c"


@dataclass(frozen=True, eq=False)
class Backdrop:
    """Every `stride`th pixel of an image, as uint8 grey."""

    pixels: Array
    stride: int = 1

    @classmethod
    def of(cls, image: Array) -> "Backdrop":
        image = np.asarray(image)
        stride = min(ceil(max(image.shape[:2]) / _SIDE), min(image.shape[:2]) // 2) or 1
        sample = np.nan_to_num(image[::stride, ::stride], posinf=0, neginf=0)
        return cls(to_bytes(normalised_grey(sample)), stride)

    def outlined(self, contours: Iterable[Array], closed: bool = True) -> Array:
        """A uint8 RGB picture with (n, 2) contours on it, which are (x, y) in the whole image's pixels."""
        size = np.array(self.pixels.shape[::-1])
        width, height = np.maximum(size * _SIDE // size.max(), 1).tolist()
        enlarged = Image.fromarray(self.pixels).resize((width, height), Image.Resampling.BILINEAR)
        paths = (np.vstack([points, points[:1]]) if closed else points for points in contours)
        placed = ((path / self.stride + 0.5) * (width, height) / size - 0.5 for path in paths)
        return draw_lines(np.asarray(enlarged), placed, _COLOUR, 1.5)
