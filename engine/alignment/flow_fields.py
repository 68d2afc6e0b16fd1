"""Warping by a flow field, and combining fields. A field is (h, w, 2) float32 of (dx, dy)."""

from functools import partial

import numpy as np

from engine.arrays import Array
from engine.image.sampling import blend, lerp, span
from engine.jit import kernel
from engine.parallel import split_rows

_INVERSION_STEPS = 5


def pull_back(image: Array, flow: Array) -> Array:
    """`image(x + flow(x))` as float32, for (h, w) or (h, w, channels). Bilinear; the edge is repeated."""
    pixels = np.require(image, np.float32, ["C", "W"]).reshape(*image.shape[:2], -1)
    warped = _pull_back(pixels, np.require(flow, np.float32, ["C", "W"]), (0,) * pixels.shape[2])
    return warped if image.ndim == 3 else warped[..., 0]


def compose(first: Array, then: Array) -> Array:
    """The flow that follows `first`, and `then` from where that arrives."""
    return first + pull_back(then, first)


def inverse(flow: Array) -> Array:
    """The way back along a smooth flow, by damped fixed-point iteration."""
    back = -flow
    for _ in range(_INVERSION_STEPS):
        back = back - np.float32(0.7) * compose(back, flow)
    return back


def enlarge(flow: Array, shape: tuple[int, ...], factor: int = 2) -> Array:
    """A flow found on every `factor`-th pixel, at the (h, w) and in the pixels of the finer image."""
    coarse = np.require(np.atleast_3d(flow), np.float32, ["C", "W"])
    fine = np.empty((shape[0], shape[1], coarse.shape[2]), np.float32)
    split_rows(
        partial(_enlarge, coarse, np.float32(factor), (0,) * fine.shape[2], fine), len(fine), fine.size
    )
    return fine if flow.ndim == 3 else fine[..., 0]


def lengths(flow: Array) -> Array:
    return np.hypot(flow[..., 0], flow[..., 1])


def endpoint_error(flow: Array, truth: Array) -> float:
    """The mean distance in pixels between the two, wherever the truth is not NaN."""
    return float(np.nanmean(lengths(flow - truth)))


@kernel
def gradients(image: Array) -> tuple[Array, Array]:
    """Central differences of an (h, w) float32 image along x and y; zero across its border."""
    height, width = image.shape
    along_x, along_y = np.zeros_like(image), np.zeros_like(image)
    for y in range(height):
        for x in range(width - 2):
            along_x[y, x + 1] = np.float32(0.5) * (image[y, x + 2] - image[y, x])
    for y in range(height - 2):
        for x in range(width):
            along_y[y + 1, x] = np.float32(0.5) * (image[y + 2, x] - image[y, x])
    return along_x, along_y


@kernel
def _enlarge(
    coarse: Array, factor: np.float32, axes: tuple[int, ...], fine: Array, begin: int, end: int
) -> None:
    """Each coarse row is widened once, and the fine rows between two of them are plain blends."""
    height, width = coarse.shape[:2]
    rows, widened = fine.reshape(len(fine), -1), np.empty((2, len(axes) * fine.shape[1]), np.float32)
    held = np.full(2, -1)
    for y in range(begin, end):
        top, bottom, down = span(np.float32(y) / factor, height)
        for row in (top, bottom):
            if held[row % 2] != row:
                held[row % 2], target = row, widened[row % 2]
                for x in range(fine.shape[1]):
                    left, right, across = span(np.float32(x) / factor, width)
                    for axis in range(len(axes)):
                        target[len(axes) * x + axis] = factor * lerp(
                            coarse[row, left, axis], coarse[row, right, axis], across
                        )
        upper, lower, target = widened[top % 2], widened[bottom % 2], rows[y]
        for at in range(len(target)):
            target[at] = lerp(upper[at], lower[at], down)


@kernel
def _pull_back(pixels: Array, flow: Array, channels: tuple[int, ...]) -> Array:
    """Only the length of `channels` matters: as part of the type, it lets the compiler unroll the inner loop."""
    warped = np.empty((flow.shape[0], flow.shape[1], pixels.shape[2]), np.float32)
    for row in range(flow.shape[0]):
        for column in range(flow.shape[1]):
            x, y = np.float32(column) + flow[row, column, 0], np.float32(row) + flow[row, column, 1]
            rows, columns = span(y, pixels.shape[0]), span(x, pixels.shape[1])
            for channel in range(len(channels)):
                warped[row, column, channel] = blend(pixels, rows, columns, channel)
    return warped
