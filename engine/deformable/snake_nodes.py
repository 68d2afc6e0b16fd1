"""Keeping a snake's nodes evenly spaced and its curve free of loops.

Nodes and velocities are complex (n,), x + iy. `marks` (n,) holds bits that stay with a node when the
curve is resampled: PIN, CORNER, and GRIP << k for the node that spring k holds.
"""

import math

import numpy as np

from engine.arrays import Array
from engine.deformable.banded import wrap
from engine.jit import inline, kernel

PIN, CORNER, GRIP = 1, 2, 4
_FEWEST_NODES, _MOST_NODES_GROWN = 32, 2000
_STRETCH = 8  # segments
# In units of the potential's finest blur.
_WIDEST_SPACING, _NEW_SPACING = 2.5, 1.5


@inline
def norm(vector: complex) -> float:
    """`abs` without its guard against overflow, which is slow."""
    return math.sqrt(vector.real**2 + vector.imag**2)


@inline
def cross(first: complex, second: complex) -> float:
    return first.real * second.imag - first.imag * second.real


@inline
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@inline
def _normal_of(chord: complex) -> complex:
    scale = 1 / (norm(chord) + 1e-12)
    return complex(chord.imag * scale, -chord.real * scale)


@kernel
def fill_normals(nodes: Array, closed: bool, normals: Array) -> None:
    """Write the unit normals, outward where the area is positive, into `normals` (n,)."""
    for index in range(len(nodes) - 2):
        normals[index + 1] = _normal_of(nodes[index + 2] - nodes[index])
    normals[0] = _normal_of(nodes[1] - nodes[-1 if closed else 0])
    normals[-1] = _normal_of(nodes[0 if closed else -1] - nodes[-2])


@kernel
def measure(nodes: Array, closed: bool) -> tuple[float, float, float, float]:
    """Length, signed area, and the shortest and longest segment."""
    length, area, shortest, longest = 0.0, 0.0, np.inf, 0.0
    for index in range(len(nodes) - 1 + closed):
        following = nodes[wrap(index + 1, len(nodes))]
        segment = norm(following - nodes[index])
        length += segment
        area += cross(nodes[index], following) / 2
        shortest, longest = min(shortest, segment), max(longest, segment)
    return length, area, shortest, longest


@kernel
def respaced(
    nodes: Array, velocity: Array, marks: Array, closed: bool, blur: float
) -> tuple[Array, Array, Array]:
    """Resample if the nodes have bunched, or are too far apart to feel detail of the size `blur`."""
    length, _, shortest, longest = measure(nodes, closed)
    segments = len(nodes) - 1 + closed
    wanted = max(segments, _FEWEST_NODES)
    if length > segments * _WIDEST_SPACING * blur:
        wanted = max(wanted, min(int(length / (_NEW_SPACING * blur)), _MOST_NODES_GROWN))
    if wanted == segments and longest <= 2 * shortest:
        return nodes, velocity, marks

    arc = np.zeros(segments + 1)
    for index in range(segments):
        arc[index + 1] = arc[index] + norm(nodes[wrap(index + 1, len(nodes))] - nodes[index]) + 1e-12
    room = wanted + len(marks) + 2
    new_nodes, new_velocity = np.empty(room, np.complex128), np.empty(room, np.complex128)
    new_marks = np.zeros(room, np.int64)
    filled = first = 0
    # Each stretch between marked nodes is divided evenly on its own, so those nodes stay put.
    for last in range(1, segments + 1):
        if last < segments and marks[last] == 0:
            continue
        pieces = max(1, round(wanted * arc[last] / arc[segments]) - filled)
        new_marks[filled] = marks[first]
        source = first
        for piece in range(pieces):
            position = arc[first] + (arc[last] - arc[first]) * piece / pieces
            while source < last - 1 and arc[source + 1] < position:
                source += 1
            share = (position - arc[source]) / max(arc[source + 1] - arc[source], 1e-12)
            following = wrap(source + 1, len(nodes))
            new_nodes[filled] = nodes[source] + share * (nodes[following] - nodes[source])
            new_velocity[filled] = velocity[source] + share * (velocity[following] - velocity[source])
            filled += 1
        first = last
    if not closed:
        new_nodes[filled], new_velocity[filled], new_marks[filled] = nodes[-1], velocity[-1], marks[-1]
        filled += 1
    return new_nodes[:filled], new_velocity[:filled], new_marks[:filled]


