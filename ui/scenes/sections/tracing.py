"""From the visitor's strokes to a cell in every section, and to its solid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.metrics import dice
from engine.render.mesh import Mesh
from engine.render.volume import RayCaster
from engine.shape.mesh_measures import enclosed_volume
from engine.shape.stacking import stack_shapes
from ui.scenes.sections.stacks import BRANCH, END, Stack
from ui.stage.strokes import Stroke

COLOUR = np.array([0.9, 0.42, 0.12])
_UPRIGHT = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])  # the first section on top


@dataclass(frozen=True, eq=False)
class Trace:
    stack: Stack
    registered: bool
    given: dict[int, Array]  # the masks that the visitor's strokes fix

    def after(self, stroke: Stroke) -> "Trace":
        index, tool = stroke.tags
        mask = np.zeros(self.stack.sections.shape[1:], bool)
        if tool != END:
            mask = self.stack.settled(stroke, self.registered)
            pieces, _ = ndimage.label(self.masks[index])
            if tool == BRANCH:
                mask = mask | (pieces > 0)
            elif pieces[mask].any():  # correcting one branch leaves the others
                mask = mask | ((pieces > 0) & ~np.isin(pieces, pieces[mask]))
        return Trace(self.stack, self.registered, self.given | {index: mask})

    @cached_property
    def masks(self) -> Array:
        if not any(mask.any() for mask in self.given.values()):
            return np.zeros(self.stack.sections.shape, bool)
        return self.stack.tracers[self.registered]().trace(self.given)

    @cached_property
    def as_given(self) -> Array:
        return self.stack.as_given(self.masks, self.registered)

    @cached_property
    def areas(self) -> Array:
        return self.masks.sum(axis=(1, 2)) * self.stack.reduction**2

    @cached_property
    def overlaps(self) -> list[float]:
        """Dice in each section; none without a truth."""
        truth = self.stack.truth
        return [] if truth is None else [dice(*pair) for pair in zip(self.as_given, truth, strict=True)]


class Body:
    """The traced cell in 3D, in the file's pixels, and placed in the unit ball for viewing."""

    def __init__(self, trace: Trace, thickness: float) -> None:
        self._scale, self._thickness = trace.stack.reduction, thickness
        self._stacked = stack_shapes(trace.masks, thickness / self._scale)
        vertices, self.triangles = self._stacked.mesh()
        self.vertices = vertices * self._scale
        self.volume = enclosed_volume(self.vertices, self.triangles)
        self._centre = (vertices.min(0) + vertices.max(0)) / 2
        self._turn = _UPRIGHT / np.linalg.norm(vertices - self._centre, axis=1).max()
        self.mesh = Mesh(self._placed(vertices), self.triangles, COLOUR)

    def _placed(self, points: Array) -> Array:
        return (points - self._centre) @ self._turn.T

    def ring(self, outline: Array, index: int) -> Array:
        """A section's (n, 2) outline where it lies on `mesh`."""
        return self._placed(np.insert(outline, 2, index * self._thickness / self._scale, axis=1))

    @cached_property
    def caster(self) -> RayCaster:
        stacked, voxel = self._stacked, float(self._stacked.spacing[0])
        to_world = np.column_stack([self._turn * stacked.spacing, self._placed(stacked.origin)])
        return RayCaster(stacked.field, (-0.7 * voxel, 1.3 * voxel), to_world)
