"""What an image goes through before a model looks at it."""

import numpy as np

from engine.arrays import Array
from engine.image.gate import as_picture, stretched
from engine.jit import inline, kernel
from engine.pixels import LUMINANCE, is_colour

_BAND = 1 << 18  # numbers that are converted at a time


def gaussian(image: Array, sigma: float) -> Array:
    """A new (h, w) float32 image, blurred by `sigma` pixels, mirrored at the border.

    A wide blur is a chain of narrow ones whose taps lie ever further apart, which is safe once the image is
    smooth at that spacing. So the cost grows with the logarithm of `sigma`.
    """
    if sigma <= 0:
        return np.array(image, np.float32, order="C")
    blurred = np.ascontiguousarray(image, np.float32)
    variance, stride = float(sigma) ** 2, 1
    while variance > 0:
        part = variance if variance < (5 * stride) ** 2 else (3 * stride) ** 2
        width = np.sqrt(part) / stride
        weights = np.exp(-0.5 * (np.arange(int(4 * width + 0.5) + 1) / width) ** 2)
        blurred = _convolve(blurred, (weights / (2 * weights.sum() - 1)).astype(np.float32), stride)
        variance, stride = variance - part, 4 * stride
    return blurred


def normalised_grey(image: Array) -> Array:
    """(h, w) float32 luminance of any picture, `stretched` to [0, 1]."""
    picture = as_picture(image)
    if is_colour(picture):
        kind = np.result_type(picture, np.float32)
        bands = np.array_split(picture, 1 + picture.size // _BAND)
        picture = np.concatenate([band.astype(kind, copy=False) @ LUMINANCE for band in bands])
    return stretched(picture)


@inline
def _mirrored(index: int, size: int) -> int:
    index %= 2 * size
    return min(index, 2 * size - 1 - index)


@inline
def _add_pair(total: Array, weight: float, first: Array, second: Array) -> None:
    for x in range(len(total)):
        total[x] += weight * (first[x] + second[x])


@kernel
def _convolve(image: Array, weights: Array, stride: int) -> Array:
    """Down, then across, a row at a time. `weights` is one half of a symmetric kernel, from its centre."""
    height, width = image.shape
    reach = (len(weights) - 1) * stride
    result, padded = np.empty_like(image), np.empty(width + 2 * reach, np.float32)
    row = padded[reach : reach + width]
    for y in range(height):
        source, target = image[y], result[y]
        for x in range(width):
            row[x] = weights[0] * source[x]
        for tap in range(1, len(weights)):
            above, below = _mirrored(y - tap * stride, height), _mirrored(y + tap * stride, height)
            _add_pair(row, weights[tap], image[above], image[below])
        for x in range(reach):
            padded[reach - 1 - x] = row[_mirrored(x, width)]
            padded[reach + width + x] = row[_mirrored(width + x, width)]
        for x in range(width):
            target[x] = weights[0] * row[x]
        for tap in range(1, len(weights)):
            _add_pair(target, weights[tap], padded[reach - tap * stride :], padded[reach + tap * stride :])
    return result
