"""Cloth against itself: each vertex is kept on its own side of the triangles that it nears."""

import numpy as np
from scipy.spatial import cKDTree

from engine.arrays import Array
from engine.deformable.elastic.cloth import Cloth
from engine.geometry.vectors import add_to, blend, cross, dot, minus, row
from engine.jit import kernel

_MOST_PER_VERTEX = 8  # on average; bounds the work in a crumpled heap
_OVERHANG = 0.15  # triangles are widened by this share, so that no vertex slips between two of them


class SelfContact:
    """The vertex-triangle pairs that may touch between `positions` and `predicted`, each with a one-way spring."""

    def __init__(self, cloth: Cloth, positions: Array, predicted: Array, springs: Array) -> None:
        self._thickness = 0.3 * cloth.spacing
        near = cKDTree(positions, balanced_tree=False).query_pairs(1.6 * cloth.spacing, output_type="ndarray")
        self._vertices, self._weights, self._normals = _pairs(
            positions, predicted, cloth.rest, cloth.triangles, cloth.fans, near, self._thickness
        )
        self._springs = springs[self._vertices].min(1)
        loads = self._springs[:, None] * self._weights**2
        self.stiffness = np.bincount(self._vertices.ravel(), loads.ravel(), len(positions))

    def energy(self, positions: Array, gradient: Array) -> float:
        """Adds its own gradient to `gradient`."""
        return _energy(
            positions, self._vertices, self._weights, self._normals, self._springs, self._thickness, gradient
        )


@kernel
def _pairs(
    points: Array, predicted: Array, rest: Array, triangles: Array, fans: Array, near: Array, thickness: float
) -> tuple[Array, Array, Array]:
    """(p, 4) vertices and weights and (p, 3) normals: a gap is normal · the weighted sum of its vertices."""
    most, count = _MOST_PER_VERTEX * len(points), 0
    vertices, weights, normals = np.empty((most, 4), np.int32), np.empty((most, 4)), np.empty((most, 3))
    for pair in range(2 * len(near)):
        vertex, corner = near[pair // 2, pair % 2], near[pair // 2, 1 - pair % 2]
        apart, at_rest = (
            minus(row(points, vertex), row(points, corner)),
            minus(row(rest, vertex), row(rest, corner)),
        )
        if dot(at_rest, at_rest) < max(9 * thickness**2, 1.5 * dot(apart, apart)):
            continue  # neighbours in the weave, with no fold between them
        for slot in range(fans.shape[1]):
            t = fans[corner, slot]
            if t < 0 or count == most:
                break
            a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
            if vertex in (a, b, c):
                continue
            origin = row(points, a)
            first, second = minus(row(points, b), origin), minus(row(points, c), origin)
            offset, normal = minus(row(points, vertex), origin), cross(first, second)
            square = dot(normal, normal) + 1e-24
            share_b, share_c = (
                dot(cross(offset, second), normal) / square,
                dot(cross(first, offset), normal) / square,
            )
            share_a = 1 - share_b - share_c
            heaviest = a if share_a >= max(share_b, share_c) else b if share_b >= share_c else c
            if min(share_a, share_b, share_c) < -_OVERHANG or heaviest != corner:  # one corner speaks for it
                continue
            height = dot(offset, normal)
            side = (1.0 if height > 0 else -1.0) / np.sqrt(square)
            foot = blend(share_a, row(predicted, a), share_b, row(predicted, b))
            foot = blend(1.0, foot, share_c, row(predicted, c))
            if min(side * height, side * dot(minus(row(predicted, vertex), foot), normal)) > 2 * thickness:
                continue
            vertices[count, 0], vertices[count, 1], vertices[count, 2], vertices[count, 3] = vertex, a, b, c
            weights[count, 0], weights[count, 1], weights[count, 2], weights[count, 3] = (
                1.0,
                -share_a,
                -share_b,
                -share_c,
            )
            for axis in range(3):
                normals[count, axis] = side * normal[axis]
            count += 1
    return vertices[:count], weights[:count], normals[:count]


@kernel
def _energy(
    points: Array,
    vertices: Array,
    weights: Array,
    normals: Array,
    springs: Array,
    thickness: float,
    gradient: Array,
) -> float:
    energy = 0.0
    for pair in range(len(vertices)):
        normal, depth = row(normals, pair), thickness
        for k in range(4):
            depth -= weights[pair, k] * dot(normal, row(points, vertices[pair, k]))
        if depth > 0:
            energy += springs[pair] * depth * depth / 2
            for k in range(4):
                add_to(gradient, vertices[pair, k], -springs[pair] * depth * weights[pair, k], normal)
    return energy
