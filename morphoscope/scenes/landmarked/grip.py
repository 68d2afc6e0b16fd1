"""Dragging one of some points."""

import numpy as np

from engine.arrays import Array
from morphoscope.stage.request import Gesture

_REACH = 24  # screen pixels


class Grip:
    """A press out of reach takes hold of nothing, and a click moves nothing."""

    def __init__(self) -> None:
        self.index: int | None = None  # of the point that was last pressed
        self._pressed = self._from = np.zeros(2)
        self._has_moved = False

    def follow(self, gesture: Gesture, points: Array, reach: float = _REACH) -> Array | None:
        """Where the point at `index` now is, once it has moved."""
        pointer = np.array([gesture.x, gesture.y])
        if gesture.phase == "down":
            distances = np.hypot(*(points - pointer).T)
            self.index, self._pressed, self._has_moved = None, pointer, False
            if (distances < reach * gesture.pixel).any():
                self.index = int(distances.argmin())
                self._from = points[self.index]
        if self.index is None or self.index >= len(points):
            return None
        self._has_moved |= bool((pointer != self._pressed).any())
        return self._from + (pointer - self._pressed) if self._has_moved else None


def on_image(point: Array, shape: tuple[int, ...]) -> Array:
    return np.clip(point, 0, (shape[1] - 1, shape[0] - 1))
