"""Runs a T-surface to rest, and keeps every step."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.deformable.contours import contours_of
from engine.deformable.t_snakes.acid import NEVER
from engine.deformable.t_surfaces.acid import CORNERS, EDGE_LENGTH, Grid, first_nodes, replay, surface_around
from engine.deformable.t_surfaces.motion import Forces, Nodes, deform
from engine.progress import report
from engine.records.volume import Volume
from engine.render.backdrop import Backdrop
from engine.results import Shown
from engine.shape.mesh_measures import mask_inside
from engine.stopping import Stop

# The vertices that share an edge with the middle one, for `ndimage`.
ADJACENT = np.zeros((3, 3, 3), bool)
ADJACENT[tuple(1 + CORNERS.T)] = ADJACENT[tuple(1 - CORNERS.T)] = True

TASK = "Moving the T-surface"


class StopReason(Stop):
    AT_REST = "Every node has come to rest.", True
    STUCK = "The surface could not leave its start. Widen the band, or lower the cell size or smoothness."
    VANISHED = "The surface found nothing to wrap and shrank away."
    FILLED = "The surface met no boundary and filled the volume."


class History(NamedTuple):
    """Five bytes for each time that a node moved, so a resting surface costs nothing."""

    edges: Array  # int32
    places: Array  # uint8
    moving: Array  # (steps + 1,) how many records each step added


@dataclass(frozen=True, eq=False, repr=False)
class TSurfaceResult(Shown):
    """A whole evolution. Points are voxel index times spacing, in mm; step 0 is the start, `steps` the end."""

    volume: Volume
    band: tuple[float, float]
    shrink: bool
    cell: float
    origin: Array  # (3,) the grid's first vertex
    grid: Grid
    history: History

    @property
    def steps(self) -> int:
        return len(self.moving) - 1

    @property
    def moving(self) -> Array:
        """(steps + 1,) how many nodes have not frozen."""
        return self.history.moving

    @cached_property
    def volumes(self) -> Array:
        """(steps + 1,) in cubic mm, counted as one cell for each inside vertex."""
        burnt_at = self.grid.burnt_at
        burnt = np.cumsum(np.bincount(burnt_at[burnt_at != NEVER], minlength=self.steps + 1))
        return (len(burnt_at) - burnt if self.shrink else burnt) * self.cell**3

    @property
    def stop_reason(self) -> StopReason:
        if not self.volumes[-1]:
            return StopReason.VANISHED
        if self.volumes[-1] == self.volumes[0]:
            return StopReason.STUCK
        full = self.volumes[-1] == np.prod(self.grid.shape - 2) * self.cell**3
        return StopReason.FILLED if full else StopReason.AT_REST

    @property
    def vertices(self) -> Array:
        return self._last_mesh[0]

    @property
    def triangles(self) -> Array:
        return self._last_mesh[1]

    @cached_property
    def mask(self) -> Array:
        """The voxels whose centres lie within the last surface."""
        return mask_inside(self.vertices, self.triangles, self.volume)

    @cached_property
    def _last_mesh(self) -> tuple[Array, Array]:
        return self.mesh_at(self.steps)

    def mesh_at(self, step: int) -> tuple[Array, Array]:
        """Vertices (n, 3) and outward triangles (m, 3): closed, and nowhere crossing itself."""
        step = min(max(int(step), 0), self.steps)
        nodes, places = self.nodes_at(step)
        _, points, triangles = surface_around(self.grid, places, np.zeros(len(places), np.int32), nodes, step)
        points *= self.cell
        points += self.origin
        return points, np.ascontiguousarray(triangles[:, ::-1]) if self.shrink else triangles

    def nodes_at(self, step: int) -> tuple[Array, Array]:
        """The edges that carry a node, and the places along all of the grid's edges."""
        edges, recorded, moving = self.history
        places, end = np.zeros(8 * len(self.grid.burnt_at), np.uint8), moving[: step + 1].sum()
        return replay(self.grid, edges[:end], recorded[:end], places, step), places

    def summary(self) -> dict[str, object]:
        names = ("vertices", "triangles", "band", "cell", "steps", "stop_reason")
        return {name: getattr(self, name) for name in names}

    def picture(self) -> Array:
        """The outline on the axial slice that has most of the object."""
        index = int(self.mask.sum(axis=(0, 1)).argmax())
        plane = self.volume.slice(2, index)
        outlines = (np.insert(yx[:, ::-1], 2, index, axis=1) for yx in contours_of(self.mask[:, :, index]))
        return Backdrop.of(plane.picture).outlined(
            plane.to_pixels(voxels * self.volume.spacing) for voxels in outlines
        )


def evolve(grid: Grid, forces: Forces, places: Array | None) -> History:
    """Burn through `grid` from nodes at `places`, or midway. This always ends: no vertex burns twice, and a
    node may move only so often."""
    names = 8 * len(grid.burnt_at)
    state = Nodes(np.zeros(names, np.uint8), np.zeros(names, np.uint8), np.zeros(names, np.int32))
    active = first_nodes(grid)
    state.places[active] = EDGE_LENGTH // 2 if places is None else places[active]
    edges, recorded, work = [active], [state.places[active]], 0

    def report_work() -> None:
        report(TASK, work / (work + len(grid.burnt_at) / 4))

    while len(active):
        report_work()
        active = deform(grid, state, forces, active, len(edges), report_work)
        edges.append(active)
        recorded.append(state.places[active])
        work += len(active)
    report_work()
    if forces.sign > 0:
        _close_cavities(grid, len(edges) - 1)
    report(TASK, 1.0)
    return History(np.concatenate(edges), np.concatenate(recorded), np.array([len(part) for part in edges]))


def _close_cavities(grid: Grid, step: int) -> None:
    burnt_at = grid.burnt_at.reshape(grid.shape)
    (box,) = ndimage.find_objects((burnt_at != NEVER).view(np.uint8))
    burnt_at = burnt_at[tuple(slice(span.start - 1, span.stop + 1) for span in box)]
    # The first piece is the outside, as it holds the first corner.
    burnt_at[ndimage.label(burnt_at == NEVER, ADJACENT)[0] > 1] = step
