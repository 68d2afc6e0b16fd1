"""Triangle meshes as (n, 3) vertices and (m, 3) triangles, anticlockwise seen from outside."""

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.jit import kernel


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """(n, 3) float32 unit normals, weighted by area; zero where a vertex has no area around it."""
    normals = np.zeros((len(vertices), 3), np.float32)
    add_normals(
        np.ascontiguousarray(vertices, np.float32), checked_triangles(triangles, len(vertices)), normals
    )
    return normalised(normals)


def cone_volumes(vertices: Array, triangles: Array) -> Array:
    """(m,) between each triangle and the origin; negative where the triangle faces the origin."""
    first, second, third = np.asarray(vertices, np.float64)[triangles.T]
    return (first * np.cross(second, third)).sum(axis=1) / 6


def checked_triangles(triangles: Array, vertex_count: int) -> Array:
    """As int32, and safe to hand to a kernel, which checks no bounds."""
    if triangles.ndim != 2 or triangles.shape[1] != 3:
        raise InputError(f"Triangles need the shape (m, 3), not {triangles.shape}. Split larger faces first.")
    if triangles.size and not 0 <= triangles.min() <= triangles.max() < vertex_count:
        raise InputError(
            f"A triangle names a vertex that the mesh lacks. Number them 0 to {vertex_count - 1}."
        )
    return np.ascontiguousarray(triangles, np.int32)


def normalised(vectors: Array) -> Array:
    """Unit vectors along the last axis; zero stays zero."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-30)[..., None]


def grid_triangles(indices: Array) -> Array:
    """(..., rows - 1, columns - 1, 2, 3) triangles over a grid of vertex indices.

    They face a viewer who sees the rows run upwards and the columns to the right.
    """
    low_left, low_right = indices[..., :-1, :-1], indices[..., :-1, 1:]
    top_left, top_right = indices[..., 1:, :-1], indices[..., 1:, 1:]
    corners = np.stack([low_left, low_right, top_right, low_left, top_right, top_left], -1)
    return corners.reshape(*low_left.shape, 2, 3).astype(np.int32)


@kernel
def add_normals(vertices: Array, triangles: Array, normals: Array) -> None:
    """Add to each vertex its triangles' normals, each as long as twice the triangle's area."""
    for triangle in range(triangles.shape[0]):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        for axis in range(3):
            u, v = (axis + 1) % 3, (axis + 2) % 3
            area = (vertices[b, u] - vertices[a, u]) * (vertices[c, v] - vertices[a, v])
            area -= (vertices[b, v] - vertices[a, v]) * (vertices[c, u] - vertices[a, u])
            normals[a, axis] += area
            normals[b, axis] += area
            normals[c, axis] += area
