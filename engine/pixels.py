"""Conversions between the dtypes and colour layouts that images come in."""

import numpy as np

from engine.arrays import Array

LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)


def to_float(image: Array) -> Array:
    """float32; uint8 and uint16 are scaled to [0, 1], other values are kept."""
    if image.dtype in (np.uint8, np.uint16):
        return np.multiply(image, np.float32(1 / np.iinfo(image.dtype).max), dtype=np.float32)
    return np.asarray(image, np.float32)


def to_bytes(image: Array) -> Array:
    """uint8, clipped; NaN turns black."""
    if image.dtype == np.uint8:
        return image
    scaled = to_float(image) * np.float32(255) + np.float32(0.5)
    return np.fmin(np.fmax(scaled, 0, out=scaled), 255, out=scaled).astype(np.uint8)


def is_colour(images: Array) -> bool:
    """A last axis of length 3 is RGB: no picture is three pixels wide."""
    return images.ndim >= 3 and images.shape[-1] == 3


def grey_if_hueless(image: Array) -> Array:
    """A black-and-white photo that was saved as RGB loses its channels; any other stays as it is."""
    if not is_colour(image):
        return image
    red, green, blue = to_float(image).transpose(2, 0, 1)
    return image[..., 1] if max(np.abs(red - green).max(), np.abs(blue - green).max()) < 0.01 else image


def to_grey(images: Array) -> Array:
    """float32 luminance of one image or of a stack."""
    return to_float(images) @ LUMINANCE if is_colour(images) else to_float(images)


def to_rgb(image: Array) -> Array:
    """One image with three channels, of the same dtype."""
    return image if image.ndim == 3 else np.dstack([image] * 3)
