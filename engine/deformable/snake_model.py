"""What a snake is: a curve and the material it is made of."""

import math
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.deformable.snake_nodes import CORNER, PIN
from engine.errors import InputError


@dataclass(frozen=True)
class Material:
    """The coefficients of mass v_tt + damping v_t - (tension v_s)_s + (rigidity v_ss)_ss = f + balloon n.

    Arc length is measured in the curve's own radius, length / 2 pi, so a circle of any size and node count
    is squeezed with the force tension + rigidity. A clear edge pulls with about 0.3.

    tension: shortens the curve, like a rubber band (0 to 0.1).
    rigidity: straightens it, like a wire (0 to 0.02; best varied on a logarithmic scale).
    mass: makes it coast and overshoot (0 to 5).
    damping: slows it (0.1 to 3).
    balloon: inflates a closed curve, or deflates it if negative (Cohen, 1991; -0.5 to 0.5).
    """

    tension: float = 0.015
    rigidity: float = 0.0002
    mass: float = 0.6
    damping: float = 0.4
    balloon: float = 0.0

    def __post_init__(self) -> None:
        for name in ("tension", "rigidity", "mass", "damping"):
            if not 0 <= getattr(self, name) <= 1000:
                raise InputError(f"The {name} is {getattr(self, name)}. Give a number from 0 to 1000.")
        if not math.isfinite(self.balloon):
            raise InputError("The balloon force is not finite. Give a number, such as 0.2.")
        if self.mass + self.damping == 0:
            raise InputError("With neither mass nor damping a snake has no motion. Raise one of them.")

    def coefficients(self) -> tuple[float, float, float, float, float]:
        """Tension, rigidity, mass / dt^2, damping / dt and balloon.

        The time step dt is 1, or less where that keeps the explicit image force stable.
        """
        time_step = min(1.0, (self.damping + math.sqrt(self.damping**2 + 4 * self.mass)) / 2)
        inertia, drag = self.mass / time_step**2, self.damping / time_step
        return float(self.tension), float(self.rigidity), inertia, drag, float(self.balloon)


@dataclass(frozen=True, eq=False)
class Curve:
    """Nodes (n, 2) as (x, y), in either direction. Repeats of the node before, or of the first, are dropped.

    pins: indices of nodes that stay where they are; (0, -1) holds both ends of an open curve.
    corners: indices of nodes without rigidity, where the curve may bend sharply.
    """

    points: Array
    closed: bool = True
    pins: tuple[int, ...] = ()
    corners: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        points = np.array(self.points, np.float64, order="C")
        if points.ndim != 2 or points.shape[1] != 2 or not np.isfinite(points).all():
            raise InputError(
                f"A curve needs finite (x, y) points of shape (n, 2); these have {points.shape}."
            )
        nodes = points.view(np.complex128)[:, 0]
        distinct = np.ones(len(nodes), bool)
        distinct[1:] = np.abs(nodes[1:] - nodes[:-1]) > 1e-9
        renumbered = np.cumsum(distinct) - 1
        points = points[distinct]
        if self.closed and len(points) > 1 and abs(nodes[0] - nodes[-1]) <= 1e-9:
            points = points[:-1]
        if len(points) < 2 + self.closed:
            raise InputError("A closed curve needs three different points and an open one two. Add more.")
        points.flags.writeable = False
        object.__setattr__(self, "points", points)
        for name in ("pins", "corners"):
            indices = getattr(self, name)
            if any(not -len(nodes) <= index < len(nodes) or index != int(index) for index in indices):
                raise InputError(f"The {name} must be indices of the curve's {len(nodes)} points.")
            kept = {int(renumbered[int(index)]) % len(points) for index in indices}
            object.__setattr__(self, name, tuple(sorted(kept)))

    @property
    def nodes(self) -> Array:
        """A copy of the points as x + iy (n,), the form in which the kernels take them."""
        return self.points.view(np.complex128)[:, 0].copy()

    @property
    def marks(self) -> Array:
        """The PIN and CORNER bits of each node (n,)."""
        marks = np.zeros(len(self.points), np.int64)
        marks[list(self.pins)] |= PIN
        marks[list(self.corners)] |= CORNER
        return marks

    @classmethod
    def of_marked(cls, points: Array, marks: Array, closed: bool) -> "Curve":
        return cls(points, closed, tuple(np.flatnonzero(marks & PIN)), tuple(np.flatnonzero(marks & CORNER)))


def as_points(nodes: Array) -> Array:
    """x + iy (..., n) as (x, y) (..., n, 2), sharing memory."""
    return nodes.view(np.float64).reshape(*nodes.shape, 2)
