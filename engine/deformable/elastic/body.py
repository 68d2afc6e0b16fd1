"""What the stepper needs of a body, and the finite-element pieces that the bodies share."""

from typing import Protocol

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.conditions import Conditions


class Body(Protocol):
    kind: str  # a key of `conditions.APPLIES`
    rest: Array  # (n, 3)
    masses: Array  # (n,)

    def energy(self, positions: Array, conditions: Conditions) -> tuple[float, Array]:
        """The strain energy in joules, and its (n, 3) gradient."""

    def stiffness(self, positions: Array, conditions: Conditions) -> Array:
        """A semi-definite stand-in for the energy's Hessian, as from `banded`.

        It has a row per coordinate, or a row per vertex that serves all three axes.
        """

    def strain(self, positions: Array) -> Array:
        """(n,) relative deformation, for display."""


def banded(indices: Array, blocks: Array, size: int) -> Array:
    """The sum of (m, k, k) symmetric blocks at (m, k) indices. Entry [i, d] is the matrix's [i + d, i]."""
    below = indices[:, :, None].astype(np.int64) - indices[:, None, :]
    width = int(below.max()) + 1
    slots = indices[:, None, :] * width + below
    return np.bincount(slots[below >= 0], blocks[below >= 0], size * width).reshape(size, width)


def laplacian(cells: Array, inverse_edges: Array, measures: Array, size: int) -> Array:
    """The banded Laplacian of linear triangles or tetrahedra with the given areas or volumes."""
    slopes = np.concatenate([-inverse_edges.sum(1, keepdims=True), inverse_edges], 1)
    return banded(cells, measures[:, None, None] * slopes @ slopes.transpose(0, 2, 1), size)


def shared_out(cells: Array, amounts: Array, size: int) -> Array:
    """Each cell's amount split evenly among its vertices."""
    return np.bincount(cells.ravel(), np.repeat(amounts, cells.shape[1]), size) / cells.shape[1]


def edge_strain(cells: Array, rest: Array, positions: Array) -> Array:
    """(n,) root mean square of the relative change of length of the edges of the cells at each vertex."""
    first, second = (cells[:, ends] for ends in np.triu_indices(cells.shape[1], 1))
    now, before = (np.linalg.norm(points[first] - points[second], axis=2) for points in (positions, rest))
    squares = np.mean((now / before - 1) ** 2, 1)
    return np.sqrt(shared_out(cells, squares, len(rest)) / shared_out(cells, np.ones(len(cells)), len(rest)))
