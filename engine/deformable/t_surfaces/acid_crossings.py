"""Where a surface meets the grid: the vertices that it sweeps over, and the edges that it crosses."""

from math import ceil, floor
from typing import TypeAlias

import numpy as np

from engine.arrays import Array
from engine.deformable.t_snakes.acid import NEVER
from engine.deformable.t_surfaces.acid import Grid
from engine.jit import inline, kernel

Point: TypeAlias = tuple[float, float, float]


@inline
def _from(points: Array, node: int, x: float, y: float, z: float) -> Point:
    return points[node, 0] - x, points[node, 1] - y, points[node, 2] - z


@inline
def _determinant(a: Point, b: Point, c: Point) -> float:
    return (
        a[0] * (b[1] * c[2] - b[2] * c[1])
        + a[1] * (b[2] * c[0] - b[0] * c[2])
        + a[2] * (b[0] * c[1] - b[1] * c[0])
    )


@inline
def _holds_origin(a: Point, b: Point, c: Point, d: Point) -> bool:
    weights = _determinant(b, c, d), _determinant(c, a, d), _determinant(a, b, d), _determinant(b, a, c)
    least, most = min(weights), max(weights)
    return (least > -1e-12) != (most < 1e-12)


@inline
def _span(old: Array, new: Array, a: int, b: int, c: int, axis: int, size: int) -> tuple[int, int]:
    values = old[a, axis], old[b, axis], old[c, axis], new[a, axis], new[b, axis], new[c, axis]
    return max(ceil(min(values)), 1), min(floor(max(values)) + 1, size - 1)


@kernel
def burn(grid: Grid, triangles: Array, old: Array, new: Array, step: int) -> Array:
    """Burn, and return, the vertices in the prism that each triangle has swept.

    A vertex must adjoin a burnt one, so that a piece of surface never appears from nowhere.
    """
    shape, offsets, burnt_at = grid
    burnt = []
    for index in range(len(triangles)):
        first, second, third = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        # In this order, neighbouring prisms split their shared side along the same diagonal.
        a, c = min(first, second, third), max(first, second, third)
        b = first + second + third - a - c
        xs = _span(old, new, a, b, c, 0, shape[0])
        ys = _span(old, new, a, b, c, 1, shape[1])
        zs = _span(old, new, a, b, c, 2, shape[2])
        for x in range(xs[0], xs[1]):
            for y in range(ys[0], ys[1]):
                for z in range(zs[0], zs[1]):
                    vertex = x * offsets[4] + y * offsets[2] + z
                    if burnt_at[vertex] != NEVER:
                        continue
                    old_b, old_c = _from(old, b, x, y, z), _from(old, c, x, y, z)
                    new_a, new_b = _from(new, a, x, y, z), _from(new, b, x, y, z)
                    if not (
                        _holds_origin(_from(old, a, x, y, z), old_b, old_c, new_a)
                        or _holds_origin(old_b, old_c, new_a, new_b)
                        or _holds_origin(old_c, new_a, new_b, _from(new, c, x, y, z))
                    ):
                        continue
                    for direction in range(1, 8):
                        reach = offsets[direction]
                        if min(burnt_at[vertex - reach], burnt_at[vertex + reach]) != NEVER:
                            burnt_at[vertex] = step
                            burnt.append(vertex)
                            break
    return np.array(burnt)


@inline
def _pierce(a: Point, b: Point, c: Point, u: float, v: float) -> tuple[float, int]:
    """The height at which the vertical line through (u, v) meets a triangle, and 1 if that faces up, -1 if
    down, or 0 for a miss."""
    weight_a = (b[0] - u) * (c[1] - v) - (b[1] - v) * (c[0] - u)
    weight_b = (c[0] - u) * (a[1] - v) - (c[1] - v) * (a[0] - u)
    weight_c = (a[0] - u) * (b[1] - v) - (a[1] - v) * (b[0] - u)
    facing = int(min(weight_a, weight_b, weight_c) > -1e-13) - int(max(weight_a, weight_b, weight_c) < 1e-13)
    return (weight_a * a[2] + weight_b * b[2] + weight_c * c[2]) / (weight_a + weight_b + weight_c), facing


@inline
def _sheared(points: Array, node: int, axes: tuple[int, int, int], lean_u: int, lean_v: int) -> Point:
    height = points[node, axes[2]]
    return points[node, axes[0]] - lean_u * height, points[node, axes[1]] - lean_v * height, height


@kernel
def intersect(grid: Grid, slot: Array, triangles: Array, points: Array, count: int) -> Array:
    """For the `count` edges with a slot, the last exit through a triangle, from the burnt end; else -1."""
    _, offsets, burnt_at = grid
    fractions = np.full(count, -1.0)
    for direction in range(1, 8):
        # Shear space so that the edges in this direction lie on vertical lines through whole (u, v).
        up = 0 if direction & 4 else 1 if direction & 2 else 2
        axes = (up + 1) % 3, (up + 2) % 3, up
        lean_u, lean_v = direction >> (2 - axes[0]) & 1, direction >> (2 - axes[1]) & 1
        stride_u, stride_v = offsets[4 >> axes[0]], offsets[4 >> axes[1]]
        for index in range(len(triangles)):
            a = _sheared(points, triangles[index, 0], axes, lean_u, lean_v)
            b = _sheared(points, triangles[index, 1], axes, lean_u, lean_v)
            c = _sheared(points, triangles[index, 2], axes, lean_u, lean_v)
            first_u, last_u = ceil(min(a[0], b[0], c[0])), floor(max(a[0], b[0], c[0]))
            first_v, last_v = ceil(min(a[1], b[1], c[1])), floor(max(a[1], b[1], c[1]))
            if (first_u > last_u) | (first_v > last_v):
                continue
            for u in range(first_u, last_u + 1):
                for v in range(first_v, last_v + 1):
                    height, facing = _pierce(a, b, c, u, v)
                    if not facing:
                        continue
                    vertex = u * stride_u + v * stride_v + int(height) * offsets[direction]
                    found = slot[8 * vertex + direction] - 1
                    if found >= 0 and (burnt_at[vertex] != NEVER) == (facing > 0):
                        along = height - int(height)
                        fractions[found] = max(fractions[found], along if facing > 0 else 1 - along)
    return fractions
