"""The primal sketch of a picture: where its edges and ridges are, whatever its colours."""

import numpy as np

from engine.alignment.flow_fields import gradients
from engine.arrays import Array
from engine.image.filters import gaussian
from engine.image.pyramids import subsampled
from engine.image.ridges import ridge_strength
from engine.pixels import to_float, to_grey

CELL = 2  # pixels of a picture to one of its maps
ORIENTATIONS = 4  # the edge channels, whose normals lie at `NORMALS`; the ridges come after them
NORMALS = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
_EDGE_SCALE = 1.0
_RIDGE_SCALE = 2.0
_RIDGE_WEIGHT = 0.7
_SURROUND = 6.0  # pixels over which contrast is evened out
_FAINT = 1e-4  # a slope below this is rounding


def sketch(picture: Array) -> Array:
    """(h / CELL, w / CELL, ORIENTATIONS + 1) float32: edge strength by orientation, then ridge strength."""
    planes = np.moveaxis(np.atleast_3d(to_float(picture)), -1, 0)
    slopes = np.array([gradients(gaussian(plane, _EDGE_SCALE)) for plane in planes])
    # Squaring x + iy doubles its angle, so a step from dark to light agrees with one from light to dark.
    doubled = ((slopes[:, 0] + 1j * slopes[:, 1]) ** 2).mean(axis=0)
    strength = np.sqrt(np.abs(doubled))
    edges, angle = _evened(strength, strength), np.angle(doubled)
    channels = [edges * np.maximum(np.cos(angle - np.float32(2 * normal)), 0) for normal in NORMALS]
    grey = to_grey(picture)
    ridges = np.maximum(*(ridge_strength(side, _RIDGE_SCALE, 2 * _RIDGE_SCALE) for side in (grey, -grey)))
    # A step excites the ridge filter on both its flanks, where a true ridge has no slope.
    slope = np.hypot(*gradients(gaussian(grey, _RIDGE_SCALE))) * _RIDGE_SCALE
    channels.append(_RIDGE_WEIGHT * _evened(np.maximum(ridges - 1.5 * slope, 0), ridges / 3))
    return np.dstack([subsampled(channel, CELL / 2, CELL) for channel in channels])


def band(maps: Array, blur: float) -> Array:
    """Maps blurred by `blur` cells, less their surround: even texture then counts for as little as a blank."""
    channels = np.moveaxis(maps, -1, 0)
    return np.dstack([gaussian(channel, blur) - gaussian(channel, 3 * blur + 2) for channel in channels])


def _evened(strength: Array, among: Array) -> Array:
    """From 0 to 1, so that a faint outline on a plain ground counts as much as a bold one."""
    usual = gaussian(among, _SURROUND) + among.mean() + _FAINT
    return np.asarray(strength**2 / (strength**2 + usual**2), np.float32)
