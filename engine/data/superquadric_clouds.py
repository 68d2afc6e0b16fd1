"""Synthetic point clouds, sampled from superquadrics of known parameters."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.deformable.surfaces.superquadric_shape import Superquadric
from engine.geometry.triangles import normalised


@dataclass(frozen=True, eq=False)
class Cloud:
    points: Array  # (n, 3)
    planted: Superquadric | None = None


def sampled(
    shape: Superquadric, noise: float, seed: int = 0, *, ribs: float = 0.0, count: int = 2000
) -> Cloud:
    """`noise` is a share of the mean size; `ribs` is the height of six ridges, which no superquadric has."""
    random = np.random.default_rng(seed)
    rays = normalised(random.normal(size=(count, 3)))
    ridges = ribs * np.cos(6 * np.arctan2(rays[:, 1], rays[:, 0])) * (1 - rays[:, 2] ** 2)
    return Cloud(
        shape.surface(rays, ridges) + random.normal(0, noise * shape.sizes.mean(), (count, 3)), shape
    )


def random_superquadric(seed: int) -> Superquadric:
    random = np.random.default_rng(seed)
    return Superquadric(
        random.uniform((0.5, 0.5, 1), (1, 1, 2)),
        random.uniform(0.25, 1.4, 2),
        random.uniform(-0.4, 0.4, 2),
        random.uniform(-0.4, 0.4, 2),
        random.normal(size=3),
        Rotation.from_quat(random.normal(size=4)).as_matrix(),
    )


def pepper() -> Cloud:
    return sampled(
        _posed((0.85, 0.75, 1.2), (0.65, 0.9), (0.3, 0.3), (0.2, 0), (-65, 0, -20)), 0.004, ribs=0.1
    )


def banana() -> Cloud:
    return sampled(_posed((0.36, 0.3, 1.6), (0.7, 0.85), (0.15, 0.15), (0, -0.65), (0, 100, 20)), 0.005)


def block() -> Cloud:
    return sampled(_posed((0.8, 0.55, 1.1), (0.25, 0.3), (-0.35, -0.15), (0, 0.15), (-80, -15, 0)), 0.005)


def _posed(*parts: tuple[float, ...]) -> Superquadric:
    """From sizes, squareness, taper, bend, and degrees about x, y and z."""
    sizes, squareness, taper, bend, angles = (np.array(part, float) for part in parts)
    rotation = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    return Superquadric(sizes, squareness, taper, bend, rotation=rotation)


def parameter_error(fitted: Superquadric, planted: Superquadric) -> float:
    """The worst parameter's: sizes and squareness relative to their own values, bend and centre to the mean
    size, and taper and the axes' cosines, which are shares already, as they are."""
    fitted, size = fitted.named_like(planted), planted.sizes.mean()
    scales = {
        "sizes": planted.sizes,
        "squareness": planted.squareness,
        "bend": size,
        "centre": size,
        "taper": 1,
        "rotation": 1,
    }
    return max(
        float(np.abs((getattr(fitted, name) - getattr(planted, name)) / scale).max())
        for name, scale in scales.items()
    )
