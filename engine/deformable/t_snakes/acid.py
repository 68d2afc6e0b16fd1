"""The affine cell image decomposition (ACID): a Freudenthal triangulation that reparameterises a snake.

Lengths are in cells, and vertex `row * columns + column` lies at (column, row). A vertex that the snake has
passed over is burnt, for good. Each edge from a burnt vertex to an unburnt one carries a node, named
`6 * burnt vertex + direction`, so the burnt vertices alone decide how the nodes join into contours.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel

NEVER = np.iinfo(np.int32).max
# The six edges at a vertex, in turning order.
ACROSS = np.array([1, 1, 0, -1, -1, 0])
DOWN = np.array([0, 1, 1, 0, -1, -1])
# Nodes keep this share of an edge from its ends, so that no element has zero length.
CLEARANCE = 0.04


class Grid(NamedTuple):
    """The outermost ring of vertices lies off the image and never changes."""

    columns: int
    rows: int
    burnt_at: Array  # (vertices,) int32: the step, or NEVER


class History(NamedTuple):
    """One record for each time that a node moved, so a resting contour costs nothing."""

    node: Array
    fraction: Array  # how far along its edge
    step: Array
    earlier: Array  # the same node's record before this one
    latest: Array  # (6 * vertices,) each node's last record. Record 0 stands for none.


@inline
def neighbour(vertex: int, direction: int, columns: int) -> int:
    return int(vertex + ACROSS[direction] + DOWN[direction] * columns)


@inline
def is_node(burnt_at: Array, columns: int, node: int, step: int) -> bool:
    return bool(burnt_at[node // 6] <= step < burnt_at[neighbour(node // 6, node % 6, columns)])


@inline
def adjacent_node(burnt_at: Array, columns: int, node: int, turn: int, step: int) -> int:
    """Where the contour leaves the triangle after (`turn` 1) or before (`turn` 5) this node."""
    vertex, direction = node // 6, node % 6
    third = neighbour(vertex, (direction + turn) % 6, columns)
    if burnt_at[third] <= step:
        return 6 * third + (direction + 6 - turn) % 6
    return 6 * vertex + (direction + turn) % 6


@inline
def position(node: int, fraction: float, columns: int) -> tuple[float, float]:
    row, column = divmod(node // 6, columns)
    return column + fraction * ACROSS[node % 6], row + fraction * DOWN[node % 6]


@inline
def winding(ax: float, ay: float, bx: float, by: float, x: int, y: int) -> int:
    """The side a-b's share of a polygon's winding number about (x, y)."""
    if (ay <= y) == (by <= y):
        return 0
    side = (bx - ax) * (y - ay) - (x - ax) * (by - ay)
    return int(side > 0) if ay <= y else -int(side < 0)


@inline
def crossing(ax: float, ay: float, bx: float, by: float, x: int, y: int, direction: int) -> float:
    """How far along the edge from vertex (x, y) it leaves the snake through element a-b; else -1."""
    outward = ACROSS[direction] * (by - ay) - DOWN[direction] * (bx - ax)
    along_element = (ax - x) * DOWN[direction] - (ay - y) * ACROSS[direction]
    if outward <= 1e-12 or not -1e-9 <= along_element <= outward + 1e-9:
        return -1.0
    fraction = ((ax - x) * (by - ay) - (ay - y) * (bx - ax)) / outward
    return float(fraction) if 0 <= fraction <= 1 else -1.0


@kernel
def first_nodes(grid: Grid) -> Array:
    """The nodes around the vertices that are burnt from the start."""
    columns, rows, burnt_at = grid
    nodes = []
    for row in range(1, rows - 1):
        for vertex in range(row * columns + 1, (row + 1) * columns - 1):
            if burnt_at[vertex] == 0:
                for direction in range(6):
                    if burnt_at[neighbour(vertex, direction, columns)] != 0:
                        nodes.append(6 * vertex + direction)
            elif row in (1, rows - 2) or vertex % columns in (1, columns - 2):
                for direction in range(6):
                    other = neighbour(vertex, direction, columns)
                    if burnt_at[other] == 0 and on_ring(other, columns, rows):
                        nodes.append(6 * other + (direction + 3) % 6)
    return np.array(nodes, np.int64)


@inline
def on_ring(vertex: int, columns: int, rows: int) -> bool:
    row, column = divmod(vertex, columns)
    return row == 0 or column == 0 or row == rows - 1 or column == columns - 1


@kernel
def trace(grid: Grid, history: History, step: int, turn: int) -> tuple[Array, Array]:
    """All contours at a step, end to end: (n, 2) points, and the index at which each contour ends."""
    columns, _, burnt_at = grid
    nodes, fractions, steps, earlier, latest = history
    count = np.searchsorted(steps, step, side="right")
    points, ends = np.empty((count, 2)), np.empty(count, np.int64)
    seen = np.zeros(count, np.bool_)
    filled = contours = 0
    for first in range(1, count):
        node = int(nodes[first])
        if earlier[first] or seen[first] or not is_node(burnt_at, columns, node, step):
            continue
        while True:
            record = latest[node]
            while record >= count:
                record = earlier[record]
            points[filled, 0], points[filled, 1] = position(node, fractions[record], columns)
            while earlier[record]:
                record = earlier[record]
            seen[record] = True
            filled += 1
            node = adjacent_node(burnt_at, columns, node, turn, step)
            if node == nodes[first]:
                break
        ends[contours] = filled
        contours += 1
    return points[:filled], ends[:contours]
