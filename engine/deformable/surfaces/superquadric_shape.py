"""A superellipsoid with taper and bend: the global part of Terzopoulos and Metaxas's (1991) model."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Array

# Where each part lies in the vector of generalised coordinates.
CENTRE, TURN, SIZES = slice(0, 3), slice(3, 6), slice(6, 9)
SQUARENESS, TAPER, BEND = slice(9, 11), slice(11, 13), slice(13, 15)
_NARROWEST = 0.05  # the taper's factor, for points far beyond the ends


@dataclass(frozen=True, eq=False)
class Superquadric:
    """In its own frame, with its axis along z and h = z / sizes[2], a point of the superellipsoid moves to
    (x, y) * (1 + taper * h) + bend * cos(pi * h / 2).

    sizes: the three half-lengths.
    squareness: along the axis and round it; 0.1 is square, 1 round and 2 pointed.
    taper: along x and y, between -1 and 1.
    bend: how far the middle lies from the line between the ends, along x and y.
    rotation: its columns are the shape's axes.
    """

    sizes: Array
    squareness: Array = field(default_factory=lambda: np.ones(2))
    taper: Array = field(default_factory=lambda: np.zeros(2))
    bend: Array = field(default_factory=lambda: np.zeros(2))
    centre: Array = field(default_factory=lambda: np.zeros(3))
    rotation: Array = field(default_factory=lambda: np.eye(3))

    @classmethod
    def from_coordinates(cls, coordinates: Array) -> "Superquadric":
        sizes, squareness, taper, bend, centre = (
            coordinates[part] for part in (SIZES, SQUARENESS, TAPER, BEND, CENTRE)
        )
        return cls(
            sizes, squareness, taper, bend, centre, Rotation.from_rotvec(coordinates[TURN]).as_matrix()
        )

    def surface(self, rays: Array, displacements: Array | float = 0.0) -> Array:
        """The (n, 3) points of the material coordinates `rays`, which are directions from the centre before
        sizes, taper and bend apply. A displacement of 0.1 lengthens its ray by a tenth."""
        unit = rays * ((1 + displacements) / _gauge(rays.T, self.squareness)[0])[:, None]
        height, local = unit[:, 2:], unit * self.sizes
        local[:, :2] *= np.maximum(1 + self.taper * height, _NARROWEST)
        local[:, :2] += self.bend * np.cos(np.pi / 2 * height)
        return np.asarray(local @ self.rotation.T + self.centre)

    def named_like(self, other: "Superquadric") -> "Superquadric":
        """The same surface, by whichever of its eight equivalent frames is nearest to `other`'s."""
        turn = max(
            Rotation.create_group("D4").as_matrix().round(),
            key=lambda turn: np.trace(other.rotation.T @ self.rotation @ turn),
        )
        across = turn[:2, :2]
        taper = turn[2, 2] * self.taper @ np.abs(across)
        sizes = self.sizes @ np.abs(turn)
        return Superquadric(
            sizes, self.squareness, taper, self.bend @ across, self.centre, self.rotation @ turn
        )


def locate(coordinates: Array, points: Array) -> tuple[Array, Array, Array]:
    """Where (n, 3) points lie on each of k shapes, given as (k, 15) generalised coordinates.

    Returns their rays (3, k, n); how far beyond the surface they are, as a share of the ray (k, n); and the
    distance along the surface's normal that a whole ray amounts to (k, n).
    """
    turned = Rotation.from_rotvec(coordinates[:, TURN]).as_matrix().transpose(0, 2, 1)
    local = (turned @ (points.T - coordinates[:, CENTRE, None])).transpose(1, 0, 2)
    sizes, squareness, taper, bend = (
        coordinates.T[part, :, None] for part in (SIZES, SQUARENESS, TAPER, BEND)
    )
    height = local[2] / sizes[2]
    narrowing = np.maximum(1 + taper * height, _NARROWEST)
    across = (local[:2] - bend * np.cos(np.pi / 2 * height)) / (sizes[:2] * narrowing)
    rays = np.concatenate([across, height[None]])
    reach, slopes = _gauge(rays, squareness)
    sideways = slopes[:2] / (sizes[:2] * narrowing)
    drift = np.pi / 2 * bend * np.sin(np.pi / 2 * height) - across * sizes[:2] * taper
    lengthways = (slopes[2] + (sideways * drift).sum(0)) / sizes[2]
    return rays, reach - 1, 1 / np.sqrt((sideways**2).sum(0) + lengthways**2)


def _gauge(rays: Array, squareness: Array) -> tuple[Array, Array]:
    """The inside-outside function of (3, ...) points, raised so as to grow linearly along a ray, and its gradient."""
    lengths = np.abs(rays) + 1e-9
    along, around = 2 / squareness
    across = lengths[:2] ** around
    ring = across.sum(0)
    girth, height = ring ** (along / around), lengths[2] ** along
    total = girth + height
    reach = total ** (1 / along)
    shares = np.concatenate([across * (girth / ring), height[None]])
    return reach, np.copysign(shares * (reach / total) / lengths, rays)
