"""Meshes of the bodies and the props."""

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.body import Body
from engine.deformable.elastic.cloth import Cloth
from engine.deformable.elastic.curve import Curve
from engine.deformable.elastic.solid import Solid
from engine.geometry.triangles import grid_triangles, normalised
from engine.render.mesh import Mesh
from engine.render.shading import to_linear

# sRGB, evenly spaced from no strain to the top of the scale.
STRAIN_COLOURS = (
    np.array([[45, 75, 170], [50, 170, 190], [245, 220, 90], [240, 130, 40], [200, 30, 40]]) / 255
)


def colour_ramp(stops: Array, shares: Array) -> Array:
    """(n, 3) linear RGB at `shares` of the way along evenly spaced sRGB stops."""
    places = np.linspace(0, 1, len(stops))
    return to_linear(np.column_stack([np.interp(shares, places, channel) for channel in stops.T]))


def strain_colours(shares: Array) -> Array:
    return colour_ramp(STRAIN_COLOURS, shares)


def closed_grid(rings: int, around: int) -> Array:
    """(rings, around + 1) vertex indices of a tube, whose last column is its first."""
    return around * np.arange(rings)[:, None] + np.arange(around + 1) % around


def skin(body: Body, positions: Array, colours: Array) -> Mesh:
    if isinstance(body, Cloth):
        return Mesh(positions, body.triangles, colours, shine=0.06, gloss=8.0)
    if isinstance(body, Solid):
        used, triangles = np.unique(body.skin, return_inverse=True)
        return Mesh(positions[used], triangles.reshape(-1, 3), colours[used], 0.6, 60.0, translucency=0.8)
    assert isinstance(body, Curve)
    return _wire(positions, body.radius, colours)


def capsule(ends_and_radius: Array, colour: tuple[float, float, float], around: int = 16) -> Mesh:
    start, end, radius = ends_and_radius[:3], ends_and_radius[3:6], ends_and_radius[6]
    axis = normalised(end - start + [0, 1e-9, 0])
    across = normalised(np.cross(axis, np.eye(3)[np.abs(axis).argmin()]))
    quarter = np.linspace(0, np.pi / 2, around // 4 + 1)
    latitudes = np.concatenate([quarter - np.pi / 2, quarter])[:, None]
    centres = np.repeat([start, end], len(quarter), 0) + radius * np.sin(latitudes) * axis
    points, triangles = _rings(centres, axis, across, radius * np.cos(latitudes), around)
    return Mesh(points, triangles, np.array(colour), shine=0.2)


def floor(centre: Array, radius: float) -> Mesh:
    """A disc under `centre`."""
    radii = np.linspace(radius, 0, 12)[:, None]
    points, triangles = _rings(
        np.tile(centre * [1, 0, 1], (len(radii), 1)), np.eye(3)[1], np.eye(3)[0], radii, 48
    )
    return Mesh(points, triangles, np.array([0.42, 0.43, 0.46]), shine=0.0)


def _wire(positions: Array, radius: float, colours: Array, around: int = 8) -> Mesh:
    tangents = normalised(np.gradient(positions, axis=0))
    across = normalised(np.cross(tangents, np.gradient(tangents, axis=0)))
    capped = np.r_[0, : len(positions), -1]
    radii = np.r_[0, np.full(len(positions), radius), 0][:, None]
    points, triangles = _rings(positions[capped], tangents[capped], across[capped], radii, around)
    return Mesh(points, triangles, np.repeat(colours[capped], around, 0), shine=0.5, gloss=40.0)


def _rings(centres: Array, axes: Array, across: Array, radii: Array, around: int) -> tuple[Array, Array]:
    """The points and triangles of a tube through circles about `axes`, each starting towards `across`."""
    angles = np.linspace(0, 2 * np.pi, around, endpoint=False)[:, None]
    spokes = np.cos(angles) * across[..., None, :] + np.sin(angles) * np.cross(axes, across)[..., None, :]
    points = centres[:, None] + radii[:, None] * spokes
    return points.reshape(-1, 3), grid_triangles(closed_grid(len(centres), around)).reshape(-1, 3)
