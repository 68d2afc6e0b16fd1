"""Where a picture looks like vessels: ridge evidence that depends on neither its size nor its colours."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from engine.arrays import Array
from engine.filters import gaussian, normalised_grey
from engine.jit import kernel
from engine.parallel import parallel_map
from engine.pixels import is_colour

# The picture is resized until its field of view is this wide; all lengths below are in those pixels.
_DIAMETER = 800
_SCALES = (1.5, 2.2, 3.2, 4.5)
_RIM = 5


@dataclass(frozen=True, eq=False)
class VesselMap:
    evidence: Array  # float32, at the working size: 1 at a vessel's wall, more within it
    field_of_view: Array  # (h, w) bool, at the image's own size
    bright: bool  # whether the vessels are brighter than their surroundings


def vessel_map(image: Array, *, bright: bool | None = None) -> VesselMap:
    """Ridge evidence for an (h, w) or (h, w, 3) image. `bright` is found from the image unless given."""
    image = np.asarray(image)
    view = field_of_view(image)
    extent = max(np.count_nonzero(view.any(axis=axis)) for axis in (0, 1))
    height, width = (max(round(size * _DIAMETER / extent), 2) for size in view.shape)
    inside = _resized(view, width, height) > 0.5
    inside = ndimage.minimum_filter(inside, 2 * _RIM + 1)
    channel = _resized(normalised_grey(image[..., 1] if is_colour(image) else image), width, height)
    contrast = _contrast(channel, inside)
    if not bright:
        contrast = -contrast
    ridges = np.max(
        list(parallel_map(lambda scale: _ridges(gaussian(contrast, scale), scale), _SCALES)), axis=0
    )
    return VesselMap(ridges * inside / (np.quantile(ridges[inside], 0.89) or 1), view, bool(bright))


def field_of_view(image: Array) -> Array:
    """(h, w) bool: all but the dark surround."""
    grey = normalised_grey(image)
    return np.asarray(ndimage.binary_fill_holes(grey > 0.04))


def _resized(image: Array, width: int, height: int) -> Array:
    return np.asarray(
        Image.fromarray(image.astype(np.float32)).resize((width, height), Image.Resampling.BICUBIC)
    )


def _contrast(channel: Array, inside: Array) -> Array:
    weight = inside.astype(np.float32)
    background = gaussian(channel * weight, 20) / (gaussian(weight, 20) + 1e-6)
    return np.asarray((channel - background) / (background + 0.05) * weight)


@kernel
def _ridges(smooth: Array, scale: float) -> Array:
    result = np.zeros_like(smooth)
    for y in range(1, smooth.shape[0] - 1):
        above, row, below = smooth[y - 1], smooth[y], smooth[y + 1]
        for x in range(1, len(row) - 1):
            xx, yy = row[x - 1] + row[x + 1] - 2 * row[x], above[x] + below[x] - 2 * row[x]
            xy = (below[x + 1] + above[x - 1] - below[x - 1] - above[x + 1]) / 4
            result[y, x] = scale**2 * (np.sqrt((xx - yy) ** 2 / 4 + xy * xy) - (xx + yy) / 2)
    return result
