"""What a pixel needs of the surface it sees: its place in the texture, its footprint and its frame."""

from typing import Any

import numpy as np

from engine.arrays import Array
from engine.geometry.vectors import cross, dot
from engine.jit import inline, kernel
from engine.lanes import LANES, load, store, zeros
from engine.parallel import split_range
from engine.render.camera import Camera
from engine.render.raster import Visibility
from engine.render.uv_mesh import UvMesh

# Columns of a pixel's record. Until it is finished, VIEW holds the vector to the eye in world space.
VIEW, TANGENT, BITANGENT, NORMAL, UV, FOOTPRINT = 0, 3, 6, 9, 12, 14
_ONE: Any = np.float32(1)
_TINY: Any = np.float32(1e-20)
_STEEPEST: Any = np.float32(0.05)  # the cosine past which a footprint stops growing


def surface_records(mesh: UvMesh, camera: Camera, seen: Visibility, pixels: Array, repeats: float) -> Array:
    """(n, 16) float32 for the n flat indices `pixels`. UV is within one tile, and the footprint in tiles."""
    corners = np.zeros((len(mesh.vertices), LANES), np.float32)
    corners[:, :FOOTPRINT] = np.hstack(
        [camera.position - mesh.vertices, mesh.tangents, mesh.bitangents, mesh.normals, mesh.uv * repeats]
    )
    records = np.empty((len(pixels), LANES), np.float32)
    found = seen.triangles, seen.triangle_ids.ravel(), seen.barycentrics.reshape(-1, 3)
    spread = mesh.uv_density * np.float32(repeats / camera.focal)
    split_range(
        lambda start, stop: _describe(*found, corners, spread, pixels[start:stop], records[start:stop]),
        len(pixels),
    )
    return records


@inline
def _vector(records: Array, index: int, column: int) -> tuple:
    return records[index, column], records[index, column + 1], records[index, column + 2]


@inline
def _put(records: Array, index: int, column: int, vector: tuple) -> None:
    records[index, column], records[index, column + 1], records[index, column + 2] = vector


@inline
def _times(a: tuple, factor: float) -> tuple:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def _unit(a: tuple) -> tuple:
    return _times(a, _ONE / np.sqrt(dot(a, a) + _TINY))


@kernel
def _describe(
    triangles: Array,
    ids: Array,
    barycentrics: Array,
    corners: Array,
    spread: Array,
    pixels: Array,
    out: Array,
) -> None:
    for index in range(len(pixels)):
        pixel, mixed = pixels[index], zeros()
        triangle = ids[pixel]
        for corner in range(3):
            mixed += load(corners, LANES * triangles[triangle, corner]) * barycentrics[pixel, corner]
        store(out, LANES * index, mixed)
        eye, normal = _vector(out, index, VIEW), _unit(_vector(out, index, NORMAL))
        bitangent = _unit(cross(normal, _vector(out, index, TANGENT)))
        tangent = cross(bitangent, normal)
        if dot(bitangent, _vector(out, index, BITANGENT)) < 0:  # the UVs are mirrored here
            bitangent = _times(bitangent, -_ONE)
        distance = np.sqrt(dot(eye, eye))
        eye = _times(eye, _ONE / distance)
        facing = dot(eye, normal)
        # The back of a sheet wears the material too. A smooth normal may tip just past a silhouette.
        if facing < -0.1 or (facing < 0 and _is_back(corners, triangles, triangle)):
            normal = _times(normal, -_ONE)
        facing = abs(facing)
        _put(out, index, VIEW, (dot(eye, tangent), dot(eye, bitangent), facing))
        _put(out, index, TANGENT, tangent)
        _put(out, index, BITANGENT, bitangent)
        _put(out, index, NORMAL, normal)
        for column in range(UV, UV + 2):
            out[index, column] -= np.floor(out[index, column])
        # A slanted pixel covers an ellipse: between its mean and its long axis, it neither shimmers nor smears.
        slant = max(facing, _STEEPEST)
        out[index, FOOTPRINT] = spread[triangle] * distance / np.sqrt(slant * np.sqrt(slant))


@inline
def _is_back(corners: Array, triangles: Array, triangle: int) -> bool:
    a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
    return dot(_vector(corners, a, VIEW), cross(_vector(corners, b, VIEW), _vector(corners, c, VIEW))) < 0


def silhouette_blends(mesh: UvMesh, camera: Camera, seen: Visibility) -> tuple[Array, Array, Array]:
    """Antialiasing from the outline's exact place: flat pixel indices, their neighbours', and the neighbours' shares."""
    room = seen.depth.size // 4
    pairs, shares = np.empty((2, room), np.int64), np.empty(room, np.float32)
    count = _trace_outline(camera.project(mesh.vertices), mesh.edges, seen.depth, pairs, shares)
    return pairs[0, :count], pairs[1, :count], shares[:count, None]


@kernel
def _trace_outline(points: Array, edges: Array, depths: Array, pairs: Array, shares: Array) -> int:
    count, width = 0, depths.shape[1]
    for edge in range(len(edges)):
        a, b, c, d = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
        major = 0 if abs(points[b, 0] - points[a, 0]) > abs(points[b, 1] - points[a, 1]) else 1
        minor, start, length = 1 - major, points[a, major], points[b, major] - points[a, major]
        slope = (points[b, minor] - points[a, minor]) / length
        side = points[c, minor] - points[a, minor] - slope * (points[c, major] - start)
        other_side = points[d, minor] - points[a, minor] - slope * (points[d, major] - start)
        if not (side * other_side > 0 and points[a, 2] > 0 and points[b, 2] > 0):
            continue
        first, last = (
            max(min(start, start + length), 0),
            min(max(start, start + length), depths.shape[minor] - 1),
        )
        for step in range(int(np.ceil(first)), int(np.floor(last)) + 1):
            crossing = points[a, minor] + slope * (step - start)
            if not 0 <= crossing < depths.shape[major] - 1 or count == len(shares):
                continue
            inner, outer = (
                (int(crossing) + 1, int(crossing)) if side > 0 else (int(crossing), int(crossing) + 1)
            )
            covered = abs(crossing - inner) - 0.5
            inner, outer = (
                (step * width + inner, step * width + outer)
                if major
                else (inner * width + step, outer * width + step)
            )
            along = (step - start) / length
            depth = 1 / ((1 - along) / points[a, 2] + along / points[b, 2])
            if depths[outer // width, outer % width] > depth:
                pairs[0, count], pairs[1, count] = (outer, inner) if covered > 0 else (inner, outer)
                shares[count] = abs(covered)
                count += 1
    return count
