"""Runs a T-snake to rest over an intensity test, and keeps every step."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import ceil

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.deformable.contours import mask_of
from engine.deformable.t_snakes.acid import NEVER, Grid, History, first_nodes, trace
from engine.deformable.t_snakes.motion import Forces, Scratch, deform, record
from engine.errors import InputError
from engine.progress import report
from engine.render.backdrop import Backdrop
from engine.results import Shown
from engine.stopping import Stop

MAX_VERTICES = 20_000_000


class StopReason(Stop):
    AT_REST = "Every node has come to rest.", True
    VANISHED = "The snake found nothing to wrap and shrank away."
    FILLED = "The snake met no boundary and filled the image."


@dataclass(frozen=True, eq=False, repr=False)
class TSnakeResult(Shown):
    """A whole evolution. Points are (x, y) in the image's pixels; step 0 is the start, `steps` the end."""

    shape: tuple[int, int]
    steps: int
    areas: Array  # (steps + 1,) in square pixels, counted as one cell for each inside vertex
    moving: Array  # (steps + 1,) how many nodes have not frozen
    stop_reason: StopReason
    shrink: bool
    origin: Array  # (2,) the first vertex
    spacing: Array  # (2,) a cell's width and height
    grid: Grid
    history: History
    backdrop: Backdrop | None = None

    @cached_property
    def contours(self) -> list[Array]:
        return self.contours_at(self.steps)

    @cached_property
    def mask(self) -> Array:
        return mask_of(self.contours, self.shape)

    def contours_at(self, step: int) -> list[Array]:
        """Closed (n, 2) contours. Outlines have a positive signed area, and holes a negative one."""
        points, ends = trace(self.grid, self.history, max(int(step), 0), 5 if self.shrink else 1)
        points = np.column_stack(
            [points[:, axis] * self.spacing[axis] + self.origin[axis] for axis in (0, 1)]
        )
        return [points[start:stop] for start, stop in pairwise([0, *ends.tolist()])]

    def grid_within(self, box: tuple[float, float, float, float], step: int) -> tuple[Array, Array]:
        """The grid's lines (n, 2, 2) and inside vertices (m, 2) that cover (left, top, right, bottom)."""
        last = (self.grid.columns - 1, self.grid.rows - 1)
        left, top = np.clip(np.floor((box[:2] - self.origin) / self.spacing), 0, last).astype(int)
        right, bottom = np.clip(np.ceil((box[2:] - self.origin) / self.spacing), 0, last).astype(int)
        lines = [((x, top), (x, bottom)) for x in range(left, right + 1)]
        lines += [((left, y), (right, y)) for y in range(top, bottom + 1)]
        for offset in range(left - bottom + 1, right - top):
            start, stop = max(top, left - offset), min(bottom, right - offset)
            lines.append(((start + offset, start), (stop + offset, stop)))
        burnt = self.grid.burnt_at.reshape(self.grid.rows, -1)[top : bottom + 1, left : right + 1] <= step
        inside = np.argwhere(burnt != self.shrink)[:, ::-1] + (left, top)
        return np.reshape(lines, (-1, 2, 2)) * self.spacing + self.origin, inside * self.spacing + self.origin

    def summary(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("mask", "contours", "steps", "stop_reason")}

    def picture(self) -> Array:
        return (self.backdrop or Backdrop.of(self.mask)).outlined(self.contours)


