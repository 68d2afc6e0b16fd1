"""A short-axis cine: parallel slices through the heart, each filmed through one beat."""

from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Array


@dataclass(frozen=True, eq=False)
class CardiacStudy:
    frames: Array = field(repr=False)  # (slices, t, h, w) float32 in [0, 1]
    spacing: tuple[float, float]  # mm per pixel along x and y
    positions: Array  # (slices,) mm along the slices' normal, increasing; the base may be at either end
    notes: tuple[str, ...] = ()
    # (4, 4): a column, a row and the mm past the first slice, to the scanner's RAS mm.
    placement: Array | None = None

    @property
    def to_scanner(self) -> Array:
        """`placement`, or the slices' own axes where the study has none."""
        return np.diag([*self.spacing, 1.0, 1.0]) if self.placement is None else self.placement

    def volumes(self, areas: Array) -> Array:
        """(t,) ml from (slices, t) areas in square pixels: each slice is a disc that reaches halfway to the next."""
        return np.gradient(self.positions) @ areas * self.spacing[0] * self.spacing[1] / 1000
