"""The body: a medial axis of discs, seen facing left.

Places are complex numbers x + iy with y downwards, in the millimetres of a head of ordinary size.
A body is its `nodes` (12,) complex and their `radii` (12,); cubic splines fill in between.
"""

import numpy as np
from scipy.interpolate import CubicSpline

from engine.arrays import Array
from engine.deformable.contours import contours_of, resample, signed_area
from engine.geometry.procrustes import as_complex

REST_NODES = np.array([-21, -25.5, -29.5, -25, -17, -8, 1, 10, 17, 23.5, 28, 29.5]) + 1j * np.array(
    [20, 19.8, 16, 9.5, 4.5, 1.2, 0, 1.2, 3.5, 6.5, 11, 15.5]
)
REST_RADII = np.array([1.0, 2.7, 4.9, 4.0, 3.1, 3.0, 2.9, 2.5, 2.4, 3.9, 5.2, 4.7])
ROSTRUM, GENU, TRUNK, ISTHMUS, SPLENIUM, WHOLE = (0, 3), (0, 5), (3, 10), (6, 9), (8, 12), (0, 12)

RIBS_PER_NODE = 3
_KNOTS = np.arange(len(REST_NODES))
_BASIS = CubicSpline(_KNOTS, np.eye(len(_KNOTS)), bc_type="natural")
TO_RIBS = np.ascontiguousarray(_BASIS(np.linspace(0, _KNOTS[-1], _KNOTS[-1] * RIBS_PER_NODE + 1)))
TO_AXIS = _BASIS(np.linspace(0, _KNOTS[-1], 80))
OUTLINE_POINTS = 200


def upwards(axis: Array) -> Array:
    """Unit normals of an axis that runs from rostrum to splenium, towards the outside of the arch."""
    along = np.gradient(axis)
    return np.asarray(-1j * along / np.abs(along))


def skin(nodes: Array, radii: Array) -> Array:
    """(n,) places round the union of the discs, which cannot fold however tightly the genu bends."""
    axis, reach = TO_AXIS @ nodes, np.maximum(TO_AXIS @ radii, 0.8)
    margin = reach.max() + 2
    x = np.arange(axis.real.min() - margin, axis.real.max() + margin)
    y = np.arange(axis.imag.min() - margin, axis.imag.max() + margin)
    depth = (reach - np.abs((x + 1j * y[:, None])[..., None] - axis)).max(axis=-1)
    return as_complex(resample(max(contours_of(depth), key=signed_area), OUTLINE_POINTS)) + x[0] + 1j * y[0]
