"""An elastic solid: E = ∫ stretch |G - G0|² for the metric tensor G, with a guard against inversion."""

from itertools import permutations

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.body import edge_strain, laplacian, shared_out
from engine.deformable.elastic.conditions import Conditions
from engine.geometry.vectors import add_to, blend, cross, dot, minus, row
from engine.jit import kernel

_DENSITY = 1000.0  # kg/m³
# G cannot tell a solid from its mirror image, so signed volume below this share of the rest volume costs extra.
_CRUSHED, _GUARD = 0.85, 12.0


class Solid:
    """A right-handed (a, b, c, 3) lattice of points, six tetrahedra to a cell. `stretch` is in pascals."""

    kind = "solid"

    def __init__(self, lattice: Array, stretch: float) -> None:
        self.rest, self._stretch = lattice.reshape(-1, 3), stretch
        self.tetrahedra = _tetrahedra(lattice.shape[:3])
        edges = (self.rest[self.tetrahedra[:, 1:]] - self.rest[self.tetrahedra[:, :1]]).transpose(0, 2, 1)
        self._inverse_edges = np.ascontiguousarray(np.linalg.inv(edges))
        self._volumes = np.linalg.det(edges) / 6
        self.masses = shared_out(self.tetrahedra, _DENSITY * self._volumes, len(self.rest))
        self._laplacian = laplacian(self.tetrahedra, self._inverse_edges, self._volumes, len(self.rest))
        faces = self.tetrahedra[:, [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]].reshape(-1, 3)
        _, first, counts = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
        self.skin = faces[first[counts == 1]]

    def energy(self, positions: Array, conditions: Conditions) -> tuple[float, Array]:
        gradient = np.zeros_like(positions)
        stretch = self._stretch * 10.0**conditions.stretch
        energy = _metric_energy(
            positions, self.tetrahedra, self._inverse_edges, self._volumes, stretch, gradient
        )
        return energy, gradient

    def stiffness(self, positions: Array, conditions: Conditions) -> Array:
        return 2 * self._stretch * 10.0**conditions.stretch * self._laplacian

    def strain(self, positions: Array) -> Array:
        return edge_strain(self.tetrahedra, self.rest, positions)


def _tetrahedra(shape: tuple[int, ...]) -> Array:
    """Kuhn's split: a tetrahedron for each path along a cell's edges between two opposite corners.

    It is mirrored about the lattice's middle, so that the solid does not lean along one diagonal.
    """
    cells = np.indices(np.subtract(shape, 1).tolist()).reshape(3, -1).T
    mirrored = 2 * cells < np.subtract(shape, 2)
    found = []
    for order in permutations(range(3)):
        moves = np.eye(3, dtype=int)[list(order)]
        path = np.vstack([np.zeros(3, int), moves.cumsum(0)])
        corners = cells[:, None] + (path ^ mirrored[:, None])
        indices = np.ravel_multi_index(tuple(corners.transpose(2, 0, 1)), shape)
        left_handed = np.linalg.det(corners[:, 1:] - corners[:, :1]) < 0
        found.append(np.where(left_handed[:, None], indices[:, [1, 0, 2, 3]], indices))
    return np.stack(found, 1).reshape(-1, 4).astype(np.int32)


@kernel
def _metric_energy(
    points: Array, tetrahedra: Array, inverse_edges: Array, volumes: Array, stretch: float, gradient: Array
) -> float:
    """In the rest shape's own coordinates (u, v, w), where G0 is the identity."""
    energy = 0.0
    for t in range(len(tetrahedra)):
        origin = row(points, tetrahedra[t, 0])
        u = v = w = (0.0, 0.0, 0.0)
        for k in range(3):
            edge = minus(row(points, tetrahedra[t, k + 1]), origin)
            u = blend(1.0, u, inverse_edges[t, k, 0], edge)
            v = blend(1.0, v, inverse_edges[t, k, 1], edge)
            w = blend(1.0, w, inverse_edges[t, k, 2], edge)
        uu, vv, ww, uv, uw, vw = dot(u, u) - 1, dot(v, v) - 1, dot(w, w) - 1, dot(u, v), dot(u, w), dot(v, w)
        crushed = min(dot(u, cross(v, w)) - _CRUSHED, 0.0)
        weight, guard = stretch * volumes[t], _GUARD * crushed
        energy += weight * (
            (uu * uu + vv * vv + ww * ww) / 4 + (uv * uv + uw * uw + vw * vw + guard * crushed) / 2
        )
        by_u = blend(1.0, blend(uu, u, uv, v), 1.0, blend(uw, w, guard, cross(v, w)))
        by_v = blend(1.0, blend(uv, u, vv, v), 1.0, blend(vw, w, guard, cross(w, u)))
        by_w = blend(1.0, blend(uw, u, vw, v), 1.0, blend(ww, w, guard, cross(u, v)))
        for k in range(3):
            pull = blend(inverse_edges[t, k, 0], by_u, inverse_edges[t, k, 1], by_v)
            pull = blend(1.0, pull, inverse_edges[t, k, 2], by_w)
            add_to(gradient, tetrahedra[t, k + 1], weight, pull)
            add_to(gradient, tetrahedra[t, 0], -weight, pull)
    return energy
