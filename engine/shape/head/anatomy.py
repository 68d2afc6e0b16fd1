"""The average head as a solid: a loft of cross-sections, cut by the jaw, with neck, shoulders and nose."""

import numpy as np

from engine.arrays import Array
from engine.shape.head.sculpting import bell, ellipsoid, intersection, mix, profile, ramp, union

CROWN = 11.0
_DOME_BASE = 3.0  # above this height the cross-sections shrink to the crown

# By height: how far the section reaches to the front, side and back, and the exponent of its front half.
_FRONT = profile(
    {
        -13: 8.6,
        -10: 9.05,
        -8.3: 9.1,
        -6.6: 9.45,
        -4.5: 9.3,
        -2: 8.95,
        0: 8.9,
        2: 9.2,
        4: 9.25,
        7: 9.4,
        11: 9.3,
    }
)
_SIDE = profile({-13: 4.3, -10: 5.15, -8: 5.75, -5: 6.5, -2: 7.0, 0: 7.1, 3: 7.3, 6: 7.5, 11: 7.5})
_BACK = profile({-13: 3.0, -7: 4.6, -4: 6.8, -1: 8.6, 3: 9.5, 11: 9.8})
_SQUARENESS = profile({-13: 1.7, -9.5: 1.8, -6.6: 2.0, -3: 2.42, 0: 2.5, 3: 2.55, 7: 2.35, 11: 2.1})
_JAW_LINE = profile({-6: -1.5, -2: -3.6, 0: -6.6, 1.6: -8.5, 4: -9.9, 7: -11.1, 10: -11.5})  # y by z

_NOSE_RIDGE = profile({-4.6: 10.6, -3.3: 10.95, -2: 10.4, -0.6: 9.55, 0.5: 9.0, 1.6: 8.85, 3: 8.2})  # z by y
_NOSE_FLANK = profile({-4.6: 0.9, -3: 0.85, -1.5: 0.95, 0: 1.15, 3: 0.7})  # how fast it falls away, by y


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
    cheekbone = 0.30 * bell(x, 4.7, 1.7) * bell(y, -2.5 + 0.2 * (x - 4.5), 1.5)
    cheek = 0.26 * bell(x, 3.2, 1.3) * bell(y, -3.9, 1.6) - 0.14 * bell(x, 5.2, 1.2) * bell(y, -5.6, 1.6)
    brow = 0.20 * bell(x, 3.2, 2.2) * bell(y, 1.9, 0.9) - 0.14 * bell(x, 6.3, 1.0) * bell(y, 2, 2)
    socket = 0.62 * bell(x, 2.7, 1.7) * bell(y, 0.0, 1.2)
    chin = 0.62 * bell(x, 0, 2.1) * bell(y, -10.0, 1.25) - 0.12 * bell(x, 0, 1.6) * bell(y, -8.25, 0.5)
    head = skull(x, y, z) - (cheekbone + cheek + brow + chin - socket) * ramp(z, 0, 4)
    head = intersection(head, 0.85 * (_JAW_LINE(z) - y), 1.9)
    neck = np.hypot(x, 0.97 * (z + 0.1 - 0.12 * (y + 10))) - 4.85 + 0.1 * np.maximum(y + 4, 0) ** 2
    shoulders = ellipsoid(x, y, z, (0, -25.5, -2), (19, 11, 9.5))
    return union(head, union(neck, shoulders, 4.0), 1.1)


def bust_with_nose(x: Array, y: Array, z: Array) -> Array:
    x = np.abs(x)
    flank = _NOSE_FLANK(y)
    ridge = (z - _NOSE_RIDGE(y) + 2.3 * flank * (np.hypot(x, 0.7) - 0.7)) / np.hypot(
        1, 1.8 * flank * ramp(x, -0.3, 1)
    )
    ridge = intersection(ridge, 0.9 * (-4.3 + 0.35 * (z - 9.6) + 0.35 * x - y), 0.7)
    nose = union(ridge, ellipsoid(x, y, z, (0, -3.3, 10.4), (0.92, 0.82, 0.85)), 0.5)
    nose = union(nose, ellipsoid(x, y, z, (0, -4.0, 9.9), (0.33, 0.42, 0.9)), 0.4)
    face = union(bust(x, y, z), nose, mix(0.45, 1.1, ramp(y, -4, -2)))
    wing = ellipsoid(x, y, z + 0.45 * (x - 1.1), (1.08, -3.72, 9.4), (0.66, 0.64, 0.9))
    face = union(face, wing, mix(0.2, 0.55, ramp(z, 9.1, 10.0)))
    return intersection(face, -nostril(x, y, z), 0.25)


def nostril(x: Array, y: Array, z: Array) -> Array:
    return ellipsoid(np.abs(x) + 0.4 * (z - 9.85), y, z, (0.76, -4.3, 9.85), (0.36, 0.3, 0.48))
