"""Training images, kept as they came. Every picture a model makes is a weighted sum of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.errors import InputError
from engine.jit import kernel
from engine.parallel import split_range
from engine.pixels import is_colour, to_float, to_grey
from engine.progress import tracked

_BLOCK = 4096  # pixels converted to float at a time
_NEGLIGIBLE = 1e-6  # of the largest weight: what rounding leaves of a zero
_FEW = 4  # up to this many pictures, a pass over the bytes for each beats converting them for BLAS


def checked_images(images: ArrayLike) -> Array:
    try:
        array = np.asarray(images)
    except ValueError as error:
        raise InputError("The images differ in size. Resize them all to one size.") from error
    if array.dtype.kind not in "buif" or array.size == 0:
        raise InputError(f"Got an array of {array.dtype} of shape {array.shape}. Give images as numbers.")
    return array


def picture_axes(images: Array) -> int:
    return 3 if is_colour(images) else 2


def unit_range(images: Array) -> Array:
    """float32 with white at 1. Where the dtype does not say what white is, the largest value does."""
    scaled = to_float(images)
    peak = np.max(scaled, where=np.isfinite(scaled), initial=0)
    if peak <= 2:
        return scaled
    return scaled / np.float32(255 if peak <= 2 * 255 else max(peak, 65535))


def read_only(array: Array) -> Array:
    array.flags.writeable = False
    return array


def clipped(image: Array) -> Array:
    return np.clip(image, 0, 1, out=image)


@dataclass(frozen=True, eq=False)
class ImageStack:
    rows: Array  # (n, pixels), read-only; uint8, or float32 with white at 1
    image_shape: tuple[int, ...]

    @classmethod
    def of(cls, images: Array) -> "ImageStack":
        """From (n, h, w[, 3]). A pixel that is not finite takes its mean over the other images."""
        rows = images.reshape(len(images), -1)
        if rows.dtype != np.uint8:
            rows = unit_range(rows)
            known = np.isfinite(rows)
            if not known.all():
                means = rows.sum(0, where=known) / np.maximum(known.sum(0), 1)
                rows = np.where(known, rows, means.astype(np.float32))
        if images.flags.writeable and np.may_share_memory(rows, images):
            rows = rows.copy()  # the caller may go on to change them
        return cls(read_only(np.ascontiguousarray(rows)), images.shape[1:])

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
        return read_only(self.blend(np.full(len(self), 1 / len(self))))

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

    def conform(self, images: ArrayLike) -> Array:
        """One image or a stack, of any dtype, grey or RGB, as new (m, pixels) float32 rows like ours."""
        array = checked_images(images)
        size = array.shape[:-1][-2:] if is_colour(array) else array.shape[-2:]
        if size != self.image_shape[:2]:
            height, width = self.image_shape[:2]
            raise InputError(
                f"The model's images are {height} high and {width} wide, but these have shape {array.shape}. "
                "Align and resize them to match, as grey or RGB."
            )
        probes = unit_range(array)
        if len(self.image_shape) == 2:
            probes = to_grey(probes)
        elif not is_colour(probes):
            probes = np.repeat(probes[..., None], 3, -1)
        probes = probes.reshape(-1, self.pixels)
        return np.ascontiguousarray(np.where(np.isfinite(probes), probes, self.mean.ravel()))

    def conform_one(self, image: ArrayLike) -> Array:
        probes = self.conform(image)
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
