"""Shapes to wrap a texture round. Each fits the unit sphere with y up; one unit of UV is one tile."""

from collections.abc import Callable
from functools import cache

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.triangles import grid_triangles
from engine.render.uv_mesh import UvMesh


def _grid(columns: int, rows: int) -> list[Array]:
    return list(np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(0, 1, rows + 1)))


def _joined(patches: list[tuple[Array, ...]], convex: bool) -> UvMesh:
    """Grids of (x, y, z, u, v) as one mesh, scaled to touch the unit sphere."""
    starts = np.cumsum([0] + [patch[0].size for patch in patches])
    indices = [
        start + np.arange(x.size).reshape(x.shape) for start, (x, *_) in zip(starts, patches, strict=False)
    ]
    triangles = np.concatenate([grid_triangles(grid).reshape(-1, 3) for grid in indices])
    table = np.concatenate([np.stack(patch, -1).reshape(-1, 5) for patch in patches])
    return UvMesh.build(
        table[:, :3] / np.linalg.norm(table[:, :3], axis=1).max(), triangles, table[:, 3:], convex
    )


def plane(aspect: float = 1.0) -> UvMesh:
    """One tile, `aspect` times as wide as high, facing +z."""
    u, v = _grid(8, 8)
    return _joined([((u - 0.5) * aspect, v - 0.5, 0 * u, u, v)], convex=True)


def sphere() -> UvMesh:
    """An inflated cube with equal angles, a tile a face, so it has no poles.

    No tiling covers a sphere without a cut: here they run round three sides of the top and bottom faces.
    """
    u, v = _grid(32, 32)
    right, up = np.tan((np.array([u, v]) - 0.5) * np.pi / 2)
    out = 1 / np.sqrt(1 + right**2 + up**2)
    right, up = right * out, up * out
    faces = [
        (right, up, out),
        (out, up, -right),
        (-right, up, -out),
        (-out, up, right),
        (right, out, -up),
        (right, -out, up),
    ]
    return _joined([(*face, u, v) for face in faces], convex=True)


def cylinder() -> UvMesh:
    """Three tiles round, with flat caps at the same scale."""
    radius, half_height = 3 / (2 * np.pi), 0.56
    around, along = _grid(120, 8)
    x, z = radius * np.sin(2 * np.pi * around), radius * np.cos(2 * np.pi * around)
    y = (2 * along - 1) * half_height
    patches: list[tuple[Array, ...]] = [(x, y, z, 3 * around, y)]
    for sign, reach in ((1, 1 - along), (-1, along)):
        patches.append((x * reach, 0 * y + sign * half_height, z * reach, x * reach, -sign * z * reach))
    return _joined(patches, convex=True)


def torus() -> UvMesh:
    """Four tiles by two, mapped conformally: texels stay square, and are smaller inside the hole."""
    ring, tube = np.sqrt(5), 1.0  # the ratio at which a conformal map is twice as long as wide
    around, through = _grid(144, 56)
    half = np.pi * (through - 0.5)
    v = 2 / np.pi * np.arctan2(np.sqrt(ring - tube) * np.sin(half), np.sqrt(ring + tube) * np.cos(half))
    reach, turn = ring + tube * np.cos(2 * half), 2 * np.pi * around
    x, y, z = reach * np.sin(turn), tube * np.sin(2 * half), reach * np.cos(turn)
    tilt = np.radians(35)  # so that the hole shows from the front
    y, z = y * np.cos(tilt) - z * np.sin(tilt), y * np.sin(tilt) + z * np.cos(tilt)
    return _joined([(x, y, z, 4 * around, v)], convex=False)


def draped_sheet() -> UvMesh:
    """A curtain gathered at the top. Each row is a curve of the same length, so the cloth barely stretches."""
    across, up = _grid(150, 60)
    drop = 1 - up
    phase = (
        2
        * np.pi
        * (4.5 * across + 0.22 * np.sin(7 * across + 1) + 0.16 * drop * np.sin(9 * across + 2 * drop))
    )
    heading = (1.3 - 0.42 * drop) * np.sin(phase) + 0.3 * up**2 * np.sin(2 * phase + 1) + 0.7 * (across - 0.5)
    width, height = 2.2, 1.35
    x, z = (np.cumsum(step, 1) * width / 150 for step in (np.cos(heading), -np.sin(heading)))
    x, z = x - x.mean(1, keepdims=True), z - z.mean(1, keepdims=True)
    y = (up - 0.5) * height + 0.12 * drop * (x**2 - z)
    return _joined([(x, y, z, across * width / height, up)], convex=False)


_BUILDERS: dict[str, Callable[[], UvMesh]] = {
    build.__name__: build for build in (plane, sphere, cylinder, torus, draped_sheet)
}
SURFACES = {name: name.replace("_", " ").capitalize() for name in _BUILDERS}


@cache
def surface(name: str) -> UvMesh:
    if name not in SURFACES:
        raise InputError(f"There is no surface called {name!r}. Choose from {', '.join(SURFACES)}.")
    return _BUILDERS[name]()
