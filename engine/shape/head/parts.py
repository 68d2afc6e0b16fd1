"""Small grids set into the skin on the side x > 0: eye, ear, teeth, inside of the mouth, collar."""

import numpy as np

from engine.arrays import Array
from engine.image.ramps import ramp
from engine.shape.head import features
from engine.shape.head.anatomy import bust, neckline
from engine.shape.head.features import IRIS_RADIUS, MOUTH_HEIGHT, PUPIL
from engine.shape.head.sculpting import bell, cast, profile, spaced

TOOTH_GAPS = (0, 0.84, 1.48, 2.02, 2.42, 2.75)  # x


def eye() -> Array:
    """Rings around the pupil, with the cornea bulging over the iris."""
    radius = spaced({0.001: 0.06, 0.2: 0.03, 0.66: 0.035, 0.8: 0.12, 1.7: 0.15})
    angle = np.linspace(0, 2 * np.pi, 49)[:, None]
    x = PUPIL[0] + radius * np.cos(angle)
    y = PUPIL[1] + np.minimum(radius, 0.8 + 0.3 * (radius - 0.8)) * np.sin(angle)
    cornea = 0.07 * (np.maximum(1 - (radius / (1.1 * IRIS_RADIUS)) ** 2, 0) - 1)
    return np.stack([x, y, features.eye_surface(x, y) + cornea], -1)


def lashes() -> Array:
    """A narrow fringe that stands out from the upper lid and sweeps to the side."""
    x = np.linspace(features.EYE_CORNERS[0] + 0.2, features.EYE_CORNERS[1], 60)
    y = features.upper_lid(x)
    length = ramp(x, 1.6, 3.8) * ramp(x, 4.8, 4.4) * (1 - 0.1 * (np.arange(len(x)) % 2))
    out = np.array([[0], [0.6], [1.0]]) * length
    z = features.eye_surface(x, y) + 0.1 + 0.3 * out
    return np.stack([x + 0.14 * (x - 3) * out, y + 0.15 * out**2, z], -1)


def ear() -> Array:
    """Rings around the concha: its bowl, the antihelix, the rolled helix, and the back."""
    turn = np.linspace(0, 360, 57)[:, None]  # from the front, over the top
    outline = {0: 0.85, 40: 1.3, 75: 2.75, 105: 3.3, 140: 2.75, 180: 2.1, 225: 2.0, 268: 2.55, 300: 1.9}
    reach = profile(outline | {330: 1.1, 360: 0.85})(turn)
    ring = np.arange(26) / 25
    radius = profile({0: 0.001, 0.25: 0.42, 0.5: 0.75, 0.62: 0.82, 0.76: 1.0, 0.86: 0.92, 1: 0.45})(ring)
    relief = profile(
        {0: -0.5, 0.15: -0.42, 0.33: 0.12, 0.5: -0.1, 0.62: 0.2, 0.72: 0.2, 0.86: -0.3, 1: -1.9}
    )(ring)
    lobe = bell(turn, 272, 38) * bell(ring, 0.52, 0.2)
    front = ramp(np.abs(turn - 180), 115, 165)
    tragus = 0.3 * bell(np.abs(turn - 180), 180, 22) * bell(ring, 0.4, 0.2)
    back, up = -reach * radius * np.cos(np.radians(turn)), reach * radius * np.sin(np.radians(turn))
    out = relief * (1 - 0.3 * front) + 0.22 * lobe + tragus - 0.45 * front * ramp(ring, 0.4, 0.75)
    return np.stack([7.25 + out + 0.36 * back + 0.14 * up, -1.9 + 0.92 * up, 0.5 - 0.85 * back], -1)[::-1]


def teeth(upper: bool) -> Array:
    """One row, on the dental arch, with a rounded edge to each tooth."""
    tooth = np.linspace(0, len(TOOTH_GAPS) - 1, 41)
    x = np.interp(tooth, range(len(TOOTH_GAPS)), TOOTH_GAPS) * (1 if upper else 0.85)
    notch = np.abs(np.cos(np.pi * tooth)) ** 8
    edge = MOUTH_HEIGHT - 0.32 + 0.045 * x**2 + 0.05 * notch if upper else MOUTH_HEIGHT - 0.3 - 0.03 * notch
    height = np.linspace(0, 1, 5)[:, None]
    y = edge + (1.3 * height if upper else height - 1)
    z = (9.1 if upper else 8.75) - 0.25 * x**2 - 0.03 * notch - 0.2 * (height - 0.5) ** 2
    return np.stack(np.broadcast_arrays(x, y, z), -1)


def collar() -> Array:
    """The rolled neckline of the shirt."""
    around, turn = np.linspace(0, np.pi, 33), np.linspace(-np.pi, np.pi, 11)[:, None]
    rays = np.stack([np.sin(around), neckline(np.cos(around)) - neckline(np.zeros(1)), np.cos(around)], -1)
    seam = cast(bust, np.array([0, neckline(np.zeros(1))[0], 0]), rays, 12)
    points = seam + 0.25 * np.cos(turn)[..., None] * rays + np.sin(turn)[..., None] * np.array([0, 0.45, 0])
    points[:, [0, -1], 0] = 0
    return points


def mouth_cavity() -> Array:
    x, y = np.meshgrid(np.linspace(0, 3.4, 8), MOUTH_HEIGHT + np.linspace(-1.8, 1.6, 9))
    return np.stack([x, y, 7.9 - 0.22 * x**2], -1)
