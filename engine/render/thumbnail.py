"""A small copy of the part of an image where something was found, on which to draw it later."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.image.framing import window_round
from engine.render.overlay import draw_lines

FOUND, GIVEN = "#30c4c8", "#f08c38"
_SIDE = 320  # pixels at most, and after enlarging at least half as many


@dataclass(frozen=True, eq=False)
class Thumbnail:
    pixels: Array  # grey or RGB, in the image's own dtype and scale
    corner: tuple[float, float]  # the image's (x, y) of its first pixel
    step: float  # the image's pixels from one of its own to the next

    @classmethod
    def around(cls, image: Array, points: Array) -> "Thumbnail":
        """It only picks pixels, so a search that is never shown pays next to nothing."""
        left, top, right, bottom = window_round(points.reshape(-1, 2), image.shape)
        step = -(-max(right - left, bottom - top) // _SIDE)
        return cls(image[top:bottom:step, left:right:step].copy(), (left, top), step)

    @classmethod
    def blank(cls, points: Array) -> "Thumbnail":
        """Nothing but room for these (n, 2) points, in any unit."""
        low, high = points.min(0), points.max(0)
        step = 1.1 * float((high - low).max() or 1) / _SIDE
        left, top = (low + high - step * _SIDE) / 2
        return cls(np.zeros((_SIDE, _SIDE), np.uint8), (left, top), step)

    def drawn(self, found: Iterable[Array], given: Iterable[Array] = (), dots: Iterable[Array] = ()) -> Array:
        """uint8 RGB with two sets of (n, 2) polylines, and (x, y) dots, all in the image's pixels."""
        values = np.nan_to_num(self.pixels.astype(np.float32), posinf=0, neginf=0)
        zoom = _SIDE // max(values.shape[:2])
        picture = ((values - values.min()) / (np.ptp(values) or 1)).repeat(zoom, 0).repeat(zoom, 1)
        marks = (given, GIVEN, 1.5), (found, FOUND, 1.5), ((np.array([dot, dot]) for dot in dots), FOUND, 5)
        for paths, colour, width in marks:
            placed = [((path - self.corner) / self.step + 0.5) * zoom - 0.5 for path in paths]
            picture = draw_lines(picture, placed, colour, width)
        return picture
