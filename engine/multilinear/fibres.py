"""Inner products between images that differ in one factor alone: all that a factor's kernel covariance needs.

A fibre of factor n is the images d_(f_1 ... j ... f_N) for every level j, with the other factors held.
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.multilinear.modes import largest_magnitude
from engine.progress import tracked

MOST_PAIRS = 30_000_000  # images times levels, for any one factor
_BLOCK = 1 << 18  # numbers converted to float64 at a time
_EXACT_BYTES = 256  # float32, at twice the speed, sums this many products of bytes without rounding
_RIDGE = 1e-3  # of a fibre's mean energy


@dataclass(frozen=True, eq=False)
class Fibres:
    """Products are in units of the images' mean energy, so nothing depends on the scale of intensity."""

    mode: int
    levels: tuple[int, ...]  # of every factor
    grams: Array  # (fibres, levels, levels)
    length: float  # the images' root-mean-square length, in their own units
    spread: float  # the mean squared distance between two images of a fibre, over all factors

    @property
    def size(self) -> int:
        return self.levels[self.mode]

    @cached_property
    def squares(self) -> Array:
        """(fibres, levels, levels) squared distances."""
        energies = np.einsum("fjj->fj", self.grams)
        return np.maximum(energies[:, :, None] + energies[:, None] - 2 * self.grams, 0)

    @cached_property
    def _inverses(self) -> Array:
        ridges = _RIDGE * np.einsum("fjj->f", self.grams) / self.size + 1e-12
        return np.linalg.inv(self.grams + ridges[:, None, None] * np.eye(self.size))

    def place(self, products: Array, energies: Array) -> "Placed":
        """Give each new image to the fibre whose span passes nearest, which settles its other factors.

        products: (m, *levels) with the training images. energies: (m,) squared lengths. Both over `length`^2.
        """
        by_fibre = (
            np.moveaxis(products, self.mode + 1, -1).reshape(len(products), -1, self.size).swapaxes(0, 1)
        )
        fibres = np.einsum("fmj,fmj->fm", by_fibre @ self._inverses, by_fibre).argmax(0)
        own = by_fibre[fibres, np.arange(len(products))]
        squares = energies[:, None] + np.einsum("fjj->fj", self.grams)[fibres] - 2 * own
        return Placed(fibres, own, np.maximum(squares, 0))


@dataclass(frozen=True, eq=False)
class Placed:
    """New images, each compared with the images of one fibre."""

    fibres: Array  # (m,)
    products: Array  # (m, levels)
    squares: Array  # (m, levels)

    def one(self, index: int) -> "Placed":
        return Placed(self.fibres[[index]], self.products[[index]], self.squares[[index]])


def fibres_of(tensor: Array) -> tuple[Fibres, ...]:
    """One per factor of a finite (*levels, pixels) tensor, which is read once and never copied whole."""
    levels, count = tensor.shape[:-1], prod(tensor.shape[:-1])
    if count * max(levels) > MOST_PAIRS:
        raise InputError(
            f"{count:,} images times {max(levels):,} levels of one factor is over {MOST_PAIRS:,} pairs to "
            "compare. Use fewer levels, and check that the pixels are the last axis."
        )
    if tensor.dtype == np.uint8:
        peak, precision, step = 1.0, "float32", _EXACT_BYTES
    else:
        peak, precision, step = largest_magnitude(tensor), "float64", max(_BLOCK // count, 256)
    grams = [np.zeros((count // size, size, size)) for size in levels]
    starts = range(0, tensor.shape[-1], step)
    for start in tracked("Comparing the images", starts, len(starts)):
        block = np.multiply(tensor[..., start : start + step], 1 / peak, dtype=precision)
        for mode, gram in enumerate(grams):
            rows = np.moveaxis(block, mode, -2)
            gram += (rows @ rows.swapaxes(-1, -2)).reshape(gram.shape)
    energy = float(np.einsum("fjj->", grams[0])) / count or 1.0
    spreads = [
        2 * (1 - gram.mean() / energy) * size / (size - 1)
        for gram, size in zip(grams, levels, strict=True)
        if size > 1
    ]
    spread = max(float(np.mean(spreads or 1)), 1e-14)
    return tuple(
        Fibres(mode, levels, gram / energy, peak * energy**0.5, spread) for mode, gram in enumerate(grams)
    )
