"""A phantom of serial electron-microscope sections: packed cells, and a dendrite that wanders and branches."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.pixels import to_bytes

COUNT, SIDE = 24, 256
THICKNESS = 9.0  # of a section, in pixels
_PIXELS = np.indices((SIDE, SIDE), np.float32)[::-1]  # x and y


@dataclass(frozen=True, eq=False)
class Phantom:
    sections: Array  # (z, h, w) uint8
    truth: Array  # (z, h, w) bool: the dendrite, inside its membrane


def dendrite_phantom(shifted: bool = False) -> Phantom:
    """shifted: every section but the first is moved, turned and slightly warped, as cutting leaves them."""
    arrays = cached_arrays("dendrite-phantom", _build)
    prefix = "shifted_" if shifted else ""
    return Phantom(arrays[f"{prefix}sections"], arrays[f"{prefix}truth"])


def _build() -> dict[str, Array]:
    random = np.random.default_rng(1992)
    grid = np.mgrid[-20 : SIDE + 40 : 36, -20 : SIDE + 40 : 36].reshape(2, -1).T
    centres = grid + random.uniform(-14, 14, grid.shape)
    phases = random.uniform(0, 2 * np.pi, grid.shape)
    greys = random.uniform(0.5, 0.74, len(grid))
    ripples = np.array([[_noise(random, 9) for _ in "xy"] for _ in "ab"]) * 2.2
    slices = []
    for index in range(COUNT):
        x, y = _PIXELS + np.cos(index / 6) * ripples[0] + np.sin(index / 6) * ripples[1]
        depth = _dendrite_depth(x, y, index / (COUNT - 1))
        cells = centres + 7 * np.sin(phases + index / 6)
        section, truth = _section(x, y, cells, greys, depth, random), depth > 1.5
        source = _misplaced(random) if index else _PIXELS[::-1]
        moved = ndimage.map_coordinates(section, source, order=1, mode="mirror")
        moved_truth = ndimage.map_coordinates(depth, source, order=1, mode="nearest") > 1.5
        slices.append((to_bytes(section), truth, to_bytes(moved), moved_truth))
    names = ("sections", "truth", "shifted_sections", "shifted_truth")
    return {name: np.array(stack) for name, stack in zip(names, zip(*slices, strict=True), strict=True)}


def _noise(random: np.random.Generator, grain: float) -> Array:
    field = ndimage.gaussian_filter(random.standard_normal((SIDE, SIDE), np.float32), grain, mode="wrap")
    return (field - field.mean()) / field.std()


def _dendrite_depth(x: Array, y: Array, along: float) -> Array:
    """Roughly the pixels from the membrane, positive inside, a share `along` of the way through the stack."""
    trunk_x, trunk_y = 124 + 13 * np.sin(5 * along), 128 + 14 * np.cos(4 * along)
    parted = max(along - 0.25, 0) ** 1.2 / 0.75**1.2
    limbs = [
        (trunk_x - 46 * parted, trunk_y - 14 * parted, 30 - 10 * along + 2 * np.sin(13 * along)),
        (trunk_x + 72 * parted, trunk_y + 22 * parted, 25 - 8 * along + 1.5 * np.cos(11 * along)),
    ]
    depths = [radius - np.hypot(x - across, y - down) for across, down, radius in limbs]
    return 3 * np.logaddexp(depths[0] / 3, depths[1] / 3)


def _section(
    x: Array, y: Array, cells: Array, greys: Array, depth: Array, random: np.random.Generator
) -> Array:
    distances, nearest = KDTree(cells).query(np.stack([x, y], -1), k=2)
    wall = np.where(depth > 0, depth, np.minimum((distances[..., 1] - distances[..., 0]) / 2, -depth))
    grey = np.where(depth > 0, 0.76, greys[nearest[..., 0]])
    mitochondria = (nearest[..., 0] % 4 == 0) * np.clip(np.minimum(7 - distances[..., 0], wall - 3), 0, 1)
    grey -= mitochondria * (depth < 0) * (0.26 + 0.06 * np.sin(1.4 * (x + y)))
    vesicles = np.clip(_noise(random, 1.8) - 1.6, 0, 1)
    grey -= vesicles * np.where(depth > 0, 0.22, 0.36)
    stain = np.clip(0.85 + 0.12 * _noise(random, 6), 0, 1) * np.exp(-((wall / 1.9) ** 2))
    return grey + stain * (0.14 - grey) + 0.045 * _noise(random, 0.7) + 0.015 * _noise(random, 10)


def _misplaced(random: np.random.Generator) -> Array:
    """(2, h, w): the row and column that each pixel of a misplaced section shows."""
    angle, middle = np.radians(random.uniform(-4, 4)), (SIDE - 1) / 2
    x, y = _PIXELS - middle
    turned = np.array([np.sin(angle) * x + np.cos(angle) * y, np.cos(angle) * x - np.sin(angle) * y])
    warp = 1.5 * np.array([_noise(random, 28), _noise(random, 28)])
    return turned + middle + random.uniform(-10, 10, (2, 1, 1)) + warp
