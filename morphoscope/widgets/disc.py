"""A direction as a point of a disc: the hemisphere in front of the subject, seen from the camera."""

import numpy as np

from engine.arrays import Array
from morphoscope.stage.request import Gesture


def disc_point(gesture: Gesture, image_shape: tuple[int, ...]) -> Array:
    """Where a gesture falls if the picture is the disc, y up."""
    point = np.array([2 * (gesture.x + 0.5) / image_shape[1] - 1, 1 - 2 * (gesture.y + 0.5) / image_shape[0]])
    return point / max(1.0, float(np.hypot(*point)))


def disc_direction(point: Array) -> Array:
    return np.array([*point, np.sqrt(max(0.0, 1 - float(point @ point)))])


def disc_angles(point: Array) -> tuple[float, float]:
    """Azimuth and elevation, in degrees."""
    x, y, z = disc_direction(point)
    return float(np.degrees(np.arctan2(x, z))), float(np.degrees(np.arcsin(np.clip(y, -1, 1))))


def describe_direction(point: Array) -> str:
    across, up = disc_angles(point)
    return (
        f"{abs(across):.0f}° {'left' if across < 0 else 'right'}, {abs(up):.0f}° {'down' if up < 0 else 'up'}"
    )
