"""Training images, kept as they came. Every picture a model makes is a weighted sum of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.errors import InputError
from engine.image.channels import grey_or_rgb, has_opaque_plane
from engine.image.faults import filled_from_others
from engine.image.gate import as_numbers
from engine.image.scale import Scale, through
from engine.jit import kernel
from engine.parallel import split_range
from engine.pixels import is_colour, to_grey
from engine.progress import tracked

_BLOCK = 4096  # pixels converted to float at a time
_NEGLIGIBLE = 1e-6  # of the largest weight: what rounding leaves of a zero
_FEW = 4  # up to this many pictures, a pass over the bytes for each beats converting them for BLAS


def picture_axes(images: Array) -> int:
    return 3 if is_colour(images) else 2


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def clipped(image: Array) -> Array:
    return np.clip(image, 0, 1, out=image)


@dataclass(frozen=True, eq=False)
class ImageStack:
    rows: Array  # (n, pixels), read-only; uint8, or float32 with white at 1
    image_shape: tuple[int, ...]
    scale: Scale = field(default_factory=Scale)  # of the images as they were given

    @classmethod
    def of(cls, images: Array) -> "ImageStack":
        """From (n, h, w[, 3]) that have passed the gate. A missing pixel takes its mean over the others."""
        scale = Scale.of(images)
        pixels = images if images.dtype == np.uint8 else filled_from_others(through(scale.window, images))
        rows = pixels.reshape(len(images), -1)
        if images.flags.writeable and np.may_share_memory(rows, images):
            rows = rows.copy()  # the caller may go on to change them
        return cls(read_only(np.ascontiguousarray(rows)), images.shape[1:], scale)

    def with_stored_scale(self, stored: object) -> "ImageStack":
        """With the scale that a model's file holds; an older file has None."""
        return self if stored is None else replace(self, scale=Scale.restored(stored))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def pixels(self) -> int:
        """The numbers in one image."""
        return prod(self.image_shape)

    @property
    def images(self) -> Array:
        return self.rows.reshape(-1, *self.image_shape)

    @property
    def _step(self) -> float:
        return 1 / 255 if self.rows.dtype == np.uint8 else 1.0

    @cached_property
    def mean(self) -> Array:
        """Not by `blend`, whose float32 sums drift over hundreds of images."""
        total = self.rows.sum(0, np.uint32 if self.rows.dtype == np.uint8 else float)
        return read_only((total * (self._step / len(self))).astype(np.float32).reshape(self.image_shape))

    def blend(self, weights: Array) -> Array:
        """The sum of the images under (n,) weights: float32, not clipped. Zero weights cost nothing."""
        sizes = np.abs(weights)
        used = np.flatnonzero(sizes > _NEGLIGIBLE * sizes.max())
        padding = (0, -len(used) % 4)
        scaled = np.pad(weights[used] * self._step, padding).astype(np.float32)
        used = np.pad(used, padding)
        image = np.zeros(self.pixels, np.float32)
        split_range(lambda start, stop: _blend(self.rows, used, scaled, image, start, stop), self.pixels)
        return image.reshape(self.image_shape)

    def blend_many(self, weights: Array) -> Array:
        """(m, n) weights give (m, h, w[, 3])."""
        images = np.empty((len(weights), self.pixels), np.float32)
        if len(weights) <= _FEW:
            for image, row in zip(images, weights, strict=True):
                image[:] = self.blend(row).ravel()
        else:
            scaled = (weights * self._step).astype(np.float32)
            for columns in self.blocks("Drawing the basis"):
                np.matmul(scaled, self.rows[:, columns].astype(np.float32), out=images[:, columns])
        return images.reshape(-1, *self.image_shape)

    def blocks(self, task: str) -> Iterator[slice]:
        starts = range(0, self.pixels, _BLOCK)
        return (slice(start, start + _BLOCK) for start in tracked(task, starts, len(starts)))

    def deviations(self, columns: slice) -> Array:
        """Some pixels of every image, less their mean. Products of these keep their digits in float32."""
        block = np.multiply(self.rows[:, columns], np.float32(self._step), dtype=np.float32)
        block -= self.mean.ravel()[columns]
        return block

    def products(self, probes: Array) -> Array:
        """(m, n) dot products of (m, pixels) float32 probes with the images."""
        products = np.zeros((len(probes), len(self)))
        if len(probes) <= _FEW:

            def work(start: int, stop: int) -> None:
                for probe, row in zip(probes, products, strict=True):
                    _dot(self.rows, probe, row, start, stop)

            split_range(work, len(self))
        else:
            for columns in self.blocks("Comparing the images"):
                products += probes[:, columns] @ self.rows[:, columns].astype(np.float32).T
        return products * self._step

    def on_scale(self, images: ArrayLike, *, is_one: bool = False) -> Array:
        """Later images as (..., h, w[, 3]) float32 on our scale, grey or RGB as they came, NaN where missing."""
        array, size = as_numbers(images), self.image_shape[:2]
        if array.shape[-2:] == size and not (is_colour(array) and array.shape[-3:-1] == size):
            # Three planes are three grey images to a grey model, or if they are listed one by one.
            are_listed = isinstance(images, list | tuple) and array.ndim == 3
            is_rgb = array.shape[-3:-2] == (3,) and (is_one or len(self.image_shape) == 3) and not are_listed
            has_channels = is_rgb or has_opaque_plane(array)
        elif not (has_channels := array.shape[-3:-1] == size and array.shape[-1] <= 4):
            raise InputError(
                f"The model's images are {size[0]} high and {size[1]} wide, but these have shape {array.shape}. "
                "Align and resize them to match, as grey or RGB."
            )
        return self.scale.apply(grey_or_rgb(array, array.ndim - 3) if has_channels else array)

    def conform(self, images: ArrayLike, *, is_one: bool = False) -> Array:
        """One image or a stack, of any dtype and channels, as new (m, pixels) float32 rows like ours."""
        probes = self.on_scale(images, is_one=is_one)
        if len(self.image_shape) == 2:
            probes = to_grey(probes)
        elif not is_colour(probes):
            probes = np.repeat(probes[..., None], 3, -1)
        probes = probes.reshape(-1, self.pixels)
        return np.ascontiguousarray(np.where(np.isfinite(probes), probes, self.mean.ravel()))

    def conform_one(self, image: ArrayLike) -> Array:
        probes = self.conform(image, is_one=True)
        if len(probes) != 1:
            raise InputError(f"Got {len(probes)} images. Give one at a time.")
        return probes


@kernel
def _blend(rows: Array, used: Array, weights: Array, image: Array, start: int, stop: int) -> None:
    """Four images at a time, into a stretch of the result that stays in the cache."""
    for low in range(start, stop, 32768):
        high = min(low + 32768, stop)
        total = image[low:high]
        for at in range(0, len(used), 4):
            first, second = rows[used[at]][low:high], rows[used[at + 1]][low:high]
            third, fourth = rows[used[at + 2]][low:high], rows[used[at + 3]][low:high]
            a, b, c, d = weights[at], weights[at + 1], weights[at + 2], weights[at + 3]
            for i in range(len(total)):
                total[i] += a * first[i] + b * second[i] + c * third[i] + d * fourth[i]


@kernel
def _dot(rows: Array, probe: Array, products: Array, start: int, stop: int) -> None:
    for index in range(start, stop):
        row = rows[index]
        total = 0.0
        for i in range(len(probe)):
            total += row[i] * probe[i]
        products[index] = total
