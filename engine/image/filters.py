"""What an image goes through before a model looks at it."""

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.errors import InputError
from engine.jit import inline, kernel
from engine.pixels import LUMINANCE, is_colour

_OUTLIERS = 8  # at most this many pixels at each end of the range are taken for faults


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
    """(h, w) float32 luminance stretched to [0, 1], whatever the scale and offset of the intensities.

    A few pixels far beyond all others are clipped, and NaN takes the nearest value. A flat image gives zeros.
    """
    image = np.asarray(image)
    if not (image.ndim == 2 or (image.ndim == 3 and is_colour(image))) or min(image.shape[:2]) < 2:
        raise InputError(f"An array of shape {image.shape} is not an image. Give (h, w) or (h, w, 3).")
    if image.dtype.kind not in "buif":
        raise InputError(f"The image holds {image.dtype} values. Give real numbers.")
    grey = image.astype(np.result_type(image.dtype, np.float32), order="C")
    if image.ndim == 3:
        grey = grey @ LUMINANCE
    missing = ~np.isfinite(grey)
    if missing.all():
        raise InputError("Every pixel of the image is NaN or infinite. Give an image with values.")
    if missing.any():
        grey = grey[
            tuple(ndimage.distance_transform_edt(missing, return_distances=False, return_indices=True))
        ]
    lowest, highest = _extremes(grey.ravel(), min(_OUTLIERS, grey.size // 500) + 1)
    low, high, bulk = lowest[0], highest[0], highest[-1] - lowest[-1]
    if bulk > 0:
        low, high = lowest[lowest >= lowest[-1] - bulk / 4][0], highest[highest <= highest[-1] + bulk / 4][0]
    grey -= low
    grey /= (high - low) or 1
    return np.clip(grey, 0, 1, out=grey).astype(np.float32, copy=False)


@kernel
def _extremes(values: Array, count: int) -> tuple[Array, Array]:
    """The `count` lowest and highest values, the most extreme first."""
    lowest, negated = np.full(count, np.inf, values.dtype), np.full(count, np.inf, values.dtype)
    for value in values:
        if value < lowest[count - 1]:
            _insert(lowest, value)
        if -value < negated[count - 1]:
            _insert(negated, -value)
    return lowest, -negated


@inline
def _insert(ascending: Array, value: float) -> None:
    place = len(ascending) - 1
    while place > 0 and ascending[place - 1] > value:
        ascending[place] = ascending[place - 1]
        place -= 1
    ascending[place] = value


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
