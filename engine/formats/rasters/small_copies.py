"""Fewer and smaller pictures, for methods whose time grows with both."""

from collections.abc import Iterable

import numpy as np

from engine.arrays import Array
from engine.formats.images import reduced_shape, resize


def reduced(image: Array, pixels: int) -> Array:
    """An (h, w[, 3]) image in its own proportions, with about `pixels` pixels at most."""
    return resize(image, reduced_shape(image.shape, pixels))


def small_copies(images: Iterable[Array], pixels: int) -> Array:
    """(n, h, w[, 3]): one or more images, all at the size to which the first is `reduced`."""
    rest = iter(images)
    first = reduced(next(rest), pixels)
    return np.stack([first, *(resize(image, first.shape[:2]) for image in rest)])


def evenly_spaced(count: int, most: int) -> Array:
    """The indices of at most `most` of `count` things, from the first to the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
