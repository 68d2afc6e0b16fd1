"""A T-snake's deformation step: move the nodes freely, then let the grid choose new ones.

McInerney and Terzopoulos, "T-snakes: Topology adaptive snakes", Medical Image Analysis, 2000.
Lengths are in cells; `engine.deformable.t_snakes.acid` says how vertices and nodes are named.
"""

from math import ceil, floor, sqrt
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.deformable.t_snakes.acid import (
    ACROSS,
    CLEARANCE,
    DOWN,
    NEVER,
    Grid,
    History,
    adjacent_node,
    crossing,
    is_node,
    neighbour,
    on_ring,
    position,
    winding,
)
from engine.image.sampling import bilinear
from engine.jit import inline, kernel

# A node freezes once it moves less than this share of its edge, or has moved this often without leaving it.
STILL = 0.03
PATIENCE = 16


class Forces(NamedTuple):
    test: Array  # (h, w) float32: the intensity test, 1 or more to advance, -1 or less to retreat
    edges: Array  # (h, w) float32 weighted edge strength, or empty
    cell: float  # in pixels of those two
    tension: float
    rigidity: float
    time_steps: int  # per deformation step, in which inflation covers one cell


class Scratch(NamedTuple):
    owner: Array  # (vertices,) int32: snakes with different owners keep apart
    slot: Array  # (6 * vertices,) int32: a node's place in the front, plus one; zero between steps
    moves: Array  # (6 * vertices,) uint8


@kernel
def _gather(
    grid: Grid, history: History, slot: Array, active: Array, step: int
) -> tuple[Array, Array, Array]:
    """The active nodes, then their frozen neighbours: names, (n, 2) links back and on, (n, 2) points."""
    columns, _, burnt_at = grid
    fractions, latest = history.fraction, history.latest
    count = len(active)
    nodes, links = np.empty(3 * count, np.int64), np.full((3 * count, 2), -1)
    for index in range(count):
        nodes[index], slot[active[index]] = active[index], index + 1
    for index in range(len(active)):
        for side in range(2):
            other = adjacent_node(burnt_at, columns, nodes[index], 1 if side else 5, step)
            if not slot[other]:
                nodes[count], slot[other] = other, count + 1
                count += 1
            links[index, side], links[slot[other] - 1, 1 - side] = slot[other] - 1, index
    points = np.empty((count, 2))
    for index in range(count):
        points[index, 0], points[index, 1] = position(nodes[index], fractions[latest[nodes[index]]], columns)
        slot[nodes[index]] = 0
    return nodes[:count], links[:count], points


@kernel
def _move(start: Array, links: Array, moving: int, forces: Forces) -> Array:
    """Explicit Euler steps of  velocity = tension + rigidity + (inflation + edge force) * normal."""
    test, edges, cell, tension, rigidity, time_steps = forces
    points, bend, normal = start.copy(), np.zeros_like(start), np.zeros_like(start)
    stride, last_push = np.full(moving, 1 / time_steps), np.zeros(moving)
    low, right, bottom = 1 - 0.5 / cell, 1 + (test.shape[1] - 0.5) / cell, 1 + (test.shape[0] - 0.5) / cell
    for _ in range(time_steps):
        for node in range(moving):
            back, on = links[node, 0], links[node, 1]
            for axis in range(2):
                bend[node, axis] = (points[back, axis] + points[on, axis]) / 2 - points[node, axis]
            dx, dy = points[on, 0] - points[back, 0], points[on, 1] - points[back, 1]
            scale = 1 / sqrt(dx * dx + dy * dy + 1e-12)
            normal[node, 0], normal[node, 1] = dy * scale, -dx * scale
        for node in range(moving):
            back, on = links[node, 0], links[node, 1]
            x, y = (points[node, 0] - 1) * cell, (points[node, 1] - 1) * cell
            push = min(max(bilinear(test, x, y), -1.0), 1.0)
            if edges.size:
                dx, dy = normal[node, 0], normal[node, 1]
                push += bilinear(edges, x + dx, y + dy) - bilinear(edges, x - dx, y - dy)
                push = min(max(push, -1.0), 1.0)
            if push * last_push[node] < 0:  # It has overshot the boundary.
                stride[node] /= 2
            last_push[node] = push
            for axis in range(2):
                kink = bend[node, axis] - (bend[back, axis] + bend[on, axis]) / 2
                velocity = tension * bend[node, axis] + rigidity * kink
                moved = points[node, axis] + velocity + stride[node] * push * normal[node, axis]
                points[node, axis] = min(max(moved, low), bottom if axis else right)
    return points


@inline
def _near_rival(owner: Array, vertex: int, columns: int, own: int) -> bool:
    for row in range(-1, 2):
        for column in range(-1, 2):
            other = owner[vertex + row * columns + column]
            if other != 0 and other != own:
                return True
    return False


