"""Smaller copies of an image, for methods that work from coarse to fine."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array
from engine.image.filters import gaussian
from engine.jit import kernel


def pyramid(
    image: Array, halve: Callable[[Array], Array], *, least_side: int = 0, most_levels: int = 32
) -> list[Array]:
    """The (h, w) image and its halvings, finest first. None is made with a side under `least_side`."""
    levels = [image]
    while len(levels) < most_levels and min(levels[-1].shape) >= 2 * least_side:
        levels.append(halve(levels[-1]))
    return levels


def subsampled(image: Array, blur: float = 1.0, step: int = 2) -> Array:
    """Every `step`-th pixel of an (h, w) image, from the first, after a Gaussian of `blur` pixels. float32."""
    return np.ascontiguousarray(gaussian(image, blur)[::step, ::step])


@kernel
def block_means(image: Array, size: int) -> Array:
    """(h, w, c) to (c, h / size, w / size). Blocks that overhang repeat the border."""
    height, width, channels = image.shape
    means = np.zeros((channels, -(-height // size), -(-width // size)), np.float32)
    share = np.float32(1 / size**2)
    for y in range(means.shape[1] * size):
        row = image[min(y, height - 1)]
        for channel in range(channels):
            target = means[channel, y // size]
            for offset in range(size):
                for x in range(len(target)):
                    target[x] += share * row[min(x * size + offset, width - 1), channel]
    return means
