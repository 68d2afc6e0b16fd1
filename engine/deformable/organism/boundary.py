"""The last behaviours: keep out of the fornix, let the skin settle, and measure across it.

With W the likeness to white matter, a point p of the skin with outward normal n feels, at each offset t,

    edge(t) = [W(p + (t - e) n) - W(p + (t + e) n)] (1 - penalty (t / reach)^2),

smoothed along the skin. Its best edge has the offset t* and the strength s. With G a Gaussian along the skin,

    p <- p + n G(s^2 t*) / (G(s^2) + inertia),

so a point on a clear edge goes to it, and one that feels none follows its neighbours. Lengths are in mm.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from engine.arrays import Array
from engine.deformable.contours import resample
from engine.deformable.organism.body import ISTHMUS, RIBS_PER_NODE, TO_RIBS, upwards
from engine.deformable.organism.senses import sample
from engine.geometry.procrustes import as_complex, as_pairs

_EDGE_REACH = 0.6  # e
_FAR_PENALTY = 0.4
_INERTIA = 0.02  # the s^2 at which a point goes half of the way
_CLEAR_EDGE = 0.25  # the s from which an edge counts as felt
_OFFSETS = 25
# Widths of Gaussians, in points of the outline or of the axis.
_EDGE_SMOOTHING, _PULL_SMOOTHING, _SKIN_SMOOTHING, _AXIS_SMOOTHING = 1.0, 1.5, 0.8, 2.0
_FORNIX_DEPTH = 1.5  # below the underside, where it is felt for
_FORNIX_REACH = 5.5  # around a place where it was felt, within which edges may be its own
_AXIS_SHIFTS = np.linspace(-1.5, 1.5, 13)


def avoid_fornix(white: Array, nodes: Array, radii: Array) -> tuple[Array, Array, Array]:
    """Where white matter goes on below, keep the upper edge and be no thicker than the trunk in front.

    Returns the nodes, the radii and the places where the fornix was felt.
    """
    first, end = ISTHMUS
    axis = TO_RIBS @ nodes
    below = axis - upwards(axis) * (TO_RIBS @ radii + _FORNIX_DEPTH)
    below = below[(first - 1) * RIBS_PER_NODE : end * RIBS_PER_NODE - 1]
    fornix = below[sample(white, below) > 0.5]
    excess = np.zeros(len(nodes))
    excess[first:end] = np.maximum(radii[first:end] - radii[first - 2 : first].mean(), 0)
    excess *= _beside(nodes, fornix, 2 * _FORNIX_REACH)
    return nodes + upwards(nodes) * excess, radii - excess, fornix


def _beside(places: Array, fornix: Array, reach: float) -> Array:
    return np.asarray((np.abs(places[:, None] - fornix) < reach).any(axis=1))


def settle(white: Array, outline: Array, fornix: Array, reach: float) -> tuple[Array, Array]:
    """Move each point to the edge within `reach` mm, by the equations above.

    The underside ignores edges beside the `fornix`. Returns the outline and which points felt an edge.
    """
    outwards = -1j * (np.roll(outline, -2) - np.roll(outline, 2))
    outwards /= np.abs(outwards) + 1e-9
    offsets = np.linspace(-reach, reach, _OFFSETS)[:, None]
    inside, outside = (
        sample(white, outline + outwards * (offsets + side)) for side in (-_EDGE_REACH, _EDGE_REACH)
    )
    edges = _along_skin((inside - outside).T, _EDGE_SMOOTHING).T * (1 - _FAR_PENALTY * (offsets / reach) ** 2)
    strength = np.maximum(edges.max(axis=0), 0)
    strength[_beside(outline, fornix, _FORNIX_REACH) & (outwards.imag > 0)] = 0
    best, weight = offsets[edges.argmax(axis=0), 0], strength**2
    pull = _along_skin(weight * best, _PULL_SMOOTHING) / (_along_skin(weight, _PULL_SMOOTHING) + _INERTIA)
    moved = _along_skin(as_pairs(outline + outwards * pull), _SKIN_SMOOTHING)
    return as_complex(resample(moved, len(outline))), strength > _CLEAR_EDGE


def _along_skin(values: Array, width: float) -> Array:
    return np.asarray(gaussian_filter1d(values, width, axis=0, mode="wrap"))


def measure_across(axis: Array, outline: Array) -> tuple[Array, Array]:
    """The axis centred between the two sides of the outline, and the diameter of the disc that fits there.

    Each point a moves along its normal n by the t that maximises the distance from a + t n to the outline.
    """
    up = upwards(axis)
    shift = _AXIS_SHIFTS[_clearance(axis + up * _AXIS_SHIFTS[:, None], outline).argmax(axis=0)]
    shift *= _clearance(axis, outline) > _AXIS_SHIFTS[-1]  # a thin tip must not jump outside
    moved = axis + up * gaussian_filter1d(shift, _AXIS_SMOOTHING)
    centred = as_complex(resample(as_pairs(moved), len(axis), closed=False))
    return centred, 2 * _clearance(centred, outline)


def _clearance(places: Array, outline: Array) -> Array:
    return np.asarray(np.abs(places[..., None] - outline).min(axis=-1))
