"""Which part of a picture is in sight, and in how many pixels: the visitor's zoom, and the size of their panel."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple

import numpy as np

from engine.image.crop import Crop
from morphoscope.stage.settings import Settings

PREFIX = "look."
_FARTHEST, _NEAREST = 0.4, 512  # zooms; only a view that fills its panel goes under 1
_LEAST_NEAREST, _FEWEST_ACROSS = (
    16,
    24,
)  # any picture zooms so far, and a large one until so few pixels are left
_UNMEASURED = 1024  # the longest side of a panel that the browser has not told of


class Look(NamedTuple):
    """The point in the panel's middle, in shares of the picture, and the magnification."""

    x: float = 0.5
    y: float = 0.5
    zoom: float = 1.0


@dataclass(frozen=True)
class Screen:
    sizes: Mapping[str, tuple[int, int]] = field(default_factory=dict)  # by panel, in device pixels
    moving_pixels: float = math.inf  # of a rendering in motion


@dataclass(frozen=True)
class Sight:
    setting: str  # panels with the same one move together
    look: Look
    zooms: tuple[float, float]  # the least and the most
    home: Crop  # all that there is to see
    crop: Crop  # what is seen
    fills: bool  # the panel has a shape of its own, and shows more than `home` along one side

    @classmethod
    def of(
        cls, settings: Settings, name: str, home: Crop, size: tuple[int, int] | None, *, fills: bool = False
    ) -> "Sight":
        """`home.size` has the shape in which the picture is shown, and `size` is the panel's."""
        nearest = min(max(max(home.size) / _FEWEST_ACROSS, _LEAST_NEAREST), _NEAREST)
        zooms = _FARTHEST if fills else 1, nearest
        size = size or home.resized(min(_UNMEASURED / max(home.size), 1)).size
        x, y, zoom = _read(settings, PREFIX + name)
        zoom = min(max(zoom, zooms[0]), zooms[1])
        spare = 0 if fills else 0.5 / zoom
        look = Look(min(max(x, spare), 1 - spare), min(max(y, spare), 1 - spare), zoom)
        room = np.divide(size, home.size)[::-1]
        reach = (room / room.min() if fills else 1) / (2 * zoom)
        corners = home.corner + home.extent * np.array(
            [np.subtract(look[:2], reach), np.add(look[:2], reach)]
        )
        left, top, right, bottom = corners.ravel().tolist()
        return cls(PREFIX + name, look, zooms, home, Crop(left, top, right, bottom, size), fills)

    def alone(self) -> "Sight":
        """As if the part that is seen were all there is."""
        return replace(self, look=Look(), zooms=(1, _LEAST_NEAREST), home=self.crop)


def _read(settings: Settings, key: str) -> Look:
    """A link says nothing of a picture that is seen whole."""
    if not settings.texts(key):
        return Look()
    if (look := Look(*settings.numbers(key, Look(), 0, _NEAREST))) == Look():
        settings.forget(key)
    return look


class Pace:
    """Finds how many pixels a rendering can have while it moves."""

    _SECONDS = (0.007, 0.013)  # to draw; encoding and the browser take the rest of a fiftieth
    _PIXELS = (384**2, 2048**2)
    _HURRIED = 256**2  # on a crowded server
    _FRAMES = 5

    def __init__(self) -> None:
        self.pixels = 512.0**2
        self._seconds: list[float] = []

    def allowed(self, hurried: bool) -> float:
        return self._HURRIED if hurried else self.pixels

    def note(self, seconds: float, pixels: int) -> None:
        """It changes seldom, since scenes keep what they have worked out for one size."""
        self._seconds.append(seconds)
        if len(self._seconds) == self._FRAMES:
            usual, self._seconds = median(self._seconds), []
            if not self._SECONDS[0] < usual < self._SECONDS[1]:
                factor = np.clip(np.mean(self._SECONDS) / usual, 0.5, 1.6)
                self.pixels = float(np.clip(pixels * factor, *self._PIXELS))
