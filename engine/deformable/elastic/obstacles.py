"""Contact and Coulomb friction with the floor, y = 0, and with capsules.

A capsule is a row of seven: two ends and a radius. A sphere is a capsule whose ends coincide.
"""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array
from engine.geometry.vectors import add_to, blend, dot, minus, row
from engine.jit import kernel


@kernel
def nearest_planes(points: Array, capsules: Array) -> tuple[Array, Array]:
    """(n, 2, 3) normals and (n, 2) distances of each point's two nearest obstacles, the nearer first.

    Obstacles are convex, so a point that keeps outside these tangent planes cannot jump through them.
    """
    normals, distances = np.zeros((len(points), 2, 3)), np.zeros((len(points), 2))
    for i in range(len(points)):
        near = far = (0.0, 1.0, 0.0)
        near_distance, far_distance = points[i, 1], 1e6
        for k in range(len(capsules)):
            start = row(capsules, k)
            axis = minus((capsules[k, 3], capsules[k, 4], capsules[k, 5]), start)
            offset = minus(row(points, i), start)
            along = min(max(dot(offset, axis) / (dot(axis, axis) + 1e-20), 0.0), 1.0)
            outward = blend(1.0, offset, -along, axis)
            length = np.sqrt(dot(outward, outward) + 1e-20)
            if length - capsules[k, 6] < far_distance:
                far, far_distance = blend(1 / length, outward, 0.0, outward), length - capsules[k, 6]
                if far_distance < near_distance:
                    near, near_distance, far, far_distance = far, far_distance, near, near_distance
        add_to(normals[i], 0, 1.0, near)
        add_to(normals[i], 1, 1.0, far)
        distances[i, 0], distances[i, 1] = near_distance, far_distance
    return normals, distances


@kernel
def contact_energy(
    points: Array, normals: Array, levels: Array, holds: Array, grips: Array, springs: Array, gradient: Array
) -> float:
    """Springs keep normal · point above each level.

    Friction is a spring along the nearer plane to where the point took hold. It slips once it is longer than
    `grips`, the friction coefficient times the depth of the contact.
    """
    energy = 0.0
    for i in range(len(points)):
        point = row(points, i)
        for k in range(2):
            normal = (normals[i, k, 0], normals[i, k, 1], normals[i, k, 2])
            depth = levels[i, k] - dot(normal, point)
            if depth > 0:
                energy += springs[i] * depth * depth / 2
                add_to(gradient, i, -springs[i] * depth, normal)
            if k == 0 and grips[i] > 0:
                offset = minus(point, row(holds, i))
                slip = blend(1.0, offset, -dot(offset, normal), normal)
                length = np.sqrt(dot(slip, slip) + 1e-30)
                held = min(length, grips[i])
                energy += springs[i] * held * (length - held / 2)
                add_to(gradient, i, springs[i] * held / length, slip)
    return energy


def pushed_out(points: Array, nearest: Callable[[Array], tuple[Array, Array]], clearance: float) -> Array:
    """The points, moved where need be to `clearance` from the obstacles."""
    points, inside = points.copy(), np.arange(len(points))
    for _ in range(8):  # in a crease, leaving one obstacle may enter the next
        normals, distances = nearest(points[inside])
        deep = distances[:, 0] < clearance - 1e-6
        if not deep.any():
            break
        inside = inside[deep]
        points[inside] += (clearance - distances[deep, :1]) * normals[deep, 0]
    return points
