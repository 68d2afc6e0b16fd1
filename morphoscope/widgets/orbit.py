"""A camera that the visitor turns by dragging a picture, held as two angles and a zoom."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings

DEGREES_A_PIXEL = 0.4  # of the screen
ZOOMS = (0.5, 4.0)


def dragged_angles(angles: ArrayLike, last: tuple[float, float], gesture: Gesture) -> tuple[float, float]:
    """A camera's azimuth and elevation once the pointer has gone from `last` to the gesture."""
    across, down = np.subtract((gesture.x, gesture.y), last) * DEGREES_A_PIXEL / gesture.pixel
    azimuth, elevation = np.add(angles, (-across, down))
    return (azimuth + 180) % 360 - 180, np.clip(elevation, -85, 85)


@dataclass
class Orbit:
    settings: Settings
    prefix: str = ""
    _last: tuple[float, float] = (0.0, 0.0)

    def angles(self, default: tuple[float, float] = (0, 0)) -> tuple[float, float]:
        """The camera's azimuth and elevation, in degrees."""
        azimuth, elevation = self.settings.numbers(f"{self.prefix}orbit", default, -180, 180)
        return azimuth, min(max(elevation, -85), 85)

    @property
    def zoom_key(self) -> str:
        return f"{self.prefix}zoom"

    @property
    def zoom(self) -> float:
        return self.settings.number(self.zoom_key, 1, *ZOOMS)

    def turn_to(self, angles: tuple[float, float]) -> None:
        self.settings[f"{self.prefix}orbit"] = np.round(angles, 1)

    def turn(self, gesture: Gesture) -> None:
        if gesture.phase != "down":
            self.turn_to(dragged_angles(self.angles(), self._last, gesture))
        self._last = (gesture.x, gesture.y)

    def reset(self) -> None:
        self.settings.forget(f"{self.prefix}orbit", self.zoom_key)
