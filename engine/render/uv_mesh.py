"""A mesh with texture coordinates, and the frame of the texture at each vertex."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.triangles import checked_triangles, normalised, vertex_normals
from engine.render.mesh import Mesh

_CREASE = np.cos(np.radians(50))  # vertices in one place share a normal unless theirs differ by more
_MOST_SIDES = 4  # of a corner, that are smoothed


@dataclass(frozen=True, eq=False)
class UvMesh:
    vertices: Array  # (n, 3) float32
    triangles: Array  # (m, 3) int32, anticlockwise seen from outside
    uv: Array  # (n, 2) float32: towards the texture's right and its top
    normals: Array  # (n, 3) float32 unit vectors, like the next two
    tangents: Array  # along u
    bitangents: Array  # along v: normal x tangent, or its opposite where the UVs are mirrored
    convex: bool = False  # then it casts no shadow on itself

    @classmethod
    def build(cls, vertices: Array, triangles: Array, uv: Array, convex: bool = False) -> "UvMesh":
        """Find the frames. A vertex that both mirrored and unmirrored triangles use is split in two."""
        triangles = checked_triangles(triangles, len(vertices))
        triangles = triangles[_doubled_areas(vertices, triangles) > 0]
        if not len(triangles):
            raise InputError("None of the mesh's triangles has any area. Export the surface again.")
        normals = _smooth_normals(vertices, triangles)
        along_u, _, uv_areas = _uv_derivatives(vertices, triangles, uv)
        keys, corners = np.unique((2 * triangles + (uv_areas < 0)[:, None]).ravel(), return_inverse=True)
        kept, triangles = keys // 2, corners.reshape(-1, 3).astype(np.int32)
        normals, summed = normals[kept], np.zeros((len(kept), 3))
        np.add.at(summed, triangles, (along_u * np.sign(uv_areas)[:, None])[:, None])
        # Where the UVs have no extent, any direction in the surface will do.
        summed[~summed.any(1)] = (0.8, 0.36, 0.48)
        across = normalised(np.cross(normals, normalised(summed)))
        frames = normals, np.cross(across, normals), across * np.where(keys % 2, -1, 1)[:, None]
        places, coordinates, *axes = (part.astype(np.float32) for part in (vertices[kept], uv[kept], *frames))
        return cls(places, triangles, coordinates, axes[0], axes[1], axes[2], convex)

    @cached_property
    def solid(self) -> Mesh:
        return Mesh(self.vertices, self.triangles, np.ones(3))

    @cached_property
    def uv_density(self) -> Array:
        """(m,) float32 tiles per unit of length, along whichever of u and v is the denser."""
        along_u, along_v, _ = _uv_derivatives(self.vertices, self.triangles, self.uv)
        areas = _doubled_areas(self.vertices, self.triangles)
        return np.linalg.norm([along_u, along_v], axis=2).max(0) / np.maximum(areas, 1e-20)

    @cached_property
    def edges(self) -> Array:
        """(k, 4) each edge's ends, and the far corners of the triangles on it: the same twice at a border."""
        sides = self.triangles[:, [[0, 1, 2], [1, 2, 0], [2, 0, 1]]].reshape(-1, 3)
        ends = np.sort(_places(self.vertices)[sides[:, :2]], axis=1)
        keys = ends[:, 0] * len(self.vertices) + ends[:, 1]
        first, from_end = (np.unique(order, return_index=True)[1] for order in (keys, keys[::-1]))
        return np.column_stack([sides[first], sides[::-1][from_end, 2]])

    @cached_property
    def longest_edge(self) -> float:
        return float(
            np.linalg.norm(self.vertices[self.edges[:, 0]] - self.vertices[self.edges[:, 1]], axis=1).max()
        )


def _doubled_areas(vertices: Array, triangles: Array) -> Array:
    a, b, c = vertices[triangles.T]
    return np.linalg.norm(np.cross(b - a, c - a), axis=1)


def _places(vertices: Array) -> Array:
    """(n,) one number for all the vertices in one place, as on both sides of a UV seam."""
    cells = np.rint(vertices / np.abs(vertices).max() * 1e5).astype(np.int64)
    return np.unique(cells @ (1, 1 << 20, 1 << 40), return_inverse=True)[1]


def _smooth_normals(vertices: Array, triangles: Array) -> Array:
    """Shared across UV seams, but not across creases."""
    own, places = vertex_normals(vertices, triangles), _places(vertices)
    leaders, waiting = np.arange(len(vertices)), np.arange(len(vertices))
    for _ in range(_MOST_SIDES):
        _, first, place = np.unique(places[waiting], return_index=True, return_inverse=True)
        leader = waiting[first][place]
        alike = (np.sum(own[waiting] * own[leader], 1) > _CREASE) | (waiting == leader)
        leaders[waiting[alike]] = leader[alike]
        waiting = waiting[~alike]
    return vertex_normals(vertices, leaders[triangles])[leaders]


def _uv_derivatives(vertices: Array, triangles: Array, uv: Array) -> tuple[Array, Array, Array]:
    """Per triangle: d position / du and d position / dv, both times the third, twice its signed area in UV."""
    first, second = (vertices[triangles[:, corner]] - vertices[triangles[:, 0]] for corner in (1, 2))
    (u1, v1), (u2, v2) = ((uv[triangles[:, corner]] - uv[triangles[:, 0]]).T[..., None] for corner in (1, 2))
    return first * v2 - second * v1, second * u1 - first * u2, (u1 * v2 - u2 * v1)[:, 0]
