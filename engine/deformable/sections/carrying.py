"""Carrying a cell's outline through serial sections with snakes (after Carlbom, Terzopoulos and Harris, 1994).

Neighbouring sections differ by more than a snake can reach without catching on the wrong membrane. So the last
outline is moved by optical flow and fitted to the compartments under it, and the snake starts from there.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache

import numpy as np
from scipy import ndimage

from engine.alignment.flow import optical_flow
from engine.alignment.flow_fields import pull_back
from engine.alignment.sections import as_sections
from engine.arrays import Array
from engine.deformable.contours import as_mask, contours_of, mask_of, signed_area
from engine.deformable.potential import ImageEnergy, Potential
from engine.deformable.sections.carrying_membranes import Membranes, grain_of
from engine.deformable.snake_model import Curve, Material
from engine.deformable.snakes import StopReason, evolve
from engine.errors import InputError
from engine.progress import tracked
from engine.records.section_stack import SMALLEST_SIDE

_FLOW_SMOOTHNESS = 3.0
_SMALLEST_PIECE = 4.0  # square grains
_MARGIN = 4.0  # grains of the picture that a snake sees round its start
_SNAKE_BLUR = 0.3  # grains
_SNAKE = Material(tension=0.005)
_KEPT_PIXELS = 20_000_000


class Tracer:
    """Follows cells with dark membranes through registered (z, h, w) sections of any range.

    Membranes and flows are found when first needed and kept, so tracing again after a correction is quick.
    """

    def __init__(self, sections: Array) -> None:
        self.sections = as_sections(sections)
        self._shape = self.sections.shape[1:]

    @cached_property
    def _grain(self) -> float:
        return grain_of(self.sections)

    @cached_property
    def _step(self) -> int:
        return max(1, min(round(self._grain / 2.5), min(self._shape) // SMALLEST_SIDE))

    @cached_property
    def _membranes(self) -> Callable[[int], Membranes]:
        return lru_cache(self._kept)(self._find_membranes)

    @cached_property
    def _flow(self) -> Callable[[int, int], Array]:
        return lru_cache(self._kept)(self._find_flow)

    @property
    def _kept(self) -> int:
        return int(max(2, _KEPT_PIXELS * self._step**2 // self.sections[0].size))

    def settle(self, index: int, rough: Array | Sequence[float]) -> Array:
        """The (h, w) bool mask of the cell at an (x, y) click, or under a rough mask or (n, 2) outline.

        An outline that fits no compartment is left to the snake alone. The mask is empty if no snake holds.
        """
        membranes = self._membranes(self._checked(index))
        if np.shape(rough) == (2,):
            x, y = rough
            if not (-0.5 <= x < self._shape[1] and -0.5 <= y < self._shape[0]):
                raise InputError(f"The point ({x}, {y}) is off the section. Click inside a cell.")
            return self._snapped(index, membranes.cell_at(int(x / self._step), int(y / self._step)))
        drawn = as_mask(rough, self._shape)[:: self._step, :: self._step]
        cell = membranes.cell_under(drawn)
        return self._snapped(index, cell if cell.any() else drawn)

    def trace(self, outlines: Mapping[int, Array]) -> Array:
        """The (z, h, w) bool cell, from (h, w) masks of it in some sections, which are kept as given.

        Each is carried forwards to the next given one, and the first backwards too. An empty mask ends the
        cell. A blank section takes the mask before it.
        """
        cell = np.zeros(self.sections.shape, bool)
        for index, mask in outlines.items():
            if np.shape(mask) != self._shape:
                raise InputError(f"An outline has shape {np.shape(mask)}. Give masks of shape {self._shape}.")
            cell[self._checked(index)] = np.asarray(mask) > 0
        if not outlines:
            return cell
        first = min(outlines)
        for route in (range(first, len(cell)), range(first, -1, -1)):
            source = first
            for index in tracked("Carrying the outline", route, len(route)):
                if index not in outlines and cell[source].any():
                    if self._membranes(index).blank:
                        cell[index] = cell[source]
                        continue
                    cell[index] = self._carried(cell[source], source, index)
                source = index
        return cell

    def _checked(self, index: int) -> int:
        if not 0 <= index < len(self.sections):
            raise InputError(f"There is no section {index}. Give one from 0 to {len(self.sections) - 1}.")
        return index

    def _find_membranes(self, index: int) -> Membranes:
        return Membranes(self.sections[index], self._grain, self._step)

    def _find_flow(self, source: int, target: int) -> Array:
        """Where each point of the target section lay in the source."""
        pair = (np.clip(self._membranes(index).brightness, -2, 1.5) for index in (target, source))
        return optical_flow(*pair, smoothness=_FLOW_SMOOTHNESS)

    def _carried(self, mask: Array, source: int, target: int) -> Array:
        moved = pull_back(mask[:: self._step, :: self._step], self._flow(source, target))
        return self._snapped(target, self._membranes(target).cell_under(moved))

    def _snapped(self, index: int, cell: Array) -> Array:
        """One snake for each piece of a coarse mask, at rest on the membrane's inner edge."""
        membranes = self._membranes(index)
        interior = membranes.interior(cell)
        mask = self._enclosed(index, interior)
        # A snake that pinches at a fork keeps one lobe, so the other gets a snake of its own.
        left = interior & ~mask[:: self._step, :: self._step]
        if left.sum() * self._step**2 >= _SMALLEST_PIECE * self._grain**2:
            mask |= self._enclosed(index, ndimage.binary_opening(left, iterations=round(membranes.grain)))
        return mask

    def _enclosed(self, index: int, pieces: Array) -> Array:
        starts = (points * self._step for points in contours_of(pieces))
        least = _SMALLEST_PIECE * self._grain**2
        rested = [self._rested(index, start) for start in starts if signed_area(start) >= least]
        return mask_of([points for points in rested if points is not None], self._shape)

    def _rested(self, index: int, start: Array) -> Array | None:
        margin = _MARGIN * self._grain
        corner = np.maximum(start.min(axis=0) - margin, 0).astype(int)
        right, bottom = (start.max(axis=0) + margin).astype(int)
        window = self.sections[index, corner[1] : bottom, corner[0] : right]
        energy = ImageEnergy(smoothing=100 * _SNAKE_BLUR * self._grain / np.sqrt(window.size))
        run = evolve(Potential(window, energy), Curve(start - corner), _SNAKE, coarse_to_fine=False)
        return None if run.stop_reason is StopReason.COLLAPSED else run.points + corner
