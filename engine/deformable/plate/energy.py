"""The spline's energy on a grid, as a linear system.

E(f) = 1/2 sum rigidity [tension (fx^2 + fy^2) + (1 - tension) (fxx^2 + 2 fxy^2 + fyy^2)] + springs to the data

Each squared difference has the least rigidity of the nodes it touches, so a line of zeros cuts the surface.
"""

import numpy as np

from engine.arrays import Array
from engine.deformable.plate.stencils import empty_grid, empty_stencil
from engine.jit import inline, kernel

SPRING = 40.0  # the stiffness of a data point, beside a plate of rigidity 1
_SLACK = 1e-9  # a trace of membrane everywhere, which levels what the data leave free to tilt


def assemble(points: Array, values: Array, rigidity: Array, tension: Array) -> tuple[Array, Array]:
    """The stencil and the load, from (h, w) maps. The unit of length is the mean spacing of the points."""
    membrane, plate = tension * min(1.0, len(points) / tension.size), 1 - tension
    usual = np.mean(membrane + plate)  # so that the springs hold a membrane as they do a plate
    stencil = empty_stencil(*tension.shape)
    load = empty_grid(stencil)
    _add_smoothness(stencil, rigidity, membrane / usual, plate / usual)
    _add_springs(stencil, load, points, values, rigidity)
    return stencil, load


@inline
def _add_slope(stencil: Array, y: int, x: int, dy: int, dx: int, weight: float) -> None:
    stencil[y + 2, 0, x + 2] += weight
    stencil[y + 2 + dy, 0, x + 2 + dx] += weight
    stencil[y + 2, 5 * dy + dx, x + 2] -= weight


@kernel
def _add_smoothness(stencil: Array, rigidity: Array, membrane: Array, plate: Array) -> None:
    """Each squared difference is written as a sum of squared differences of two nodes."""
    height, width = rigidity.shape
    for y in range(height):
        for x in range(width):
            for dy in range(2):
                dx = 1 - dy
                if y + dy >= height or x + dx >= width:
                    continue
                least = min(rigidity[y, x], rigidity[y + dy, x + dx])
                stretch = least * min(membrane[y, x], membrane[y + dy, x + dx])
                _add_slope(stencil, y, x, dy, dx, stretch + _SLACK)  # fx^2 or fy^2
                if y >= dy and x >= dx:  # fxx^2 or fyy^2
                    bend = min(least, rigidity[y - dy, x - dx]) * plate[y, x]
                    _add_slope(stencil, y, x, dy, dx, 2 * bend)
                    _add_slope(stencil, y - dy, x - dx, dy, dx, 2 * bend)
                    _add_slope(stencil, y - dy, x - dx, 2 * dy, 2 * dx, -bend)
            if y + 1 < height and x + 1 < width:  # 2 fxy^2
                twist = 2 * _least_of_cell(rigidity, y, x) * _least_of_cell(plate, y, x)
                for side in range(2):
                    _add_slope(stencil, y + side, x, 0, 1, twist)
                    _add_slope(stencil, y, x + side, 1, 0, twist)
                    _add_slope(stencil, y, x + side, 1, 1 - 2 * side, -twist)


@inline
def _least_of_cell(field: Array, y: int, x: int) -> float:
    return min(min(field[y, x], field[y, x + 1]), min(field[y + 1, x], field[y + 1, x + 1]))


@inline
def _lagrange(position: float, size: int, count: int, weights: Array) -> int:
    """Fills in the weights of the `count` nodes nearest to a position on an axis, and gives the first of them."""
    first = min(max(int(position + 1 - count / 2), 0), size - count)
    for node in range(count):
        weights[node] = 1
        for other in range(count):
            if other != node:
                weights[node] *= (position - first - other) / (node - other)
    return first


@kernel
def _add_springs(stencil: Array, load: Array, points: Array, values: Array, rigidity: Array) -> None:
    """A spring holds the quadratic through 3 x 3 nodes; beside a jump, the cell or the nearest node."""
    height, width = rigidity.shape
    down, across = np.empty(3), np.empty(3)
    for point in range(len(points)):
        count, top, left, whole = min(3, min(height, width)) + 1, 0, 0, False
        while count > 1 and not whole:
            count -= 1
            top = _lagrange(points[point, 1], height, count, down)
            left = _lagrange(points[point, 0], width, count, across)
            whole = True
            for node in range(count * count):
                whole &= rigidity[top + node // count, left + node % count] > 0
        for node in range(count * count):
            y, x = node // count, node % count
            weight = SPRING * down[y] * across[x]
            if weight != 0:
                load[top + y + 2, left + x + 2] += weight * values[point]
                for other in range(node, count * count):
                    row, column = other // count, other % count
                    entry = 5 * (row - y) + column - x
                    stencil[top + y + 2, entry, left + x + 2] += weight * down[row] * across[column]
