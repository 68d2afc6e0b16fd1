"""A cell traced through a stack, one click, loop or ending at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.deformable.sections.carrying import Tracer


@dataclass(frozen=True, eq=False)
class Cell:
    """Each method gives a new cell. `rough` is an (x, y) click or an (n, 2) loop."""

    tracer: Tracer
    given: Mapping[int, Array]  # the (h, w) masks that were set by hand, by section
    masks: Array  # (z, h, w) bool

    @classmethod
    def empty(cls, tracer: Tracer) -> "Cell":
        return cls(tracer, {}, np.zeros(tracer.sections.shape, bool))

    def outlined(self, index: int, rough: Array | Sequence[float]) -> "Cell":
        """Replaces the pieces in that section which the new outline touches, or all if it touches none."""
        mask = self.tracer.settle(index, rough)
        pieces, _ = ndimage.label(self.masks[index])
        if pieces[mask].any():
            mask = mask | ((pieces > 0) & ~np.isin(pieces, pieces[mask]))
        return self._with(index, mask)

    def branched(self, index: int, rough: Array | Sequence[float]) -> "Cell":
        return self._with(index, self.tracer.settle(index, rough) | self.masks[index])

    def ended(self, index: int) -> "Cell":
        return self._with(index, np.zeros_like(self.masks[index]))

    def _with(self, index: int, mask: Array) -> "Cell":
        given = {**self.given, index: mask}
        return Cell(self.tracer, given, self.tracer.trace(given))
