"""The built-in worlds."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.deformable.elastic.cloth import Cloth
from engine.deformable.elastic.conditions import Conditions
from engine.deformable.elastic.curve import Curve
from engine.deformable.elastic.looks import capsule, closed_grid, colour_ramp, floor
from engine.deformable.elastic.mesh_obstacle import MeshObstacle
from engine.deformable.elastic.solid import Solid
from engine.deformable.elastic.world import World
from engine.errors import InputError
from engine.render.mesh import Mesh

MAX_TRIANGLES = 1_000_000
SCENES = {
    "spring": "Spring",
    "flag": "Flag in the wind",
    "sheet": "Sheet on a sphere",
    "robe": "Robe on a figure",
    "jelly": "Jelly",
}
_RED, _CREAM, _BLUE, _GOLD = (0.62, 0.03, 0.04), (0.85, 0.8, 0.68), (0.03, 0.13, 0.48), (0.85, 0.52, 0.08)
_STEEL, _WOOD = (0.35, 0.36, 0.4), (0.62, 0.42, 0.25)


@cache
def scene(name: str) -> World:
    if name not in SCENES:
        raise InputError(f"There is no scene called {name!r}. Choose one of {', '.join(SCENES)}.")
    return {"spring": spring, "flag": flag, "sheet": sheet, "robe": robe, "jelly": jelly}[name]()


def spring() -> World:
    turns, per_turn = 11, 18
    along = np.linspace(0, 1, turns * per_turn + 1)
    angles = 2 * np.pi * turns * along
    rest = np.column_stack([0.17 * np.cos(angles), 1.9 - 0.55 * along, 0.17 * np.sin(angles)])
    rainbow = np.array(
        [[220, 50, 50], [245, 150, 40], [240, 215, 70], [60, 180, 110], [50, 120, 220], [140, 80, 200]]
    )
    stand = np.array([[-0.7, 0, 0, -0.7, 1.92, 0, 0.025], [-0.7, 1.92, 0, 0.2, 1.92, 0, 0.025]])
    centre = np.array([-0.1, 1.0, 0])
    return World(
        Curve(rest, mass=1.0, stretch=1500.0, bend=2.0, twist=1.6, radius=0.016),
        colour_ramp(rainbow / 255, along),
        Conditions(damping=0.0),
        centre,
        radius=1.15,
        opening_step=28,
        props=[floor(centre, 0.9), *(capsule(part, _STEEL) for part in stand)],
        pins=np.arange(per_turn),
        obstacles=stand[:1],
        clearance=0.03,
        strain_scale=0.02,
    )


def flag(rows: int = 33, columns: int = 48) -> World:
    grid, up, along = _panel(rows, columns)
    ripple = 0.004 * along * np.sin(9 * along + 5 * up)  # a perfect plane has nowhere to buckle
    rest = np.column_stack([0.04 + 1.5 * along, 1.0 + up, ripple])
    colours = np.where((np.floor(up * 6.999) % 2 == 0)[:, None], (0.02, 0.32, 0.42), _CREAM)
    colours[along < 0.16] = _GOLD
    pole = np.array([[0, 0, 0, 0, 2.06, 0, 0.024], [0, 2.09, 0, 0, 2.09, 0, 0.045]])
    return World(
        Cloth(rest, grid, stretch=120.0, bend=2e-5),
        colours,
        Conditions(wind=5.5),
        np.array([0.6, 1.2, 0]),
        radius=1.25,
        opening_step=45,
        props=[floor(np.zeros(3), 0.6), capsule(pole[0], _STEEL), capsule(pole[1], _GOLD)],
        pins=grid[:, 0],
        obstacles=pole,
    )


def sheet(side: int = 43, height: float = 1.25) -> World:
    grid, across, along = _panel(side, side)
    x, z = 1.7 * (along - 0.5), 1.7 * (0.5 - across)
    rest = np.column_stack([x + 0.02, height + 0.03 * x, z + 0.01])
    bands = sum(np.floor(share * 10.999).astype(int) % 2 for share in (along, across))
    ball = np.array([[0, 0.72, 0, 0, 0.72, 0, 0.34], [0, 0, 0, 0, 0.5, 0, 0.05]])
    centre = np.array([0, 0.6, 0])
    return World(
        Cloth(rest, grid, stretch=40.0, bend=3e-5),
        np.array([_CREAM, (0.74, 0.22, 0.18), _RED])[bands],
        Conditions(damping=0.5, friction=0.8),
        centre,
        radius=0.95,
        opening_step=90,
        props=[floor(centre, 1.0), capsule(ball[0], _BLUE, 40), capsule(ball[1], _STEEL)],
        obstacles=ball,
    )


def sheet_over(vertices: Array, triangles: Array, *, z_up: bool = False) -> World:
    """The sheet, dropped on a mesh of any size, which is stood on the floor and scaled to fit under it."""
    if len(triangles) > MAX_TRIANGLES:
        raise InputError(
            f"The mesh has {len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}. Decimate it first."
        )
    vertices = vertices[:, [0, 2, 1]] * (1, 1, -1) if z_up else vertices
    used = vertices[np.unique(triangles)]
    low, high = used.min(0), used.max(0)
    foot = np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
    placed = (vertices - foot) * 0.95 / ((high - low).max() or 1)
    world = sheet(height=float(placed[triangles, 1].max()) + 0.2)
    return replace(
        world,
        props=[world.props[0], Mesh(placed, triangles, np.array(_BLUE))],
        obstacles=np.zeros((0, 7)),
        mesh_obstacle=MeshObstacle.of(placed, triangles),
        centre=np.array([0, 0.45, 0]),
    )


def robe() -> World:
    """A flared cloak, held by its collar and let fall over the shoulders."""
    rings, around = 26, 72
    down = np.repeat(np.linspace(1, 0, rings), around)
    angles = np.tile(np.linspace(0, 2 * np.pi, around, endpoint=False), rings)
    knots = [0, 0.05, 0.22, 1]
    radii, heights = (
        np.interp(down, knots, [0.075, 0.11, 0.29, 0.8]),
        np.interp(down, knots, [1.54, 1.51, 1.46, 0.5]),
    )
    radii *= 1 + 0.03 * down * np.cos(
        11 * angles + np.sin(3 * angles)
    )  # a perfect cone has nowhere to buckle
    rest = np.column_stack([radii * np.sin(angles), heights, radii * np.cos(angles)])
    colours = np.where(((down < 0.07) | (np.abs(down - 0.92) < 0.05))[:, None], _GOLD, (0.36, 0.02, 0.1))
    colours[np.cos(angles) > 0.99] = _GOLD
    middle = [[0, 1.69, 0.01, 0, 1.66, 0.015, 0.095], [0, 1.6, 0, 0, 1.4, 0, 0.05]]
    middle += [[-0.17, 1.39, 0, 0.17, 1.39, 0, 0.07], [0, 1.3, 0.01, 0, 0.95, 0, 0.145]]
    limbs = np.array([[0.19, 1.37, 0, 0.185, 0.92, 0.02, 0.065], [0.08, 0.92, 0, 0.1, 0.07, 0, 0.06]])
    limbs = np.vstack([limbs, [0.1, 0.045, 0, 0.13, 0.045, 0.14, 0.045]])
    figure = np.vstack([middle, limbs, limbs * [-1, 1, 1, -1, 1, 1, 1]])
    centre = np.array([0, 0.9, 0])
    return World(
        Cloth(rest, closed_grid(rings, around), stretch=40.0, bend=3e-5),
        colours,
        Conditions(damping=1.0, friction=0.3),
        centre,
        radius=1.05,
        opening_step=75,
        props=[floor(centre, 0.85), *(capsule(part, _WOOD) for part in figure)],
        pins=np.arange((rings - 1) * around, rings * around),
        obstacles=figure,
        clearance=0.02,
    )


def jelly() -> World:
    """A moulded jelly, dropped askew."""
    across = np.linspace(-1, 1, 11)
    x, up, z = np.meshgrid(across, np.linspace(0, 1, 8), across, indexing="ij")
    x, z = x * np.sqrt(1 - 0.4 * z**2), z * np.sqrt(1 - 0.4 * x**2)
    widths = 0.4 - 0.13 * up - 0.04 * up**4
    lattice = np.stack([widths * x, up * (0.66 - 0.07 * (x**2 + z**2)), widths * z], -1)
    lattice = lattice @ Rotation.from_euler("z", 0.3).as_matrix().T + [0.05, 0.45, 0]
    layers = np.array([[215, 25, 60], [235, 50, 50], [250, 150, 40], [250, 215, 80]]) / 255
    centre = np.array([0, 0.45, 0])
    return World(
        Solid(lattice, stretch=9000.0),
        colour_ramp(layers, up.ravel()),
        Conditions(damping=0.0, friction=0.9),
        centre,
        radius=0.85,
        opening_step=30,
        props=[floor(centre, 0.9)],
        clearance=0.004,
        strain_scale=0.3,
    )


def _panel(rows: int, columns: int) -> tuple[Array, Array, Array]:
    """A grid of indices, and each vertex's place up and along it from 0 to 1.

    Vertices are numbered column by column, so the fewer the rows, the narrower the matrix's band.
    """
    along, up = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows), indexing="ij")
    return np.arange(rows * columns).reshape(columns, rows).T, up.ravel(), along.ravel()
