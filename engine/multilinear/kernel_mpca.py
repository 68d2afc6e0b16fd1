"""Kernel MPCA: the N-mode SVD with a kernel in place of the inner product of two images."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.errors import InputError
from engine.multilinear import als
from engine.multilinear.fibres import Fibres, Placed, fibres_of
from engine.multilinear.kernels import FactorKernel, Kernel
from engine.multilinear.modes import mode_dot
from engine.multilinear.ranks import checked_complete, checked_factor_ranks


@dataclass(frozen=True, eq=False)
class KernelMPCA:
    tensor: Array  # D: (*levels, pixels), read-only
    ranks: tuple[int, ...]
    modes: tuple[FactorKernel, ...]
    factors: tuple[Array, ...]  # U_n: (levels, rank), orthonormal columns, strongest first

    @classmethod
    def of(
        cls, tensor: Array, ranks: tuple[int, ...], fibres: Sequence[Fibres], kernel: Kernel
    ) -> "KernelMPCA":
        modes = tuple(FactorKernel(each, kernel) for each in fibres)
        factors = tuple(mode.mode_matrix[:, :rank] for mode, rank in zip(modes, ranks, strict=True))
        return cls(tensor, ranks, modes, factors)

    def with_kernel(self, kernel: Kernel | str) -> "KernelMPCA":
        """The same images under another kernel, without reading them again."""
        return self.of(self.tensor, self.ranks, [mode.fibres for mode in self.modes], _as_kernel(kernel))

    @cached_property
    def core(self) -> Array:
        """Z = D x_1 U_1^T ... x_N U_N^T, as (*ranks, pixels)."""
        return als.project(self.tensor, dict(enumerate(self.factors)), np.float64)

    def reconstruct(self) -> Array:
        return als.expand(self.core, dict(enumerate(self.factors)))

    def project(self, images: ArrayLike) -> tuple[Array, ...]:
        """One (m, rank) array of coefficient vectors per factor, for (m, pixels) images on the tensor's scale."""
        parts = zip(self.modes, self._placed(images), self.factors, strict=True)
        return tuple(mode.weights(new) @ factor for mode, new, factor in parts)

    def identify(self, images: ArrayLike) -> Array:
        """(m, factors): the likest level of each factor, from all components whatever the ranks."""
        pairs = zip(self.modes, self._placed(images), strict=True)
        return np.stack([mode.identify(new) for mode, new in pairs], 1)

    def _placed(self, images: ArrayLike) -> list[Placed]:
        probes = checked_complete(np.atleast_2d(images))
        if probes.shape[1:] != self.tensor.shape[-1:]:
            raise InputError(f"The images have shape {probes.shape}. Give (m, {self.tensor.shape[-1]}).")
        length = self.modes[0].fibres.length
        probes = np.divide(probes, length, dtype=float)
        products = np.moveaxis(mode_dot(self.tensor, probes, len(self.modes)), -1, 0) / length
        return [mode.fibres.place(products, np.vecdot(probes, probes)) for mode in self.modes]


def kernel_mpca(tensor: ArrayLike, ranks: Sequence[int], kernel: Kernel | str = "rbf") -> KernelMPCA:
    """U_n holds the leading eigenvectors of factor n's kernel covariance. No mean is removed.

    tensor: (*levels, pixels), of any real dtype and scale.
    ranks: one for each axis but the last.
    kernel: "linear", which gives the N-mode SVD, "polynomial", "sigmoid", "rbf", "lle", "isomap" or
        "laplacian"; or a `Kernel`, to set its width, degree or neighbours.
    """
    chosen, array = _as_kernel(kernel), checked_complete(tensor)
    kept, fibres = checked_factor_ranks(ranks, array.shape), fibres_of(array)
    if array.flags.writeable:
        array = array.copy()  # the caller may go on to change it
        array.flags.writeable = False
    return KernelMPCA.of(array, kept, fibres, chosen)


def _as_kernel(kernel: Kernel | str) -> Kernel:
    return kernel if isinstance(kernel, Kernel) else Kernel(kernel)