@kernel
def _burn(grid: Grid, owner: Array, nodes: Array, links: Array, old: Array, new: Array, step: int) -> Array:
    """Burn, and return, the vertices in the quadrilateral that each element has swept outwards."""
    columns, rows, burnt_at = grid
    burnt = []
    for a in range(len(nodes)):
        b = links[a, 1]
        if b < 0:
            continue
        xs, ys = (old[a, 0], new[a, 0], new[b, 0], old[b, 0]), (old[a, 1], new[a, 1], new[b, 1], old[b, 1])
        for y in range(max(ceil(min(ys)), 1), min(floor(max(ys)), rows - 2) + 1):
            for x in range(max(ceil(min(xs)), 1), min(floor(max(xs)), columns - 2) + 1):
                vertex, turns = y * columns + x, 0
                if burnt_at[vertex] != NEVER:
                    continue
                for side in range(4):
                    turns += winding(xs[side], ys[side], xs[(side + 1) % 4], ys[(side + 1) % 4], x, y)
                own = owner[nodes[a] // 6]
                if turns > 0 and not _near_rival(owner, vertex, columns, own):
                    burnt_at[vertex], owner[vertex] = step, own
                    burnt.append(vertex)
    return np.array(burnt, np.int64)


@kernel
def _intersect(grid: Grid, slot: Array, links: Array, points: Array, count: int, step: int) -> Array:
    """For the `count` nodes with a slot, the outermost crossing of their edge by an element; else -1."""
    columns, rows, burnt_at = grid
    fractions = np.full(count, -1.0)
    for a in range(len(points)):
        b = links[a, 1]
        if b < 0:
            continue
        ax, ay, bx, by = points[a, 0], points[a, 1], points[b, 0], points[b, 1]
        for y in range(max(floor(min(ay, by)), 0), min(ceil(max(ay, by)), rows - 1) + 1):
            for x in range(max(floor(min(ax, bx)), 0), min(ceil(max(ax, bx)), columns - 1) + 1):
                if burnt_at[y * columns + x] > step:
                    continue
                for direction in range(6):
                    index = slot[6 * (y * columns + x) + direction] - 1
                    if index >= 0:
                        fractions[index] = max(fractions[index], crossing(ax, ay, bx, by, x, y, direction))
    return fractions


@kernel
def deform(
    grid: Grid, history: History, scratch: Scratch, forces: Forces, active: Array, step: int
) -> tuple[Array, Array]:
    """One deformation step. Returns the nodes that are new or have moved, and their places on their edges."""
    columns, _, burnt_at = grid
    owner, slot, moves = scratch
    recorded, latest = history.fraction, history.latest
    nodes, links, old = _gather(grid, history, slot, active, step - 1)
    new = _move(old, links, len(active), forces)
    burnt = _burn(grid, owner, nodes, links, old, new, step)

    # A surviving node that no element crosses was stopped by a burnt vertex or a rival: it slides instead.
    found = np.empty(len(nodes) + 6 * len(burnt), np.int64)
    slid = np.full(len(found), 0.5)
    count = 0
    for index, node in enumerate(nodes):
        if is_node(burnt_at, columns, node, step):
            x, y = position(node, 0.0, columns)
            dx, dy = ACROSS[node % 6], DOWN[node % 6]
            slid[count] = ((new[index, 0] - x) * dx + (new[index, 1] - y) * dy) / (dx * dx + dy * dy)
            found[count], slot[node] = node, count + 1
            count += 1
    for vertex in burnt:
        for node in range(6 * vertex, 6 * vertex + 6):
            if is_node(burnt_at, columns, node, step):
                found[count], slot[node] = node, count + 1
                count += 1
    fractions = _intersect(grid, slot, links, new, count, step)

    kept = 0
    for index in range(count):
        node = found[index]
        slot[node] = 0
        fraction = fractions[index] if fractions[index] >= 0 else slid[index]
        if fraction > 0.5 and _is_contested(grid, owner, node):
            fraction = 0.5
        fraction = min(max(fraction, CLEARANCE), 1 - CLEARANCE)
        if not latest[node] or (abs(fraction - recorded[latest[node]]) > STILL and moves[node] < PATIENCE):
            moves[node] += 1
            found[kept], fractions[kept] = node, fraction
            kept += 1
    return found[:kept], fractions[:kept]


@inline
def _is_contested(grid: Grid, owner: Array, node: int) -> bool:
    outer = neighbour(node // 6, node % 6, grid.columns)
    return not on_ring(outer, grid.columns, grid.rows) and _near_rival(
        owner, outer, grid.columns, owner[node // 6]
    )


@kernel
def record(history: History, count: int, nodes: Array, fractions: Array, step: int) -> None:
    """Write the nodes into the history after its first `count` records."""
    for index, node in enumerate(nodes):
        at = count + index
        history.node[at], history.fraction[at], history.step[at] = node, fractions[index], step
        history.earlier[at], history.latest[node] = history.latest[node], at
