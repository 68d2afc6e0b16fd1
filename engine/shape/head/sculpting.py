"""The few tools that the head is sculpted with."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from engine.arrays import Array

Profile = Callable[[Array], Array]
Field = Callable[[Array, Array, Array], Array]  # of x, y and z: roughly the distance outside a solid


def profile(knots: dict[float, float], *, monotone: bool = False) -> Profile:
    """The spline through the knots, level beyond them. A monotone one never overshoots, but is less fair."""

    @cache
    def table() -> tuple[Array, Array]:
        # Imported late: it takes half a second, and a start with cached photographs sculpts nothing.
        from scipy.interpolate import CubicSpline, PchipInterpolator

        at, values = np.array(sorted(knots.items())).T
        spline = PchipInterpolator(at, values) if monotone else CubicSpline(at, values, bc_type="natural")
        fine = np.linspace(at[0], at[-1], 2000)
        return fine, spline(fine)

    return lambda where: np.interp(where, *table())


def spaced(steps: dict[float, float]) -> Array:
    """Positions from the first key to the last, about as far apart as the values there say."""
    fine = np.linspace(min(steps), max(steps), 4000)
    count = np.cumsum((fine[1] - fine[0]) / np.interp(fine, list(steps), list(steps.values())))
    return np.interp(np.linspace(count[0], count[-1], round(count[-1]) + 1), count, fine)


def bell(value: Array, centre: Array | float, width: Array | float) -> Array:
    return np.exp(-np.minimum(((value - centre) / width) ** 2, 30))


def mix(first: Array | float, second: Array | float, share: Array | float) -> Array:
    return np.asarray(first + (second - first) * share)


def union(first: Array, second: Array | float, fillet: Array | float) -> Array:
    """The smaller of two distances, rounded where they are within `fillet` of each other."""
    overlap = np.maximum(1 - np.abs(first - second) / fillet, 0)
    return np.minimum(first, second) - overlap**3 * fillet / 6


def intersection(first: Array, second: Array, fillet: Array | float) -> Array:
    return -union(-first, -second, fillet)


def ellipsoid(x: Array, y: Array, z: Array, centre: Sequence[float], radii: Sequence[float]) -> Array:
    scaled = sum(
        ((value - mid) / radius) ** 2 for value, mid, radius in zip((x, y, z), centre, radii, strict=True)
    )
    return (np.sqrt(scaled) - 1) * min(radii)


def cast(field: Field, origins: Array, directions: Array, reach: float) -> Array:
    """Where rays from inside the solid leave it, by bisection."""
    distance = np.full(np.broadcast_shapes(origins.shape, directions.shape)[:-1], reach / 2)
    for halving in range(2, 13):
        points = origins + distance[..., None] * directions
        distance -= np.sign(field(*np.moveaxis(points, -1, 0))) * reach / 2**halving
    return settle(field, origins + distance[..., None] * directions)


def settle(field: Field, points: Array) -> Array:
    """One Newton step of (..., 3) points onto the solid's surface."""
    x, y, z = np.moveaxis(points, -1, 0)
    value, step = field(x, y, z), 1e-4
    slope = (np.stack([field(x + step, y, z), field(x, y + step, z), field(x, y, z + step)]) - value) / step
    return points - np.moveaxis(slope * value / np.maximum((slope**2).sum(0), 0.05), 0, -1)
