"""The snake's equation of motion, stepped semi-implicitly (Kass, Witkin and Terzopoulos, 1987).

With K the pentadiagonal stiffness matrix and u the move of one step,

    (inertia + drag + K) u_new = inertia u_old - K x + f(x),    x_new = x + u_new.

Moves are measured in the level's blur, so that a snake strides on a coarse level and creeps on a fine one.
"""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Array
from engine.deformable.banded import factorise, multiply, row_times, solve, times, wrap
from engine.deformable.potential import Level, sample, sample_into
from engine.deformable.snake_nodes import CORNER, GRIP, dot, fill_normals, measure, norm
from engine.jit import inline, kernel

# A spring also carries the nodes around the one it holds, over this share of the curve's length.
_GRIP_WIDTH = 0.04
_VOLCANO_FORCE = 3.0

# Plain tuples, since Numba is slower to dispatch on named ones and `advance` is called every few steps.
Chain: TypeAlias = tuple[Array, Array, Array, bool]  # nodes, velocity, marks, and whether it is closed
Coefficients: TypeAlias = tuple[float, float, float, float, float]  # from `Material.coefficients`


class Pulls(NamedTuple):
    """What acts on a snake besides the image. By default, nothing."""

    anchors: Array = np.empty(0, np.complex128)  # one for each spring
    volcano: tuple[complex, float] = (0j, 0.0)  # its centre and radius
    load: Array = np.empty(0, np.complex128)  # (n,) a steady force on each node


@kernel
def stiffness(marks: Array, closed: bool, length: float, tension: float, rigidity: float) -> Array:
    """The bands of K = tension D1' D1 + rigidity D2' D2, with no bending term at corners and free ends."""
    count = len(marks)
    radius = max(length, 1e-6) / (2 * math.pi)
    per_radius = (count - 1 + closed) / (2 * math.pi)
    stretching, bending = tension * per_radius**2 / radius, rigidity * per_radius**4 / radius
    bands = np.zeros((count, 3))
    for node in range(count - 1 + closed):
        before, after = wrap(node - 1, count), wrap(node + 1, count)
        bands[node, 0] += stretching
        bands[after, 0] += stretching
        bands[node, 1] -= stretching
        if (closed or node > 0) and not marks[node] & CORNER:
            bands[before, 0] += bending
            bands[node, 0] += 4 * bending
            bands[after, 0] += bending
            bands[before, 1] -= 2 * bending
            bands[node, 1] -= 2 * bending
            bands[before, 2] += bending
    return bands


@kernel
def energies(
    nodes: Array, marks: Array, closed: bool, level: Level, tension: float, rigidity: float
) -> tuple[float, float]:
    """Internal energy x' K x / 2 and image energy, each as a mean over the nodes."""
    bands = stiffness(marks, closed, measure(nodes, closed)[0], tension, rigidity)
    internal = image = 0.0
    for node in range(len(nodes)):
        internal += dot(nodes[node] - nodes[0], row_times(bands, nodes, node)) / (2 * level.blur)
        image += sample(level.field, level.cell, nodes[node] - level.origin, 2)
    return internal / len(nodes), image / len(nodes)


@inline
def _eruption(node: complex, centre: complex, radius: float) -> complex:
    """The volcano: a cone of potential that pushes outwards and ends at `radius`."""
    distance = norm(node - centre) + 1e-9
    return (node - centre) * (_VOLCANO_FORCE * min(1.0, 4 * max(0.0, 1 - distance / radius)) / distance)


@kernel
def _carry(nodes: Array, marks: Array, closed: bool, anchors: Array) -> None:
    """Bring each held node to its anchor, and its neighbours part of the way."""
    count = len(nodes)
    for spring in range(len(anchors)):
        held = 0
        while held < count - 1 and not marks[held] & (GRIP << spring):
            held += 1
        pull = anchors[spring] - nodes[held]
        nodes[held] += pull
        for direction in (-1, 1):
            for offset in range(1, int(3 * _GRIP_WIDTH * count)):
                node = wrap(held + direction * offset, count) if closed else held + direction * offset
                if not 0 <= node < count or marks[node] & ~CORNER:
                    break
                nodes[node] += pull * math.exp(-0.5 * (offset / (_GRIP_WIDTH * count)) ** 2)


@kernel
def advance(
    chain: Chain, level: Level, far_corner: complex, coefficients: Coefficients, pulls: Pulls, steps: int
) -> float:
    """Take `steps` steps in place with one factorisation, staying between 0 and `far_corner`.

    Returns the speed across the curve in the last step, root mean square, in blurs per step.
    """
    nodes, velocity, marks, closed = chain
    anchors, volcano, load = pulls
    tension, rigidity, inertia, drag, balloon = coefficients
    field, cell, blur, origin = level
    count = len(nodes)
    _carry(nodes, marks, closed, anchors)
    length, area, _, _ = measure(nodes, closed)
    pressure = (balloon if area >= 0 else -balloon) if closed else 0.0
    bands = stiffness(marks, closed, length, tension, rigidity)
    system, fixed = np.empty((count, 3)), np.empty(count, np.bool_)
    corners, found = np.empty(count, np.int64), 0
    for node in range(count):  # array expressions would be shorter, but take seconds to compile
        system[node, 0] = bands[node, 0] + (inertia + drag) / blur
        system[node, 1], system[node, 2], fixed[node] = (
            bands[node, 1],
            bands[node, 2],
            marks[node] & ~CORNER != 0,
        )
        corners[found] = node
        found += marks[node] & CORNER != 0
    factors = factorise(system, fixed)
    move = np.empty(count, np.complex128)
    across, felt = np.empty(count, np.complex128), np.empty((count, 3), np.float32)
    for _ in range(steps):
        fill_normals(nodes, closed, across)
        sample_into(field, cell, origin, nodes.view(np.float64), felt)
        multiply(bands, nodes, move)
        for node in range(count):
            # Only the part across the curve changes its shape; the rest would bunch the nodes.
            push = felt[node, 0] * across[node].real + felt[node, 1] * across[node].imag
            move[node] = times(push, across[node]) + times(inertia / blur, velocity[node]) - move[node]
        for corner in corners[:found]:
            along = 1j * across[corner]
            move[corner] += along * dot(complex(felt[corner, 0], felt[corner, 1]), along)
        if pressure != 0:
            # Easing off in the potential's valleys keeps an inflated snake on its edge, not just past it.
            for node in range(count):
                move[node] += times(pressure * math.exp(0.75 * min(felt[node, 2], 0.0)), across[node])
        if volcano[1] > 0:
            for node in range(count):
                move[node] += _eruption(nodes[node], volcano[0], volcano[1])
        for node in range(len(load)):
            move[node] += load[node]
        if not closed:
            # Tension alone would reel a free end in until nothing was left, so its pull is balanced.
            reel = tension * (count - 1) / (2 * math.pi)
            move[0] -= reel * 1j * across[0]
            move[-1] += reel * 1j * across[-1]
        solve(factors, move)
        for node in range(count):
            moved = nodes[node] + move[node]
            moved = complex(
                min(max(moved.real, 0.0), far_corner.real), min(max(moved.imag, 0.0), far_corner.imag)
            )
            velocity[node] = moved - nodes[node]
            nodes[node] = moved
    squares = 0.0
    for node in range(count):
        squares += dot(velocity[node], across[node]) ** 2
    return math.sqrt(squares / count) / blur
