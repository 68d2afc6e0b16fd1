"""The images that a template feels, made from an upright patch in which the eyes are 100 pixels apart."""

import numpy as np
from scipy.ndimage import grey_closing, grey_opening

from engine.arrays import Array
from engine.image.filters import gaussian
from engine.image.sampling import bilinear
from engine.jit import inline
from engine.pixels import is_colour, to_grey

EYE_DISTANCE = 100
FIELDS = ("valley", "peak", "edge", "intensity")
VALLEY, PEAK, EDGE, INTENSITY = range(4)


def make_fields(grey: Array, intensity: Array, size: tuple[int, int], reach: float) -> Array:
    """(4, h, w) float32 in [0, 1], in the order of `FIELDS`.

    Valleys and peaks are what a morphological closing or opening of (h, w) `size` removes from `grey`, blurred
    by `reach` so that they attract from afar. Edges are those of `intensity`.
    """
    grey, intensity = gaussian(grey, 1.0), gaussian(intensity, 1.0)
    valley = gaussian(grey_closing(grey, size) - grey, reach)
    peak = gaussian(grey - grey_opening(grey, size), reach)
    edge = gaussian(np.hypot(*np.gradient(intensity)), 1.0)
    return np.stack([_stretched(field) for field in (valley, peak, edge, intensity)])


def brightness_less_redness(patch: Array, redness: float) -> Array:
    """Log luminance, darkened by `redness` where red exceeds green: whites are paler than skin, lips redder."""
    floor = 0.15 * patch.mean() + 1e-6
    brightness = np.log(np.maximum(to_grey(patch), 0) + floor)
    if not is_colour(patch):
        return brightness
    red, green = np.log(np.maximum(patch[..., :2], 0) + floor).transpose(2, 0, 1)
    return brightness - redness * (red - green)


def _stretched(field: Array) -> Array:
    return ((field - field.min()) / max(np.ptp(field), 1e-4)).astype(np.float32)


@inline
def sample(field: Array, frame: tuple[float, float, float, float], along: float, down: float) -> float:
    """The field at a point of a template whose `frame` is its x, y, cosine and sine."""
    x, y, cosine, sine = frame
    return bilinear(field, x + along * cosine - down * sine, y + along * sine + down * cosine)
