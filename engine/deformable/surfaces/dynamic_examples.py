"""One synthetic scene for each kind of dynamic surface."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Array
from engine.deformable.surfaces.attraction import Target
from engine.deformable.surfaces.dynamic import Material
from engine.deformable.surfaces.grids import Kind, Surface, start_surface
from engine.deformable.surfaces.phantoms import LUMPY_CENTRE, LUMPY_CREDIT, lumpy_scan
from engine.records.volume import Volume

# Each hill is x, y, height and width.
_HILLS = ((-20, 16, 34, 14), (22, 22, 22, 12), (16, -20, 16, 15), (-22, -24, -10, 12), (2, 2, -6, 9))


@dataclass(frozen=True)
class Example:
    kind: Kind
    credit: str
    load: Callable[[], Volume | Array]
    centre: tuple[float, ...]
    size: tuple[float, ...]
    material: Material

    @cached_property
    def target(self) -> Target:
        return Target.of(self.load())

    @property
    def start(self) -> Surface:
        return start_surface(self.kind, self.centre, self.size)


def hill_heights(x: Array, y: Array) -> Array:
    """The truth of `hill_points`."""
    hills = [
        top * np.exp(-((x - at_x) ** 2 + (y - at_y) ** 2) / (2 * width**2))
        for at_x, at_y, top, width in _HILLS
    ]
    return np.sum(hills, axis=0)


def hill_points() -> Array:
    """(4000, 3) noisy heights over a square of side 100 about the origin."""
    random = np.random.default_rng(0)
    x, y = random.uniform(-50, 50, (2, 4000))
    return np.stack([x, y, hill_heights(x, y) + random.normal(0, 0.4, len(x))], axis=1)


def vase_radii(turn: Array, z: Array) -> Array:
    """The truth of `vase_points`: a belly with twisted flutes, a neck and a lip."""
    belly = np.exp(-(((z + 14) / 24) ** 2))
    return 11 + belly * (18 + 3 * np.cos(5 * turn + z / 12)) + 10 * np.exp(-(((z - 54) / 15) ** 2))


def vase_points() -> Array:
    """(5000, 3) noisy points on a vase 100 high about the z axis."""
    random = np.random.default_rng(0)
    turn, z = random.uniform(0, 2 * np.pi, 5000), random.uniform(-50, 50, 5000)
    radius = vase_radii(turn, z) + random.normal(0, 0.3, len(z))
    return np.stack([radius * np.cos(turn), radius * np.sin(turn), z], axis=1)


EXAMPLES: dict[Kind, Example] = {
    "balloon": Example(
        "balloon", LUMPY_CREDIT, lumpy_scan, LUMPY_CENTRE, (20, 20, 20), Material(pressure=0.25)
    ),
    "tube": Example(
        "tube",
        "Synthetic: noisy points on a fluted vase.",
        vase_points,
        (0, 0, 0),
        (76, 76, 100),
        Material(tension=0.001, rigidity=0.00001, damping=1.5),
    ),
    "sheet": Example(
        "sheet",
        "Synthetic: noisy points on hills.",
        hill_points,
        (0, 0, 42),
        (100, 100, 100),
        Material(rigidity=0.00001, damping=1.5),
    ),
}
