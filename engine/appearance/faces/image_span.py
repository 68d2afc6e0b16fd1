"""The SVD of the data matrix, D = V S U_pixels^T, without U_pixels, which is as large as the images.

Rows of V S are the images' coordinates in the basis U_pixels. They keep all lengths and angles, so any
least-squares problem on the images can be solved on them instead.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.image.stack import ImageStack, read_only
from engine.multilinear.bases import eigenpairs, signs
from engine.multilinear.lanczos import columns_needed, is_quicker_in_part, leading_eigenpairs
from engine.multilinear.pca import pca
from engine.multilinear.ranks import LARGEST_GRAM
from engine.parallel import parallel_map
from engine.pixels import to_float
from engine.progress import report

_ROUNDING = 3e-8  # of the images' variance: weaker directions are artefacts of float32 products
_RESOLVED = 1e-6  # of the first eigenvalue, by Lanczos with float32 products
_CACHED, _SHARES = 1 << 17, 8  # numbers in a block that stays in a core's cache; tasks in a pass
_GRAM_COST = 5  # images whose products cost as much as applying them to one vector
_TASK = "Finding the basis"


@dataclass(frozen=True, eq=False)
class ImageSpan:
    stack: ImageStack
    centred: bool  # whether the mean image was subtracted first
    mixtures: Array  # V: (n, dimensions)
    singular_values: Array  # S: (dimensions,)
    lost: float | None = None  # if a saved model redrew these images: their RMSE against the photos
    rest: float = 0.0  # the sum of squares along the dimensions that were not asked for

    @classmethod
    def of(cls, stack: ImageStack, *, centred: bool, most: int | None = None) -> "ImageSpan":
        """most: the dimensions that are needed. The others are left out if that is quicker."""
        if min(len(stack), stack.pixels) > LARGEST_GRAM:
            raise InputError(
                f"There are {len(stack):,} images of {stack.pixels:,} values each; one of the two must be "
                f"at most {LARGEST_GRAM:,}. Use fewer images or smaller ones."
            )
        if centred and most and is_quicker_in_part(min(len(stack), stack.pixels), most):
            mixtures, singular_values, rest = _leading(stack, most)
            return replace(cls._checked(stack, centred, mixtures, singular_values), rest=rest)
        decompose = _from_image_products if len(stack) <= stack.pixels else _from_pixel_products
        return cls._checked(stack, centred, *decompose(stack, centred))

    @classmethod
    def from_coordinates(cls, stack: ImageStack, known: Array, *, exact: bool = True) -> "ImageSpan":
        """The uncentred span of images whose (n, any) coordinates in some orthonormal basis are known."""
        mean_energy = len(known) * float(np.square(known.mean(0)).sum())
        floor = max(_floor(np.vdot(known, known) - mean_energy, mean_energy), 1e-30)  # black has no basis
        report(_TASK, 0.0)
        found = pca(known, floor=floor, exact=exact)
        report(_TASK, 1.0)
        return cls._checked(stack, False, np.ascontiguousarray(found.mixtures), found.singular_values)

    @classmethod
    def _checked(
        cls, stack: ImageStack, centred: bool, mixtures: Array, singular_values: Array
    ) -> "ImageSpan":
        if not len(singular_values):
            raise InputError("The images are all the same. Give at least two that differ.")
        return cls(stack, centred, read_only(mixtures), read_only(singular_values))

    def with_stored_scale(self, stored: object) -> "ImageSpan":
        return replace(self, stack=self.stack.with_stored_scale(stored))

    def subset(self, kept: Array) -> "ImageSpan":
        """The uncentred span of some images of an uncentred span. Their products are known, so none is recomputed."""
        stack = replace(self.stack, rows=read_only(self.stack.rows[kept]))
        return replace(self.from_coordinates(stack, self.coordinates[kept], exact=False), lost=self.lost)

    @cached_property
    def origin(self) -> Array:
        return self.stack.mean if self.centred else read_only(np.zeros_like(self.stack.mean))

    @cached_property
    def coordinates(self) -> Array:
        """(n, dimensions) of the training images."""
        return read_only(self.mixtures * self.singular_values)

    def energies(self, indices: Array) -> Array:
        """The squared distances of some training images from the origin."""
        if not self.rest:
            return np.asarray(np.square(self.coordinates[indices]).sum(1))
        return np.square(to_float(self.stack.rows[indices]) - self.origin.ravel()).sum(1, dtype=float)

    def rmse(self, squares: float) -> float:
        """Against the photos, for a model with this sum of squared errors against these images.

        What an earlier truncation lost is orthogonal to what it kept, so the two errors add in squares.
        """
        return float(np.hypot(np.sqrt(squares / self.stack.rows.size), self.lost or 0))

    def locate(self, probes: Array) -> Array:
        """U_pixels^T (d - origin): (m, dimensions) for (m, pixels) probes."""
        products = self.stack.products(probes - self.origin.ravel() if self.centred else probes)
        if self.centred:
            products -= products.mean(1, keepdims=True)
        return products @ self.mixtures / self.singular_values

    def weights(self, coordinates: Array) -> Array:
        """(..., n) weights over the images that give U_pixels c, for the leading coordinates c."""
        terms = coordinates.shape[-1]
        weights = coordinates / self.singular_values[:terms] @ self.mixtures[:, :terms].T
        return weights - weights.mean(-1, keepdims=True) if self.centred else weights


def _image_products(stack: ImageStack) -> tuple[Array, Array]:
    """Of the images less their mean: with each other, and with the mean."""
    gram, along_mean = np.zeros((len(stack),) * 2), np.zeros(len(stack))
    mean = stack.mean.ravel()
    for columns in stack.blocks("Comparing the images"):
        block = stack.deviations(columns)
        gram += block @ block.T
        along_mean += block @ mean[columns]
    return gram, along_mean


def _from_image_products(stack: ImageStack, centred: bool) -> tuple[Array, Array]:
    gram, along_mean = _image_products(stack)
    mean_energy = np.square(stack.mean, dtype=float).sum()
    floor = _floor(np.trace(gram), len(stack) * mean_energy)
    if not centred:
        gram += along_mean[:, None] + along_mean + mean_energy
    energies, mixtures = _strong_eigenpairs(gram, floor, len(stack) - centred)
    return mixtures, np.sqrt(energies)


def _leading(stack: ImageStack, most: int) -> tuple[Array, Array, float]:
    """With what the other dimensions hold. For very few, the products of the images are never formed."""
    step = max(_CACHED // len(stack), 64)
    shares = np.array_split(np.arange(0, stack.pixels, step), _SHARES)

    def summed(term: Callable[[Array], Array]) -> Array:
        def of_share(starts: Array) -> Array:
            return np.asarray(
                sum(term(stack.deviations(slice(start, start + step))) for start in starts), float
            )

        return np.asarray(sum(parallel_map(of_share, shares)))

    mean_energy = len(stack) * np.square(stack.mean, dtype=float).sum()
    if len(stack) > _GRAM_COST * columns_needed(most):
        with one_blas_thread():
            variance = float(summed(lambda block: np.vecdot(block, block)).sum())
            energies, mixtures = leading_eigenpairs(
                lambda vectors: summed(lambda block: block @ (block.T @ vectors)), len(stack), most
            )
    else:
        gram = _image_products(stack)[0]
        variance, single = float(np.trace(gram)), gram.astype(np.float32)
        energies, mixtures = leading_eigenpairs(lambda vectors: single @ vectors, len(stack), most)
    count = np.count_nonzero(energies > max(_floor(variance, mean_energy), _RESOLVED * energies[0]))
    rest = max(variance - energies.sum(), np.finfo(float).tiny) if count == most else 0.0
    return np.ascontiguousarray(mixtures[:, :count]), np.sqrt(energies[:count]), float(rest)


def _from_pixel_products(stack: ImageStack, centred: bool) -> tuple[Array, Array]:
    """For more images than pixels."""
    rows, mean = stack.deviations(slice(None)).astype(float), stack.mean.ravel()
    floor = _floor(np.vdot(rows, rows), len(stack) * (mean @ mean))
    if not centred:
        rows += mean
    energies, axes = _strong_eigenpairs(rows.T @ rows, floor, stack.pixels)
    mixtures = rows @ (axes / np.sqrt(energies))
    return mixtures * signs(mixtures), np.sqrt(energies)


def _floor(variance: float, mean_energy: float) -> float:
    return _ROUNDING * variance + 1e-11 * mean_energy


def _strong_eigenpairs(gram: Array, floor: float, most: int) -> tuple[Array, Array]:
    report(_TASK, 0.0)
    energies, vectors = eigenpairs(gram)
    report(_TASK, 1.0)
    count = min(np.count_nonzero(energies > floor), most)
    return energies[:count], np.ascontiguousarray(vectors[:, :count])
