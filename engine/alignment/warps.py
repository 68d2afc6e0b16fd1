"""Similarity transforms from point pairs, and warps of images."""

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.jit import inline, kernel
from engine.pixels import to_float


def similarity(from_points: Array, to_points: Array) -> Array:
    """The (2, 3) rotation, scaling and shift that takes (n, 2) points nearest to others, in least squares.

    With points as complex numbers this is the linear regression `to = factor * from + shift`.
    """
    start, end = (np.asarray(points, np.float64) @ (1, 1j) for points in (from_points, to_points))
    centred = start - start.mean()
    spread = np.vdot(centred, centred).real
    if start.shape != end.shape or not spread > 0:
        raise InputError("Aligning needs two or more different points, and as many targets. Move them apart.")
    factor = np.vdot(centred, end) / spread
    shift = end.mean() - factor * start.mean()
    return np.array([[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]])


def transform_points(matrix: Array, points: Array) -> Array:
    """(n, 2) points under a (2, 3) matrix."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def invert(matrix: Array) -> Array:
    if not np.isfinite(matrix).all() or np.linalg.det(matrix[:, :2]) == 0:
        raise InputError("This transform flattens the image. Move its points apart.")
    return np.linalg.inv(np.vstack([matrix, (0, 0, 1)]))[:2]


def warp_affine(image: Array, matrix: Array, shape: tuple[int, ...]) -> Array:
    """The grey or RGB image with each point moved by the (2, 3) matrix, as float32 of (h, w) `shape`.

    Sampling is bilinear, and repeats the edge beyond the image.
    """
    pixels, gain = _pixels_and_gain(image)
    warped = np.empty((shape[0], shape[1], pixels.shape[2]), np.float32)
    _sample(pixels, invert(np.asarray(matrix, np.float64)), gain, warped)
    return warped if image.ndim == 3 else warped[..., 0]


def remap(image: Array, x: Array, y: Array) -> Array:
    """The image at the positions in two arrays of one shape, sampled as by `warp_affine`."""
    pixels, gain = _pixels_and_gain(image)
    values = np.empty((1, x.size, pixels.shape[2]), np.float32)
    _sample_at(pixels, np.asarray(x, np.float32).ravel(), np.asarray(y, np.float32).ravel(), gain, values)
    return values.reshape(x.shape + image.shape[2:])


def _pixels_and_gain(image: Array) -> tuple[Array, np.float32]:
    pixels = np.ascontiguousarray(image if image.dtype == np.uint8 else to_float(image))
    pixels = pixels.reshape(*image.shape[:2], -1)
    pixels.flags.writeable = False  # a view; read-only images then need no compilation of their own
    return pixels, np.float32(1 / 255 if image.dtype == np.uint8 else 1)


@kernel
def _sample(pixels: Array, inverse: Array, gain: np.float32, warped: Array) -> None:
    for row in range(warped.shape[0]):
        for column in range(warped.shape[1]):
            x = inverse[0, 0] * column + inverse[0, 1] * row + inverse[0, 2]
            y = inverse[1, 0] * column + inverse[1, 1] * row + inverse[1, 2]
            _interpolate(pixels, x, y, gain, warped, row, column)


@kernel
def _sample_at(pixels: Array, x: Array, y: Array, gain: np.float32, values: Array) -> None:
    for index in range(len(x)):
        _interpolate(pixels, x[index], y[index], gain, values, 0, index)


@inline
def _interpolate(
    pixels: Array, x: float, y: float, gain: np.float32, warped: Array, row: int, column: int
) -> None:
    last_row, last_column = pixels.shape[0] - 1, pixels.shape[1] - 1
    x = min(x, last_column) if x > 0 else 0.0
    y = min(y, last_row) if y > 0 else 0.0
    # Unsigned, so that Numba does not test each index for wrapping.
    left, top = np.uint32(x), np.uint32(y)
    right, bottom = np.uint32(min(x + 1, last_column)), np.uint32(min(y + 1, last_row))
    across, down = np.float32(x - left), np.float32(y - top)
    for channel in range(pixels.shape[2]):
        upper = np.float32(pixels[top, left, channel])
        lower = np.float32(pixels[bottom, left, channel])
        upper += across * (np.float32(pixels[top, right, channel]) - upper)
        lower += across * (np.float32(pixels[bottom, right, channel]) - lower)
        warped[row, column, channel] = gain * (upper + down * (lower - upper))
