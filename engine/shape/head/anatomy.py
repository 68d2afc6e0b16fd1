"""The average head as a solid: a loft of cross-sections, cut by the jaw, with neck, shoulders and nose."""

import numpy as np

from engine.arrays import Array
from engine.image.ramps import ramp
from engine.shape.head.sculpting import bell, ellipsoid, intersection, mix, profile, union

CROWN = 11.0
_DOME_BASE = 3.0  # above this height the cross-sections shrink to the crown

# By height: how far the section reaches to the front, side and back, and the exponent of its front half.
_FRONT = profile(
    {
        -13: 8.3,
        -10: 8.85,
        -8.3: 9.1,
        -6.6: 9.4,
        -4.5: 9.25,
        -2: 8.95,
        0: 8.9,
        2: 9.15,
        4: 9.1,
        7: 8.9,
        11: 8.6,
    }
)
_SIDE = profile({-13: 4.0, -10: 5.1, -8: 5.75, -5: 6.5, -2: 6.95, 0: 7.05, 3: 7.15, 6: 7.3, 11: 7.3})
_BACK = profile({-13: 3.0, -7: 4.6, -4: 6.8, -1: 8.6, 3: 9.5, 11: 9.8})
_SQUARENESS = profile({-13: 1.7, -9.5: 1.85, -6.6: 2.08, -3: 2.4, 0: 2.42, 3: 2.42, 7: 2.25, 11: 2.1})
_JAW_LINE = profile({-6: -1.5, -2: -3.4, 0: -6.0, 1.6: -8.0, 4: -9.6, 7: -10.8, 10: -11.2})  # y by z

_NOSE_RIDGE = profile({-4.6: 10.7, -3.3: 11.05, -2: 10.5, -0.6: 9.65, 0.5: 9.08, 1.6: 8.85, 3: 8.0})  # z by y
_NOSE_FLANK = profile({-4.6: 0.9, -3: 0.85, -1.5: 0.95, 0: 0.95, 3: 0.6})  # how fast it falls away, by y


def skull(x: Array, y: Array, z: Array) -> Array:
    """The head without neck or features."""
    exponent = mix(2.1, _SQUARENESS(y), ramp(z, -2, 2))
    reach = np.where(z > 0, _FRONT(y), _BACK(y))
    section = (np.abs(x / _SIDE(y)) ** exponent + np.abs(z / reach) ** exponent) ** (1 / exponent)
    dome = np.maximum(y - _DOME_BASE + 0.5, 0) / (CROWN - _DOME_BASE + 0.5)
    return ((section**2.3 + dome**2.3) ** (1 / 2.3) - 1) * 7.5


def bust(x: Array, y: Array, z: Array) -> Array:
    """Head, neck and shoulders, with the broad forms of the face."""
    x = np.abs(x)
    cheekbone = 0.27 * bell(x, 4.7, 1.7) * bell(y, -2.5 + 0.2 * (x - 4.5), 1.5)
    cheek = 0.34 * bell(x, 3.4, 1.4) * bell(y, -3.7, 1.9)
    brow = 0.20 * bell(x, 3.2, 2.2) * bell(y, 1.9, 0.9) - 0.14 * bell(x, 6.3, 1.0) * bell(y, 2, 2)
    socket = 0.7 * bell(x, 2.6, 1.7) * bell(y, 0.15, 1.3) + 0.26 * bell(x, 5.1, 1.1) * bell(y, 0.1, 1.15)
    chin = 0.6 * bell(x, 0, 2.1) * bell(y, -9.7, 1.2) - 0.12 * bell(x, 0, 1.6) * bell(y, -8.25, 0.5)
    head = skull(x, y, z) - (cheekbone + cheek + brow + chin - socket) * ramp(z, 0, 4)
    head = intersection(head, 0.85 * (_JAW_LINE(z) - y), 2.3)
    neck = np.hypot(x, 0.97 * (z + 0.1 - 0.12 * (y + 10))) - 4.85 + 0.1 * np.maximum(y + 4, 0) ** 2
    shoulders = ellipsoid(x, y, z, (0, -24.5, -2), (17, 11, 9.5))
    return union(head, union(neck, shoulders, 4.0), 1.1)


def bust_with_nose(x: Array, y: Array, z: Array) -> Array:
    x = np.abs(x)
    flank = _NOSE_FLANK(y)
    ridge = (z - _NOSE_RIDGE(y) + 2.3 * flank * (np.hypot(x, 0.7) - 0.7)) / np.hypot(
        1, 1.8 * flank * ramp(x, -0.3, 1)
    )
    ridge = intersection(ridge, 0.9 * (-4.3 + 0.35 * (z - 9.6) + 0.35 * x - y), 0.7)
    nose = union(ridge, ellipsoid(x, y, z, (0, -3.45, 10.38), (0.92, 0.78, 0.82)), 0.5)
    nose = union(nose, ellipsoid(x, y, z, (0, -4.03, 9.85), (0.38, 0.42, 0.9)), 0.4)
    face = union(bust(x, y, z), nose, mix(0.45, 1.4, ramp(y, -4, -1.5)))
    wing = ellipsoid(x, y, z + 0.45 * (x - 1.1), (1.05, -3.8, 9.35), (0.64, 0.6, 0.95))
    face = union(face, wing, mix(0.2, 0.6, ramp(z + 0.6 * (y + 3.8), 9.1, 10.1)))
    return intersection(face, -nostril(x, y, z), 0.25)


def neckline(z: Array) -> Array:
    """The height at which the shirt begins."""
    return -13.6 - 0.33 * z


def nostril(x: Array, y: Array, z: Array) -> Array:
    return ellipsoid(np.abs(x) + 0.4 * (z - 9.85), y, z, (0.76, -4.36, 9.85), (0.36, 0.3, 0.48))
