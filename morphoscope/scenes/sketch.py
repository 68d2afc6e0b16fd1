"""The path under the visitor's pointer, and what it means once let go: a click or a line."""

import numpy as np

from engine.arrays import Array
from engine.deformable.contours import perimeter, resample
from morphoscope.stage.panels import Lines, Mark
from morphoscope.stage.request import Gesture

_CLICK = 12  # screen pixels of travel that still count as a click
_MOST_POINTS = 5000


def within(gesture: Gesture, shape: tuple[int, ...]) -> Array:
    """The gesture's point, kept on the image."""
    return np.clip((gesture.x, gesture.y), 0, (shape[1] - 1, shape[0] - 1))


class Sketch:
    def __init__(self) -> None:
        self._path: list[Array] = []

    def follow(self, gesture: Gesture, shape: tuple[int, ...]) -> Array | None:
        """Once the pointer is up: one point for a click, or else the path in even steps."""
        if gesture.phase == "down":
            self._path = []
        elif not self._path:
            return None
        self._path[_MOST_POINTS:] = []
        self._path.append(within(gesture, shape))
        if gesture.phase != "up":
            return None
        path, self._path = np.array(self._path), []
        length = perimeter(path, closed=False) / gesture.pixel
        return path[:1] if length < _CLICK else resample(path, int(np.clip(length / 6, 8, 80)), closed=False)

    @property
    def marks(self) -> list[Mark]:
        return [Lines(np.array(self._path), "pale", 2.5)] if self._path else []
