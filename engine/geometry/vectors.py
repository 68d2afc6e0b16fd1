"""Three-vectors as tuples, which kernels keep in registers."""

from typing import TypeAlias

from engine.arrays import Array
from engine.jit import inline

Vector: TypeAlias = tuple[float, float, float]


@inline
def row(points: Array, index: int) -> Vector:
    return points[index, 0], points[index, 1], points[index, 2]


@inline
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def blend(weight_a: float, a: Vector, weight_b: float, b: Vector) -> Vector:
    return (
        weight_a * a[0] + weight_b * b[0],
        weight_a * a[1] + weight_b * b[1],
        weight_a * a[2] + weight_b * b[2],
    )


@inline
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def add_to(points: Array, index: int, weight: float, vector: Vector) -> None:
    points[index, 0] += weight * vector[0]
    points[index, 1] += weight * vector[1]
    points[index, 2] += weight * vector[2]
