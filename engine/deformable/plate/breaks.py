"""Jumps and creases, found where the planes of neighbouring points disagree.

Each point gets the plane that best fits half of its neighbours, so that a point beside an edge takes the slope of
its own side. Two planes that meet between their points make a crease; two that pass each other make a jump.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from engine.arrays import Array
from engine.deformable.plate.samples import checked_samples, nearest_nodes
from engine.jit import kernel
from engine.progress import tracked

_NEIGHBOURS = 10
_CLEARANCE = 12  # how many times their own misfit two planes must differ by, to make a crease
_SHARPNESS = 3  # and how many times the turning of the surface around them
_CHUNK = 50_000


@dataclass(frozen=True, eq=False)
class Breaks:
    jumps: Array  # (h, w) bool
    creases: Array

    @classmethod
    def drawn(
        cls, shape: tuple[int, ...], jumps: Sequence[Array] = (), creases: Sequence[Array] = ()
    ) -> "Breaks":
        """Along lines, each of (n, 2) points."""
        return cls(_nodes_along(jumps, shape), _nodes_along(creases, shape))

    def __or__(self, other: "Breaks") -> "Breaks":
        return Breaks(self.jumps | other.jumps, self.creases | other.creases)

    def maps(self, tension: float = 0.0, rigidity: float = 1.0) -> tuple[Array, Array]:
        """The tension and the rigidity for `thin_plate`: the given values, but for 1 on creases and 0 on jumps."""
        return np.where(self.creases, 1.0, tension), np.where(self.jumps, 0.0, rigidity)


def _nodes_along(lines: Sequence[Array], shape: tuple[int, ...]) -> Array:
    marked = np.zeros(shape, bool)
    for points in lines:
        from skimage.draw import line

        for start, stop in pairwise(np.column_stack(nearest_nodes(points, shape))):
            marked[line(*start, *stop)] = True
    return marked


def find_breaks(
    points: ArrayLike, values: ArrayLike, shape: tuple[int, ...], *, least: float = 0.06
) -> Breaks:
    """Takes samples as `thin_plate` does. With ten points or fewer there is no telling, and none are found.

    least: the smallest jump, as a share of the range of the values. A crease must turn the surface by
        as much over the mean spacing of the points.
    """
    return local_planes(points, values, shape).breaks(least)


@dataclass(frozen=True, eq=False)
class LocalPlanes:
    """The slow part of `find_breaks`, which serves any smallest jump."""

    shape: tuple[int, ...]
    evidence: tuple[Array, ...] = ()  # the first arguments of `_mark`

    def breaks(self, least: float) -> Breaks:
        jumps, creases = np.zeros((2, *self.shape), bool)
        if self.evidence:
            points, values, planes, curving, owners, distances = self.evidence
            spacing = max(1.0, float(np.sqrt(jumps.size / len(points))))
            _mark(points, values, planes, curving, owners, distances, float(least), spacing, jumps, creases)
        return Breaks(jumps, creases & ~jumps)


def local_planes(points: ArrayLike, values: ArrayLike, shape: tuple[int, ...]) -> LocalPlanes:
    points, values = checked_samples(points, values, shape)
    if len(points) <= _NEIGHBOURS:
        return LocalPlanes(shape)
    values = (values - values.mean()) / (np.ptp(values) or 1)
    tree, planes = KDTree(points, balanced_tree=False), np.zeros((len(points), 4))
    starts, neighbours = range(0, len(points), _CHUNK), np.empty((len(points), _NEIGHBOURS + 1), np.int32)
    for start in tracked("Finding jumps and creases", starts, len(starts)):
        chunk = slice(start, start + _CHUNK)
        neighbours[chunk] = tree.query(points[chunk], _NEIGHBOURS + 1)[1]
        _fit_planes(points, values, neighbours[chunk], start, planes)
    planes = _borrow_planes(points, values, neighbours, planes)
    # How much the slope changes anyway near each point, as on a smooth hill. A crease must stand out from that.
    turns = np.hypot(*(planes[neighbours[:, 1:], axis] - planes[:, None, axis] for axis in (0, 1)))
    curving = np.partition(turns, 3, axis=1)[:, 3]
    nodes = np.indices(shape)[::-1].reshape(2, -1).T
    distances, owners = (found.reshape(shape) for found in tree.query(nodes))
    return LocalPlanes(shape, (points, values, planes, curving, owners, distances))


@kernel
def _fit_planes(points: Array, values: Array, neighbours: Array, start: int, planes: Array) -> None:
    """Least median: a plane is its two slopes, its height at the origin and its misfit."""
    misfits = np.empty(_NEIGHBOURS + 1)
    for index in range(len(neighbours)):
        point, near = start + index, neighbours[index]
        x, y, height = points[point, 0], points[point, 1], values[point]
        best, best_x, best_y = np.inf, 0.0, 0.0
        for first in range(1, len(near)):
            ax, ay, rise_a = (
                points[near[first], 0] - x,
                points[near[first], 1] - y,
                values[near[first]] - height,
            )
            for second in near[1:first]:
                bx, by, rise_b = points[second, 0] - x, points[second, 1] - y, values[second] - height
                area = ax * by - ay * bx
                if abs(area) <= 0.1 * (ax * ax + ay * ay + bx * bx + by * by):
                    continue
                slope_x, slope_y = (rise_a * by - rise_b * ay) / area, (rise_b * ax - rise_a * bx) / area
                for count, other in enumerate(near):  # an insertion sort
                    rise = slope_x * (points[other, 0] - x) + slope_y * (points[other, 1] - y)
                    misfit, place = abs(height + rise - values[other]), count
                    while place > 0 and misfits[place - 1] > misfit:
                        misfits[place] = misfits[place - 1]
                        place -= 1
                    misfits[place] = misfit
                # A slight dislike of slope keeps a plane from leaning across a jump.
                score = misfits[_NEIGHBOURS // 2] + 0.05 * np.hypot(slope_x, slope_y)
                if score < best:
                    best, best_x, best_y = score, slope_x, slope_y
                    planes[point, 3] = misfits[_NEIGHBOURS // 2]
        planes[point, 0], planes[point, 1] = best_x, best_y
        planes[point, 2] = height - best_x * x - best_y * y


@kernel
def _borrow_planes(points: Array, values: Array, neighbours: Array, planes: Array) -> Array:
    """A point with most of its neighbours across a jump has no good plane, and takes one that passes through it."""
    better = planes.copy()
    for point in range(len(points)):
        best = planes[point, 3] / _CLEARANCE
        for other in neighbours[point]:
            height = (
                planes[other, 2] + planes[other, 0] * points[point, 0] + planes[other, 1] * points[point, 1]
            )
            misfit = max(planes[other, 3], abs(height - values[point]))
            if misfit < best:
                for part in range(3):
                    better[point, part] = planes[other, part]
                best = misfit
    return better


@kernel
def _mark(
    points: Array,
    values: Array,
    planes: Array,
    curving: Array,
    owners: Array,
    distances: Array,
    least: float,
    spacing: float,
    jumps: Array,
    creases: Array,
) -> None:
    """Compares the planes of the nearest points of every two adjacent nodes."""
    height, width = owners.shape
    for y in range(height):
        for x in range(width):
            for dy in range(2):
                row, column = min(y + dy, height - 1), min(x + 1 - dy, width - 1)
                one, other = owners[y, x], owners[row, column]
                if one == other:
                    continue
                turn_x, turn_y = planes[one, 0] - planes[other, 0], planes[one, 1] - planes[other, 1]
                offset, turn = planes[one, 2] - planes[other, 2], np.hypot(turn_x, turn_y)
                here = offset + turn_x * points[one, 0] + turn_y * points[one, 1]
                there = offset + turn_x * points[other, 0] + turn_y * points[other, 1]
                step = abs(values[one] - values[other])
                if here * there > 0 and min(abs(here), abs(there)) > least and step > least / 2:
                    if distances[y, x] >= distances[row, column]:
                        jumps[y, x] = True
                    else:
                        jumps[row, column] = True
                elif here * there <= 0 and turn * spacing > max(
                    least,
                    _CLEARANCE * (planes[one, 3] + planes[other, 3]),
                    _SHARPNESS * spacing * min(curving[one], curving[other]),
                ):
                    # The node nearest to the line where the planes meet, and the next ones along it.
                    away = (offset + turn_x * x + turn_y * y) / turn**2
                    for along in range(-1, 2):
                        row = int(np.rint(y - away * turn_y + along * turn_x / turn))
                        column = int(np.rint(x - away * turn_x - along * turn_y / turn))
                        if 0 <= row < height and 0 <= column < width:
                            creases[row, column] = True
