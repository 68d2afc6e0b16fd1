"""The affine cell image decomposition in 3D: cubes, each cut into Freudenthal's six tetrahedra.

Lengths are in cells, and vertices are numbered as in a C-ordered (x, y, z) array. A cube's corners and the
seven edges that leave its lowest corner are both named by three bits, x the highest. The edge from `vertex`
in `direction` is `8 * vertex + direction`. It carries a node while exactly one of its ends is burnt, so the
burnt vertices alone decide the triangles. Each triangle lies within one tetrahedron, hence the surface is
closed and cannot cross itself wherever the nodes sit on their edges.
"""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel

CORNERS = np.array([(bits >> 2, bits >> 1 & 1, bits & 1) for bits in range(8)])
# A node's place on its edge, from the lower end, is a byte from 0 to this.
EDGE_LENGTH = 255


class Grid(NamedTuple):
    """The outermost layer of vertices lies off the volume and never changes."""

    shape: Array  # (3,)
    offsets: Array  # (8,) from a cube's lowest vertex to each corner
    burnt_at: Array  # (vertices,) int32: the step, or NEVER


def _cut(burnt: list[int], unburnt: list[int]) -> list[list[int]]:
    """One tetrahedron's triangles, facing its unburnt corners, as `8 * corner + direction`."""
    edges = [(first, second) for first in burnt for second in unburnt]
    triangles = []
    for start in range(len(edges) - 2):
        triangle = edges[start : start + 3]
        a, b, c = CORNERS[np.array(triangle)].sum(axis=1)
        facing = np.linalg.det([b - a, c - a, CORNERS[unburnt[0]] - CORNERS[burnt[0]]])
        triangles.append(
            [8 * min(ends) + (ends[0] ^ ends[1]) for ends in triangle[:: 1 if facing > 0 else -1]]
        )
    return triangles


def _cube_table() -> tuple[Array, Array]:
    """For each pattern of a cube's burnt corners, its triangles (256, 12, 3) and how many they are."""
    table, counts = np.zeros((256, 12, 3), np.uint8), np.zeros(256, np.uint8)
    cuts: dict[tuple[int, int, int], list[list[int]]] = {}
    for pattern in range(256):
        triangles = []
        for first, second in permutations((1, 2, 4), 2):
            corners = (0, first, first + second, 7)
            burnt = [corner for corner in corners if pattern >> corner & 1]
            key = first, second, sum(1 << corner for corner in burnt)
            if key not in cuts:
                cuts[key] = _cut(burnt, [corner for corner in corners if corner not in burnt])
            triangles += cuts[key]
        counts[pattern] = len(triangles)
        table[pattern, : len(triangles)] = np.reshape(triangles, (-1, 3))
    return table, counts


_TRIANGLES, _TRIANGLE_COUNTS = _cube_table()


def make_grid(burnt_at: Array) -> Grid:
    _, rows, columns = burnt_at.shape
    return Grid(np.array(burnt_at.shape), CORNERS @ (rows * columns, columns, 1), burnt_at.ravel())


@inline
def is_node(burnt_at: Array, offsets: Array, edge: int, step: int) -> bool:
    return bool((burnt_at[edge >> 3] <= step) != (burnt_at[(edge >> 3) + offsets[edge & 7]] <= step))


@kernel
def first_nodes(grid: Grid) -> Array:
    """The edges that leave the vertices burnt from the start."""
    _, offsets, burnt_at = grid
    nodes = []
    for vertex in range(len(burnt_at) - offsets[7]):
        for direction in range(1, 8):
            if (burnt_at[vertex] == 0) != (burnt_at[vertex + offsets[direction]] == 0):
                nodes.append(np.int32(8 * vertex + direction))
    return np.array(nodes)


@kernel
def surface_around(
    grid: Grid, places: Array, slot: Array, chosen: Array, step: int
) -> tuple[Array, Array, Array]:
    """The triangles that touch the `chosen` nodes: their nodes (those first), points and corners.

    places: (8 * vertices,) uint8, each node's place on its edge.
    slot: (8 * vertices,) int32 scratch, zero before and after. Direction 0 is no edge, and marks the cube.
    """
    shape, offsets, burnt_at = grid
    cubes, patterns = np.empty(4 * len(chosen), np.int32), np.empty(4 * len(chosen), np.uint8)
    cube_count = most = 0
    for index in range(len(chosen)):
        edge = chosen[index]
        slot[edge] = index + 1
        for corner in range(7):
            cube = (edge >> 3) - offsets[corner]
            if corner & edge or slot[8 * cube]:
                continue
            pattern = 0
            for bit in range(8):
                pattern |= (burnt_at[cube + offsets[bit]] <= step) << bit
            slot[8 * cube], cubes[cube_count], patterns[cube_count] = 1, cube, pattern
            cube_count += 1
            most += _TRIANGLE_COUNTS[pattern]

    nodes, triangles = np.empty(len(chosen) + 2 * most, np.int32), np.empty((most, 3), np.int32)
    for index in range(len(chosen)):
        nodes[index] = chosen[index]
    count, filled = len(chosen), 0
    for index in range(cube_count):
        cube, pattern = cubes[index], patterns[index]
        slot[8 * cube] = 0
        for triangle in range(_TRIANGLE_COUNTS[pattern]):
            touches = False
            for side in range(3):
                local = _TRIANGLES[pattern, triangle, side]
                edge = 8 * (cube + offsets[local >> 3]) + (local & 7)
                triangles[filled, side] = edge
                touches |= 0 < slot[edge] <= len(chosen)
            if touches:
                for side in range(3):
                    edge = triangles[filled, side]
                    if not slot[edge]:
                        nodes[count], slot[edge] = edge, count + 1
                        count += 1
                    triangles[filled, side] = slot[edge] - 1
                filled += 1

    points = np.empty((count, 3))
    plane, line = np.uint32(offsets[4]), np.uint32(shape[2])
    for index in range(count):
        edge = nodes[index]
        slot[edge] = 0
        vertex, along = np.uint32(edge >> 3), places[edge] / EDGE_LENGTH
        points[index, 0] = vertex // plane + along * (edge >> 2 & 1)
        points[index, 1] = vertex % plane // line + along * (edge >> 1 & 1)
        points[index, 2] = vertex % line + along * (edge & 1)
    return nodes[:count], points, triangles[:filled]


@kernel
def replay(grid: Grid, edges: Array, recorded: Array, places: Array, step: int) -> Array:
    """The nodes at a step, given the moves up to it. Writes their places into the zeroed `places`."""
    _, offsets, burnt_at = grid
    nodes, count = np.empty(len(edges), np.int32), 0
    for index in range(len(edges)):
        edge = edges[index]
        if is_node(burnt_at, offsets, edge, step):
            nodes[count] = edge
            count += places[edge] == 0
            places[edge] = recorded[index]
    return nodes[:count]
