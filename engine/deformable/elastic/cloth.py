"""An elastic surface: E = ∫ stretch |G - G0|² + bend |B - B0|², for the metric and curvature tensors."""

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.body import edge_strain, laplacian, shared_out
from engine.deformable.elastic.conditions import Conditions
from engine.geometry.triangles import grid_triangles
from engine.geometry.vectors import add_to, blend, cross, dot, minus, row
from engine.jit import kernel

_DENSITY = 0.2  # kg/m²
_SHEAR = 0.15  # the weight of G's off-diagonal entry: a weave shears far more easily than it stretches


class Cloth:
    """`grid` holds the (rows, columns) indices of the (n, 3) rest points; threads run along its lines.

    A tube repeats its first column. `stretch` is in N/m and `bend` in N m.
    """

    kind = "cloth"

    def __init__(self, rest: Array, grid: Array, stretch: float, bend: float) -> None:
        self.rest, self._stretch, self._bend = rest, stretch, bend
        pairs = grid_triangles(grid)
        pairs[..., 1, :] = np.roll(pairs[..., 1, :], -1, -1)  # every first edge now lies along a thread
        self.triangles = pairs.reshape(-1, 3)
        edges = rest[self.triangles[:, 1:]] - rest[self.triangles[:, :1]]
        flat_edges = np.linalg.cholesky(edges @ edges.transpose(0, 2, 1)).transpose(0, 2, 1)
        self._inverse_edges = np.ascontiguousarray(np.linalg.inv(flat_edges))
        self._areas = np.linalg.det(flat_edges) / 2
        self.masses = shared_out(self.triangles, _DENSITY * self._areas, len(rest))
        self.spacing = float(np.sqrt(2 * self._areas.mean()))
        self._laplacian = laplacian(self.triangles, self._inverse_edges, self._areas, len(rest))
        self.fans = _fans(self.triangles, len(rest))
        self._hinges = _hinges(self.triangles)
        edge, left, right = (rest[self._hinges[:, k]] - rest[self._hinges[:, 0]] for k in (1, 2, 3))
        normals, lengths = (
            np.array([np.cross(edge, left), np.cross(right, edge)]),
            np.linalg.norm(edge, axis=1),
        )
        angles = np.arctan2(
            np.sum(np.cross(*normals) * edge, 1) / lengths, np.sum(normals[0] * normals[1], 1)
        )
        weights = 2 * lengths**2 / np.linalg.norm(normals, axis=2).sum(0)
        self._rest_hinges = np.column_stack([np.cos(angles), np.sin(angles), weights])

    def energy(self, positions: Array, conditions: Conditions) -> tuple[float, Array]:
        gradient = np.zeros_like(positions)
        stretch, bend = self._scaled(conditions)
        energy = _metric_energy(
            positions, self.triangles, self._inverse_edges, self._areas, stretch, gradient
        )
        return energy + _curvature_energy(
            positions, self._hinges, self._rest_hinges, bend, gradient
        ), gradient

    def stiffness(self, positions: Array, conditions: Conditions) -> Array:
        stretch, bend = self._scaled(conditions)
        return (stretch + 16 * bend / self.spacing**2) * self._laplacian

    def strain(self, positions: Array) -> Array:
        return edge_strain(self.triangles, self.rest, positions)

    def _scaled(self, conditions: Conditions) -> tuple[float, float]:
        return self._stretch * 10.0**conditions.stretch, self._bend * 10.0**conditions.bend


def _fans(triangles: Array, size: int) -> Array:
    """(n, 6) triangles at each vertex, padded with -1."""
    order = np.argsort(triangles.ravel(), kind="stable")
    vertices = triangles.ravel()[order]
    fans = np.full((size, 6), -1, np.int32)
    fans[vertices, np.arange(len(order)) - np.searchsorted(vertices, vertices)] = order // 3
    return fans


def _hinges(triangles: Array) -> Array:
    """(h, 4): the ends of each inner edge, then the far corners of the triangles to its left and right."""
    far = {(a, b): c for turn in range(3) for a, b, c in np.roll(triangles, turn, 1).tolist()}
    return np.array(
        sorted((a, b, c, far[b, a]) for (a, b), c in far.items() if a < b and (b, a) in far), np.int32
    )


@kernel
def _metric_energy(
    points: Array, triangles: Array, inverse_edges: Array, areas: Array, stretch: float, gradient: Array
) -> float:
    """In coordinates (u, v) along and across the threads, where G0 is the identity."""
    energy = 0.0
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        first, second = minus(row(points, b), row(points, a)), minus(row(points, c), row(points, a))
        first_u, first_v, second_v = inverse_edges[t, 0, 0], inverse_edges[t, 0, 1], inverse_edges[t, 1, 1]
        u, v = blend(first_u, first, 0.0, second), blend(first_v, first, second_v, second)
        uu, vv, uv = dot(u, u) - 1, dot(v, v) - 1, dot(u, v)
        weight = stretch * areas[t]
        energy += weight / 4 * (uu * uu + vv * vv + 2 * _SHEAR * uv * uv)
        by_u, by_v = blend(uu, u, _SHEAR * uv, v), blend(vv, v, _SHEAR * uv, u)
        add_to(gradient, a, -weight, blend(first_u, by_u, first_v + second_v, by_v))
        add_to(gradient, b, weight, blend(first_u, by_u, first_v, by_v))
        add_to(gradient, c, weight * second_v, by_v)
    return energy


@kernel
def _curvature_energy(points: Array, hinges: Array, rest: Array, bend: float, gradient: Array) -> float:
    """A mesh's B is concentrated at its edges, as the turn of the normal across each one.

    The change of that angle is squared as a chord, 2 - 2 cos, which needs no trigonometry.
    """
    energy = 0.0
    for h in range(len(hinges)):
        a, b, c, d = hinges[h, 0], hinges[h, 1], hinges[h, 2], hinges[h, 3]
        origin = row(points, a)
        edge, left, right = (
            minus(row(points, b), origin),
            minus(row(points, c), origin),
            minus(row(points, d), origin),
        )
        left_normal, right_normal = cross(edge, left), cross(right, edge)
        left_square, right_square = (
            dot(left_normal, left_normal) + 1e-24,
            dot(right_normal, right_normal) + 1e-24,
        )
        length, scale = np.sqrt(dot(edge, edge) + 1e-24), 1 / np.sqrt(left_square * right_square)
        cosine, sine = dot(left_normal, right_normal) * scale, -dot(left_normal, right) * length * scale
        weight = 2 * bend * rest[h, 2]
        energy += weight * (1 - cosine * rest[h, 0] - sine * rest[h, 1])
        torque = -weight * (sine * rest[h, 0] - cosine * rest[h, 1]) * length * scale * scale
        on_left, on_right, per_square = torque * right_square, torque * left_square, 1 / (length * length)
        left_share, right_share = (
            on_left * dot(left, edge) * per_square,
            on_right * dot(right, edge) * per_square,
        )
        add_to(
            gradient, a, 1.0, blend(left_share - on_left, left_normal, right_share - on_right, right_normal)
        )
        add_to(gradient, b, -1.0, blend(left_share, left_normal, right_share, right_normal))
        add_to(gradient, c, on_left, left_normal)
        add_to(gradient, d, on_right, right_normal)
    return energy
