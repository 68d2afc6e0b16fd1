"""Values between pixels and voxels, by linear interpolation along each axis. The edge repeats beyond them.

`remap` is for NumPy code and the rest for kernels. They work in the precision of the position given.
"""

from typing import Any, TypeAlias

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel
from engine.pixels import to_float

# Along one axis: the index before a position, the index after it, and its share of the way between them.
Span: TypeAlias = tuple[Any, Any, Any]


@inline
def span(position: Any, size: int) -> Span:
    """A position of NaN counts as 0. The indices are unsigned, which spares Numba's test for negative ones."""
    real = type(position)
    inside = min(position, real(size - 1)) if position > 0 else real(0)
    before = np.uint32(inside)
    return before, np.uint32(min(int(before) + 1, size - 1)), inside - real(before)


@inline
def adjacent_span(position: float, size: int) -> Span:
    """A faster `span`, in float64, for a `size` of two or more: it stops a hair short of the last index."""
    position = min(max(0.0, position), size - (1 + 1e-9))
    before = np.int32(position)
    return np.uint64(before), np.uint64(before) + np.uint64(1), position - before


@inline
def lerp(first: Any, second: Any, share: Any) -> Any:
    real = type(share)
    return real(first) + share * (real(second) - real(first))


@inline
def blend(image: Array, rows: Span, columns: Span, *channel: Any) -> Any:
    """`image[y, x, *channel]` between four pixels. Find the spans once, and blend each channel."""
    (top, bottom, down), (left, right, across) = rows, columns
    upper = lerp(image[top, left, *channel], image[top, right, *channel], across)
    lower = lerp(image[bottom, left, *channel], image[bottom, right, *channel], across)
    return lerp(upper, lower, down)


@inline
def bilinear(image: Array, x: Any, y: Any, *channel: int) -> Any:
    """`image[y, x, *channel]`."""
    return blend(image, span(y, image.shape[0]), span(x, image.shape[1]), *channel)


@inline
def trilinear(volume: Array, x: Any, y: Any, z: Any, *channel: int) -> Any:
    """`volume[x, y, z, *channel]`, in a volume at least two voxels thick."""
    left, right, across = adjacent_span(x, volume.shape[0])
    rows, columns = adjacent_span(y, volume.shape[1]), adjacent_span(z, volume.shape[2])
    first, second = (
        blend(volume[left], rows, columns, *channel),
        blend(volume[right], rows, columns, *channel),
    )
    return lerp(first, second, across)


def remap(image: Array, x: Array, y: Array) -> Array:
    """An (h, w, ...) image at the positions in two arrays of one shape, as float32 on `to_float`'s scale."""
    pixels, gain = pixels_and_gain(image)
    values = np.empty((x.size, pixels.shape[2]), np.float32)
    _remap(pixels, np.asarray(x, np.float32).ravel(), np.asarray(y, np.float32).ravel(), gain, values)
    return values.reshape(x.shape + image.shape[2:])


def pixels_and_gain(image: Array) -> tuple[Array, np.float32]:
    """(h, w, channels) for a kernel, and the factor to `to_float`'s scale, so that bytes need no copy."""
    pixels = np.ascontiguousarray(image if image.dtype == np.uint8 else to_float(image))
    pixels = pixels.reshape(*image.shape[:2], -1)
    pixels.flags.writeable = False  # a view; read-only images then need no compilation of their own
    return pixels, np.float32(1 / 255 if image.dtype == np.uint8 else 1)


@kernel
def _remap(pixels: Array, x: Array, y: Array, gain: np.float32, values: Array) -> None:
    for index in range(len(x)):
        rows, columns = span(y[index], pixels.shape[0]), span(x[index], pixels.shape[1])
        for channel in range(pixels.shape[2]):
            values[index, channel] = gain * blend(pixels, rows, columns, channel)