@inline
def _doubtful_stretches(nodes: Array, closed: bool) -> Array:
    """Whether each may cross itself or a later one. Not if it and the next keep one heading, and no other is near."""
    count, segments = len(nodes), len(nodes) - 1 + closed
    stretches = (segments + _STRETCH - 1) // _STRETCH
    boxes, doubtful = np.empty((stretches, 4)), np.zeros(stretches, np.bool_)
    for stretch in range(stretches):
        first = stretch * _STRETCH
        left = right = nodes[first].real
        top = bottom = nodes[first].imag
        for index in range(first + 1, min(first + _STRETCH, segments) + 1):
            node = nodes[wrap(index, count)]
            left, right, top, bottom = (
                min(left, node.real),
                max(right, node.real),
                min(top, node.imag),
                max(bottom, node.imag),
            )
        boxes[stretch, 0], boxes[stretch, 1], boxes[stretch, 2], boxes[stretch, 3] = left, right, top, bottom
        last = min(first + 2 * _STRETCH, segments)
        heading, least = nodes[wrap(last, count)] - nodes[first], np.inf
        for index in range(first, last):
            least = min(least, dot(nodes[wrap(index + 1, count)] - nodes[index], heading))
        doubtful[stretch] = not least > 0
        for earlier in range(stretch - 1):
            is_beside = (boxes[earlier, 0] <= right) & (boxes[earlier, 1] >= left)
            doubtful[earlier] |= is_beside & (boxes[earlier, 2] <= bottom) & (boxes[earlier, 3] >= top)
    return doubtful


@kernel
def first_crossing(nodes: Array, closed: bool) -> tuple[int, int]:
    """Two segments that cross, by their first nodes, or (-1, -1)."""
    count = len(nodes)
    segments = count - 1 + closed
    per_segment = 1 / (measure(nodes, closed)[3] + 1e-9)
    doubtful = _doubtful_stretches(nodes, closed)
    for first in range(segments - 2):
        if not doubtful[first // _STRETCH]:
            continue
        start, along = nodes[first], nodes[first + 1] - nodes[first]
        second = first + 2
        while second < segments - (closed and first == 0):
            offset = nodes[second] - start
            # A node k segment lengths away cannot lead to a crossing within the next k - 2 segments.
            clear = int(max(abs(offset.real), abs(offset.imag)) * per_segment) - 1
            if clear < 1:
                other = nodes[wrap(second + 1, count)] - nodes[second]
                straddles = cross(along, offset) * cross(along, offset + other) < -1e-18
                if straddles and cross(other, offset) * cross(other, offset - along) < -1e-18:
                    return first, second
            second += max(clear, 1)
    return -1, -1


@kernel
def untangled(nodes: Array, velocity: Array, marks: Array, closed: bool) -> tuple[Array, Array, Array]:
    """Cut off the smaller loop at each crossing. A loop that is pinned or held is turned over instead."""
    for _ in range(len(nodes)):
        first, second = first_crossing(nodes, closed)
        if first < 0:
            break
        count, inner = len(nodes), second - first
        is_inner = not closed or abs(_area(nodes, first + 1, inner)) <= abs(
            _area(nodes, second + 1, count - inner)
        )
        is_turned, order, kept = (count - inner if is_inner else inner) < 3, np.empty(count, np.int64), 0
        for node in range(count):
            if (first < node <= second) == is_inner:
                is_turned |= marks[node] & ~CORNER != 0
            else:
                order[kept], kept = node, kept + 1
        for node in range(count * is_turned):
            order[node], kept = first + 1 + second - node if first < node <= second else node, count
        nodes, velocity, marks = (
            _taken(nodes, order, kept),
            _taken(velocity, order, kept),
            _taken(marks, order, kept),
        )
    return nodes, velocity, marks


@inline
def _area(nodes: Array, first: int, count: int) -> float:
    """Twice the signed area of the loop of so many nodes."""
    area, before = 0.0, nodes[wrap(first + count - 1, len(nodes))]
    for index in range(first, first + count):
        node = nodes[wrap(index, len(nodes))]
        area, before = area + cross(before, node), node
    return area


@inline
def _taken(values: Array, order: Array, count: int) -> Array:
    """Indexing by an array takes Numba a second to compile."""
    taken = np.empty(count, values.dtype)
    for index in range(count):
        taken[index] = values[order[index]]
    return taken
