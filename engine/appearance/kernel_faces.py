"""Kernel MPCA of a photo set: each factor's embedding, and new photos projected and recognised."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from engine.appearance.faces.image_tensor import ImageTensor
from engine.arrays import Array
from engine.multilinear.fibres import Fibres, Placed, fibres_of
from engine.multilinear.kernels import FactorKernel, Kernel


@dataclass(frozen=True, eq=False)
class KernelFaces:
    """Works on the images' coordinates, which have the same inner products as their pixels."""

    data: ImageTensor

    @cached_property
    def fibres(self) -> tuple[Fibres, ...]:
        return fibres_of(self.data.coordinates)

    def place(self, images: ArrayLike) -> tuple[Placed, ...]:
        """Compare one image or a stack with the set, once for all kernels. Gives one result per factor."""
        probes = self.data.span.stack.conform(images)
        return self.place_located(
            self.data.span.locate(probes), np.einsum("mp,mp->m", probes, probes, dtype=float)
        )

    def place_located(self, coordinates: Array, energies: Array) -> tuple[Placed, ...]:
        """`place`, from the images' (m, dimensions) coordinates and (m,) squared lengths."""
        unit = self.fibres[0].length ** 2
        products = np.tensordot(coordinates, self.data.coordinates, (1, -1)) / unit
        return tuple(fibres.place(products, energies / unit) for fibres in self.fibres)

    def identify(self, placed: Sequence[Placed], kernel: Kernel) -> Array:
        """(m,) people."""
        return FactorKernel(self.fibres[0], kernel).identify(placed[0])


class SteadyPlane:
    """Plane embeddings along a row of settings, each turned and mirrored to lie on its neighbour's.

    The chain starts at step 0, so a step's picture does not depend on the way there.
    """

    def __init__(self, embed: Callable[[int], Array]) -> None:
        """embed: gives the (levels, 2) embedding at a step."""
        self._embed = embed
        self._planes: dict[int, Array] = {}

    def at(self, step: int, blend: int = 0) -> Array:
        """(levels, 2), of unit root-mean-square radius.

        blend: average over that many steps each way. Where the second and third components change places the
            true embedding jumps, and this spreads the jump out; elsewhere it changes next to nothing.
        """
        offsets = range(-blend, blend + 1)
        weights = [blend + 1 - abs(offset) for offset in offsets]
        return np.average([self._aligned(step + offset) for offset in offsets], 0, weights)

    def _aligned(self, step: int) -> Array:
        if step not in self._planes:
            points = self._embed(step)
            points = points / (np.sqrt(np.square(points).sum(1).mean()) or 1)
            if step:
                left, _, right = np.linalg.svd(points.T @ self._aligned(step + (1 if step < 0 else -1)))
                points = points @ left @ right
            self._planes[step] = points
        return self._planes[step]