def evolve(
    test: Array,
    start: Array,
    *,
    cell: float,
    smoothness: float,
    shrink: bool = False,
    merge: bool = True,
    edges: Array | None = None,
    shape: tuple[int, int] | None = None,
) -> TSnakeResult:
    """Advance from the (h, w) mask `start` wherever the (h, w) `test` is positive.

    `shape` is that of the image to report in, if `test` was computed on a resized copy of it.
    """
    if not 0 <= smoothness <= 1:
        raise InputError(f"The smoothness is {smoothness}. Give a value from 0 to 1.")
    owner = _seed_vertices(start, cell)
    if shrink or merge:
        owner = ((owner > 0) != shrink).astype(np.int32)
    rows, columns = owner.shape
    grid = Grid(columns, rows, np.where(owner.ravel() > 0, np.int32(0), np.int32(NEVER)))
    forces = Forces(
        np.ascontiguousarray(test, np.float32),
        np.ascontiguousarray(np.empty((0, 0)) if edges is None else edges, np.float32),
        float(cell),
        tension=0.45 * smoothness,
        rigidity=0.2 * smoothness,
        time_steps=4 + round(16 * smoothness**2),
    )
    history, moving = _run(grid, owner.ravel(), forces)

    burnt = np.cumsum(np.bincount(grid.burnt_at[grid.burnt_at != NEVER], minlength=len(moving)))
    inside = owner.size - burnt if shrink else burnt
    reason = StopReason.AT_REST if inside[-1] else StopReason.VANISHED
    if inside[-1] == (rows - 2) * (columns - 2) and not shrink:
        reason = StopReason.FILLED
    shape = shape or test.shape
    zoom = np.divide(shape, test.shape)[::-1]
    spacing, origin = cell * zoom, (0.5 - cell) * zoom - 0.5
    areas = inside * spacing.prod()
    return TSnakeResult(shape, len(moving) - 1, areas, moving, reason, shrink, origin, spacing, grid, history)


def _seed_vertices(start: Array, cell: float) -> Array:
    """(rows, columns): which piece of the mask each vertex lies in, or zero."""
    if not 0.5 <= cell <= min(start.shape) / 2:
        raise InputError(f"The cell is {cell} pixels. Give a size from 0.5 to half the image's shorter side.")
    if start.size / cell**2 > MAX_VERTICES:
        raise InputError(f"That grid would have over {MAX_VERTICES:,} vertices. Choose a larger cell.")
    pieces, count = ndimage.label(start, np.ones((3, 3)))
    ys, xs = (np.rint(np.arange(ceil((size - 0.5) / cell)) * cell).astype(int) for size in start.shape)
    owner = pieces[ys][:, xs]
    missed = np.flatnonzero(np.bincount(owner.ravel(), minlength=count + 1)[1:] == 0)
    # A seed that falls between the vertices takes the nearest.
    boxes = ndimage.find_objects(pieces) if len(missed) else []
    for piece in missed:
        y, x = ((span.start + span.stop - 1) / 2 for span in boxes[piece])
        owner[np.abs(ys - y).argmin(), np.abs(xs - x).argmin()] = piece + 1
    return np.pad(owner, 1)


def _run(grid: Grid, owner: Array, forces: Forces) -> tuple[History, Array]:
    """This always ends: no vertex burns twice, and a node may move only so often."""
    names = 6 * len(owner)
    scratch = Scratch(owner, np.zeros(names, np.int32), np.zeros(names, np.uint8))
    records = (np.zeros(1, dtype) for dtype in (np.int32, np.float32, np.int32, np.int32))
    history = History._make([*records, np.zeros(names, np.int32)])
    nodes = first_nodes(grid)
    fractions = np.full(len(nodes), 0.5)
    count, moving = 1, [len(nodes)]
    while len(nodes):
        if count + len(nodes) > len(history.node):
            history = _resized(history, 2 * (count + len(nodes)))
        record(history, count, nodes, fractions, len(moving) - 1)
        count += len(nodes)
        nodes, fractions = deform(grid, history, scratch, forces, nodes, len(moving))
        moving.append(len(nodes))
        if len(moving) % 64 == 0:
            report("Moving the T-snake", count / (count + len(owner)))
    report("Moving the T-snake", 1.0)
    return _resized(history, count), np.array(moving)


def _resized(history: History, count: int) -> History:
    *records, latest = history
    return History._make(
        [*(np.pad(part[:count], (0, max(count - len(part), 0))) for part in records), latest]
    )
