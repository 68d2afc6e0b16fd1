"""The seven kernels of kernel MPCA, and one factor seen through one of them."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.multilinear import graph_kernels as graphs
from engine.multilinear.bases import eigenpairs
from engine.multilinear.fibres import Fibres, Placed

KERNELS = {
    "linear": "Linear",
    "polynomial": "Polynomial",
    "sigmoid": "Sigmoid",
    "rbf": "Gaussian (RBF)",
    "lle": "LLE",
    "isomap": "Isomap",
    "laplacian": "Laplacian eigenmap",
}
GRAPH_KERNELS = ("lle", "isomap", "laplacian")
WIDTH_KERNELS = ("polynomial", "sigmoid", "rbf", "laplacian")
MOST_NEIGHBOURS = 50
_WIDTHS = (1e-3, 1e3)
_MOST_DEGREE = 10
_DAMPING = 1e-2  # of a centred kernel matrix's mean eigenvalue: weaker directions are not inverted


@dataclass(frozen=True)
class Kernel:
    """With s^2 = width^2 times the images' mean energy, and sigma = width times their usual distance:

    linear: u.v;  polynomial: (u.v / s^2 + 1)^degree;  sigmoid: tanh(u.v / s^2 + offset)^degree;
    rbf: exp(-|u - v|^2 / 2 sigma^2);  lle, isomap and laplacian: see `graph_kernels`.

    width: relative to the data. The wider, the nearer to the linear kernel.
    degree: 2 for the polynomial kernel and 1 for the sigmoid, unless given.
    neighbours: of each image in the graph kernels; by default the square root of the levels, rounded up.
    """

    name: str = "rbf"
    width: float = 1.0
    degree: int | None = None
    offset: float = -1.0  # puts the product of two like images on the steep part of tanh
    neighbours: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or self.name not in KERNELS:
            raise InputError(f"There is no kernel {self.name!r}. Choose from {', '.join(KERNELS)}.")
        for name, (low, high) in {"width": _WIDTHS, "offset": (-10, 10)}.items():
            value = getattr(self, name)
            if not isinstance(value, Real) or not low <= float(value) <= high:
                raise InputError(
                    f"The {name} is relative to the data: give {low:g} to {high:g}, not {value}."
                )
        for name, most in {"degree": _MOST_DEGREE, "neighbours": MOST_NEIGHBOURS}.items():
            value = getattr(self, name)
            if value is not None and (not isinstance(value, Integral) or not 1 <= int(value) <= most):
                raise InputError(f"The {name} cannot be {value}. Give a whole number from 1 to {most}.")


def usual_neighbours(levels: int) -> int:
    return min(int(np.ceil(levels**0.5)), MOST_NEIGHBOURS)


@dataclass(frozen=True, eq=False)
class FactorKernel:
    """Works on the fibres' Gram matrices alone, so another kernel or width never touches a pixel."""

    fibres: Fibres
    kernel: Kernel

    @cached_property
    def covariance(self) -> Array:
        """[C_K]_jk: the sum, over all the other factors, of K(d_(..j..), d_(..k..))."""
        total = self._matrices.sum(0)
        return graphs.centred(total) if self.kernel.name in GRAPH_KERNELS else total

    @cached_property
    def mode_matrix(self) -> Array:
        """U_n: the eigenvectors of C_K, by falling eigenvalue."""
        return eigenpairs(self.covariance)[1]

    def embedding(self, dimensions: int) -> Array:
        """(levels, dimensions) leading coordinates about the levels' centre in the kernel's feature space."""
        energies, vectors = eigenpairs(graphs.centred(self.covariance))
        points = (vectors * np.sqrt(energies / len(self.fibres.grams)))[:, :dimensions]
        return np.pad(points, ((0, 0), (0, dimensions - points.shape[1])))

    def weights(self, new: Placed) -> Array:
        """(m, levels): new images as mixtures of the levels. Times U_n, these are their coefficient vectors."""
        count = self._neighbours
        if self.fibres.size == 1:
            return np.ones_like(new.squares)
        match self.kernel.name:
            case "lle":
                near = graphs.nearest(new.squares, count)
                return graphs.barycentres(new.squares, self.fibres.squares, new.fibres, near)
            case "laplacian":
                return graphs.heat_weights(new.squares, count, self._variance)
            case "isomap":
                paths = graphs.new_geodesics(new.squares, self._geodesics, new.fibres, count)
                return self._solve_centred(np.square(paths) / -2, new.fibres)
            case "sigmoid":
                return self._solve_centred(self._pointwise(new.products, new.squares), new.fibres)
        return self._solve(self._matrices, self._pointwise(new.products, new.squares), new.fibres)

    def identify(self, new: Placed) -> Array:
        """(m,) levels. The whole of U_n has orthonormal rows, so the largest weight marks the nearest in angle.

        Isomap keeps distances, not angles, and the nearest along its graph is the nearest outright.
        """
        return new.squares.argmin(1) if self.kernel.name == "isomap" else self.weights(new).argmax(1)

    def _solve_centred(self, values: Array, fibres: Array) -> Array:
        """About the fibre's centre, since these kernels are negative mostly along the constant vector."""
        values = values - self._matrices.mean(1)[fibres]
        values -= values.mean(1, keepdims=True)
        return self._solve(graphs.centred(self._matrices), values, fibres) + 1 / self.fibres.size

    def _solve(self, matrices: Array, values: Array, fibres: Array) -> Array:
        """K^+ k: least squares in feature space.

        Sigmoid and Isomap kernels have negative eigenvalues, and positive ones no larger are as meaningless.
        """
        used, which = np.unique(fibres, return_inverse=True)
        energies, vectors = np.linalg.eigh(matrices[used])
        floor = _DAMPING * np.trace(graphs.centred(self.covariance)) / self.fibres.grams[..., 0].size
        noise = np.maximum(-energies[:, :1], floor)
        gains = np.maximum(energies, 0) / (np.square(energies) + np.square(noise) + 1e-100)
        weights = np.empty_like(values)
        for index, (axes, gain) in enumerate(zip(vectors, gains, strict=True)):
            weights[which == index] = values[which == index] @ axes * gain @ axes.T
        return weights

    @cached_property
    def _matrices(self) -> Array:
        """(fibres, levels, levels) values of K; a graph kernel's still lack their centring, H K H."""
        if self.fibres.size == 1:
            return self.fibres.grams
        match self.kernel.name:
            case "lle":
                return graphs.lle_kernels(self.fibres.squares, self._neighbours)
            case "laplacian":
                return graphs.laplacian_kernels(self.fibres.squares, self._neighbours, self._variance)
            case "isomap":
                return np.square(self._geodesics) / -2
        return self._pointwise(self.fibres.grams, self.fibres.squares)

    def _pointwise(self, products: Array, squares: Array) -> Array:
        kernel = self.kernel
        match kernel.name:
            case "polynomial":
                return (products / kernel.width**2 + 1) ** (kernel.degree or 2)
            case "sigmoid":
                return np.tanh(products / kernel.width**2 + kernel.offset) ** (kernel.degree or 1)
            case "rbf":
                return np.exp(squares / (-2 * self._variance))
        return products

    @cached_property
    def _geodesics(self) -> Array:
        return graphs.geodesics(self.fibres.squares, self._neighbours)

    @property
    def _neighbours(self) -> int:
        return self.kernel.neighbours or usual_neighbours(self.fibres.size)

    @property
    def _variance(self) -> float:
        return self.kernel.width**2 * self.fibres.spread
