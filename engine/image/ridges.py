"""A bank of elongated ridge filters: the matched filters of Chaudhuri et al. (1989), at any scale."""

import numpy as np

from engine.arrays import Array
from engine.image.filters import gaussian
from engine.jit import inline, kernel

_ORIENTATIONS = 12
_TAPS = 13
# Below the scale-invariant 2, so that a thin vessel is not answered for by a filter wider than itself.
_SCALE_POWER = 1.75


def ridge_strength(image: Array, scale: float, length: float) -> Array:
    """(h, w): how sharply the image peaks across a line, averaged along it, at the best orientation.

    `scale` and `length` are the Gaussian sigmas across and along the line. Never negative.
    """
    margin = round(2 * length) + 1
    padded = np.pad(gaussian(image, scale), margin, mode="reflect")
    along = np.linspace(-2, 2, _TAPS)
    weights = np.exp(-(along**2) / 2)
    weights *= scale**_SCALE_POWER / weights.sum()
    return _strongest(padded, margin, along * length, weights.astype(np.float32))


@inline
def _curvature_across(image: Array, cos: float, sin: float, result: Array) -> None:
    """Minus the second derivative at right angles to (cos, sin)."""
    xx, yy, xy = np.float32(sin * sin), np.float32(cos * cos), np.float32(cos * sin / 2)
    for y in range(1, len(image) - 1):
        above, row, below, target = image[y - 1], image[y], image[y + 1], result[y]
        for x in range(len(row) - 2):
            twice = row[x + 1] + row[x + 1]
            target[x + 1] = (
                xx * (twice - row[x] - row[x + 2])
                + yy * (twice - above[x + 1] - below[x + 1])
                + xy * (below[x + 2] + above[x] - below[x] - above[x + 2])
            )


@kernel
def _strongest(padded: Array, margin: int, offsets: Array, weights: Array) -> Array:
    height, width = padded.shape[0] - 2 * margin, padded.shape[1] - 2 * margin
    best, total = np.zeros((height, width), np.float32), np.empty(width, np.float32)
    curvature = np.zeros_like(padded)
    for turn in range(_ORIENTATIONS):
        cos, sin = np.cos(turn * np.pi / _ORIENTATIONS), np.sin(turn * np.pi / _ORIENTATIONS)
        _curvature_across(padded, cos, sin, curvature)
        downs, acrosses = np.rint(offsets * sin).astype(np.int64), np.rint(offsets * cos).astype(np.int64)
        for y in range(height):
            total[:] = 0
            for tap in range(len(offsets)):
                source, weight = curvature[y + margin + downs[tap], margin + acrosses[tap] :], weights[tap]
                for x in range(width):
                    total[x] += weight * source[x]
            target = best[y]
            for x in range(width):
                target[x] = max(target[x], total[x])
    return best
