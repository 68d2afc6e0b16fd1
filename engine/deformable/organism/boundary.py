"""The last behaviours: keep out of the fornix, let the skin settle, and measure across it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from engine.arrays import Array
from engine.deformable.contours import resample
from engine.deformable.organism.body import ISTHMUS, RIBS_PER_NODE, TO_RIBS, upwards
from engine.deformable.organism.senses import sample
from engine.geometry.procrustes import as_complex, as_pairs

_EDGE_REACH = 0.6  # mm
_FORNIX_REACH = 5.5  # mm
_SKIN_SMOOTHING = 1.5  # outline points


def avoid_fornix(white: Array, nodes: Array, radii: Array) -> tuple[Array, Array, Array]:
    """Where white matter goes on below, keep the upper edge and be no thicker than the trunk in front.

    Returns the nodes, the radii and the places where the fornix was felt.
    """
    first, end = ISTHMUS
    axis = TO_RIBS @ nodes
    below = axis - upwards(axis) * (TO_RIBS @ radii + 1.5)
    below = below[(first - 1) * RIBS_PER_NODE : end * RIBS_PER_NODE - 1]
    fornix = below[sample(white, below) > 0.5]
    excess = np.zeros(len(nodes))
    excess[first:end] = np.maximum(radii[first:end] - radii[first - 2 : first].mean(), 0)
    excess *= _beside(nodes, fornix, 2 * _FORNIX_REACH)
    return nodes + upwards(nodes) * excess, radii - excess, fornix


def _beside(places: Array, fornix: Array, reach: float) -> Array:
    return np.asarray((np.abs(places[:, None] - fornix) < reach).any(axis=1))


def settle(white: Array, outline: Array, fornix: Array, reach: float) -> tuple[Array, Array]:
    """Move each point to the edge within `reach` mm; those that feel none follow their neighbours.

    The underside ignores edges beside the `fornix`. Returns the outline and which points felt an edge.
    """
    outwards = -1j * (np.roll(outline, -2) - np.roll(outline, 2))
    outwards /= np.abs(outwards) + 1e-9
    offsets = np.linspace(-reach, reach, 25)[:, None]
    inside, outside = (
        sample(white, outline + outwards * (offsets + side)) for side in (-_EDGE_REACH, _EDGE_REACH)
    )
    edges = gaussian_filter1d(inside - outside, 1.0, axis=1, mode="wrap") * (1 - 0.4 * (offsets / reach) ** 2)
    strength = np.maximum(edges.max(axis=0), 0)
    strength[_beside(outline, fornix, _FORNIX_REACH) & (outwards.imag > 0)] = 0
    pull, weight = (
        gaussian_filter1d(values * strength**2, _SKIN_SMOOTHING, mode="wrap")
        for values in (offsets[edges.argmax(axis=0), 0], 1.0)
    )
    moved = gaussian_filter1d(as_pairs(outline + outwards * pull / (weight + 0.02)), 0.8, axis=0, mode="wrap")
    return as_complex(resample(moved, len(outline))), strength > 0.25


def measure_across(axis: Array, outline: Array) -> tuple[Array, Array]:
    """The axis centred between the two sides of the outline, and the diameter of the disc that fits there."""
    up = upwards(axis)
    tried = axis + up * np.linspace(-1.5, 1.5, 13)[:, None]
    shift = (np.abs(tried[..., None] - outline).min(axis=-1).argmax(axis=0) - 6) / 4
    shift *= np.abs(axis[:, None] - outline).min(axis=1) > 1.5  # a thin tip must not jump outside
    centred = as_complex(resample(as_pairs(axis + up * gaussian_filter1d(shift, 2)), len(axis), closed=False))
    return centred, 2 * np.abs(centred[:, None] - outline).min(axis=1)
