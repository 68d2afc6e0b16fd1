"""Piecewise affine warps: each triangle of a mesh of landmarks is carried by its own affine map."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay, QhullError

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.procrustes import as_complex
from engine.image.sampling import blend, span
from engine.jit import inline, kernel


def triangulate(points: Array) -> Array:
    """The Delaunay triangles of (n, 2) points, as (m, 3) indices."""
    try:
        return np.ascontiguousarray(Delaunay(points).simplices, np.int64)
    except QhullError:
        raise InputError("The landmarks enclose no area. Place three or more, not all on one line.") from None


@dataclass(frozen=True, eq=False)
class PiecewiseAffine:
    """Where fixed points go as the vertices of a mesh move. The map is linear in the vertices.

    A point outside the mesh keeps its offset from the nearest point of the mesh, turned and scaled with the
    mesh as a whole. So the map is continuous, however thin the triangles at the rim.
    """

    corners: Array  # (n, 3) the vertices of each point's triangle
    weights: Array  # (n, 3) barycentric
    offsets: Array  # (n,) complex; zero inside the mesh
    regression: Array  # (vertices,) complex; its product with moved vertices is their turn and scale

    @classmethod
    def of(cls, vertices: Array, triangles: Array, points: Array) -> "PiecewiseAffine":
        mesh = as_complex(vertices)
        centred = mesh - mesh.mean()
        count = len(points)
        corners, weights, offsets = (
            np.zeros((count, 3), np.uint32),
            np.zeros((count, 3)),
            np.zeros(count, complex),
        )
        _locate(mesh, triangles, as_complex(points), corners, weights, offsets)
        return cls(corners, weights, offsets, centred.conj() / np.vdot(centred, centred).real)

    def __call__(self, vertices: Array) -> Array:
        """The (n, 2) points when the mesh has these vertices."""
        mesh = as_complex(vertices)
        moved = np.empty(len(self.offsets), complex)
        _carry(mesh, self.corners, self.weights, self.offsets, complex(self.regression @ mesh), moved)
        return moved.view(np.float64).reshape(-1, 2)


def warp_piecewise(
    image: Array, from_points: Array, to_points: Array, triangles: Array, canvas: Array
) -> Array:
    """Paint the mesh at `from_points` in `image` over the mesh at `to_points` in `canvas`, which is returned.

    Both are (h, w, 3) uint8. Sampling is bilinear, and repeats the edge beyond the image.
    """
    pixels = np.ascontiguousarray(image).view()
    pixels.flags.writeable = False  # read-only images then need no compilation of their own
    _paint(pixels, as_complex(from_points)[triangles], as_complex(to_points)[triangles], canvas)
    return canvas


@inline
def _cross(first: complex, second: complex) -> float:
    return first.real * second.imag - first.imag * second.real


@kernel
def _locate(
    mesh: Array, triangles: Array, points: Array, corners: Array, weights: Array, offsets: Array
) -> None:
    for index in range(len(points)):
        point, nearest = points[index], np.inf
        for triangle in range(len(triangles)):
            for side in range(3):
                first, second = triangles[triangle, side], triangles[triangle, (side + 1) % 3]
                third = triangles[triangle, (side + 2) % 3]
                edge, other, reach = (
                    mesh[second] - mesh[first],
                    mesh[third] - mesh[first],
                    point - mesh[first],
                )
                area = _cross(edge, other)
                along, across = _cross(reach, other) / area, _cross(edge, reach) / area
                offset = 0j
                if not (along >= 0 and across >= 0 and along + across <= 1):
                    along = (reach * edge.conjugate()).real / (edge.real**2 + edge.imag**2)
                    along, across = min(max(along, 0.0), 1.0), 0.0
                    offset = reach - along * edge
                distance = offset.real**2 + offset.imag**2
                if distance < nearest:
                    nearest, offsets[index] = distance, offset
                    corners[index, 0], corners[index, 1], corners[index, 2] = first, second, third
                    weights[index, 0], weights[index, 1], weights[index, 2] = (
                        1 - along - across,
                        along,
                        across,
                    )
            if nearest == 0:
                break


@kernel
def _carry(
    mesh: Array, corners: Array, weights: Array, offsets: Array, factor: complex, moved: Array
) -> None:
    for index in range(len(moved)):
        point = factor * offsets[index]
        for corner in range(3):
            vertex, weight = mesh[corners[index, corner]], weights[index, corner]
            point += complex(weight * vertex.real, weight * vertex.imag)
        moved[index] = point


@kernel
def _paint(pixels: Array, sources: Array, targets: Array, canvas: Array) -> None:
    for triangle in range(len(targets)):
        first, second, third = targets[triangle, 0], targets[triangle, 1], targets[triangle, 2]
        edge, other, origin = second - first, third - first, sources[triangle, 0]
        area = _cross(edge, other)
        if not abs(area) > 1e-9:
            continue
        source_edge, source_other = sources[triangle, 1] - origin, sources[triangle, 2] - origin
        per_column = (source_edge * other.imag - source_other * edge.imag) * (1 / area)
        per_row = (source_other * edge.real - source_edge * other.real) * (1 / area)
        highest = max(min(first.imag, second.imag, third.imag) - 1e-6, 0.0)
        lowest = min(max(first.imag, second.imag, third.imag) + 1e-6, canvas.shape[0] - 1.0)
        for row in range(int(np.ceil(highest)), int(np.floor(lowest)) + 1):
            begin, end = 0.0, canvas.shape[1] - 1.0
            for side in range(3):
                corner = targets[triangle, side]
                step = targets[triangle, (side + 1) % 3] - corner
                if abs(step.imag) > 1e-9:
                    crossing = corner.real + (row - corner.imag) * step.real / step.imag
                    if step.imag * area > 0:
                        end = min(end, crossing + 1e-6)
                    else:
                        begin = max(begin, crossing - 1e-6)
            row_origin = origin + per_row * (row - first.imag) - per_column * first.real
            for column in range(int(np.ceil(begin)), int(np.floor(end)) + 1):
                x, y = row_origin.real + per_column.real * column, row_origin.imag + per_column.imag * column
                rows, columns = span(y, pixels.shape[0]), span(x, pixels.shape[1])
                for channel in range(3):
                    canvas[row, column, channel] = np.uint8(blend(pixels, rows, columns, channel) + 0.5)
