"""A tree of springs, and the best placement of its parts (Felzenszwalb and Huttenlocher 2005)."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel

_LEAST_VARIANCE = 0.25  # cells squared: the grid's and the pyramid's rounding
_SCORE_PER_NAT = 0.2  # what a unit of log-likelihood is worth on the filters' scale


@dataclass(frozen=True, eq=False)
class Springs:
    """Spring i costs `stiffness[i] . (child - parent - rest[i]) ** 2`. Part 0 is the root."""

    edges: Array  # (parts - 1, 2): parent and child, each parent placed by an earlier spring
    rest: Array  # (parts - 1, 2), in cells
    stiffness: Array  # (parts - 1, 2), along x and y

    @classmethod
    def fit(cls, positions: Array) -> "Springs":
        """The most likely tree for (n, parts, 2) positions: the one of least summed log variance."""
        offsets = positions[:, None] - positions[:, :, None]
        variance = offsets.var(axis=0) + _LEAST_VARIANCE
        looseness = np.log(variance).sum(axis=-1)
        joined, edges = [0], []
        while waiting := [part for part in range(len(looseness)) if part not in joined]:
            edges.append(min(((old, new) for old in joined for new in waiting), key=looseness.__getitem__))
            joined.append(edges[-1][1])
        pairs = tuple(np.transpose(edges))
        return cls(np.array(edges), offsets.mean(axis=0)[pairs], _SCORE_PER_NAT / (2 * variance[pairs]))

    def stiffened(self, factor: float) -> "Springs":
        return replace(self, stiffness=self.stiffness * factor)

    def costs(self, positions: Array) -> Array:
        """What each spring costs with the parts at (parts, 2) `positions`."""
        stretch = positions[self.edges[:, 1]] - positions[self.edges[:, 0]] - self.rest
        return (self.stiffness * stretch**2).sum(axis=1)

    def totals(self, scores: Array) -> Array:
        """(parts, rows, columns): the best score of each part's subtree, for each place of that part."""
        totals = scores.astype(np.float64)
        for (parent, child), rest, stiffness in zip(
            self.edges[::-1], self.rest[::-1], self.stiffness[::-1], strict=True
        ):
            across = _distance_transform(totals[child], rest[0], stiffness[0])
            totals[parent] += _distance_transform(across, rest[1], stiffness[1])
        return totals

    def place(self, totals: Array, root: Array) -> Array:
        """(parts, 2) whole cells: the best placement with the root at (x, y)."""
        positions = np.tile(root, (len(totals), 1))
        rows, columns = np.arange(totals.shape[1])[:, None], np.arange(totals.shape[2])
        for (parent, child), rest, stiffness in zip(self.edges, self.rest, self.stiffness, strict=True):
            x, y = positions[parent] + rest
            cost = stiffness[0] * (columns - x) ** 2 + stiffness[1] * (rows - y) ** 2
            positions[child] = peak(totals[child] - cost)
        return positions


def peak(scores: Array) -> Array:
    """The (x, y) of a map's greatest value."""
    return np.array(np.unravel_index(scores.argmax(), scores.shape)[::-1])


@inline
def _crossing(row: Array, first: int, second: int, stiffness: float) -> float:
    return (first + second) / 2 + (row[first] - row[second]) / (2 * stiffness * (second - first))


@kernel
def _distance_transform(scores: Array, rest: float, stiffness: float) -> Array:
    """`result[p, y] = max over q of scores[y, q] - stiffness * (q - p - rest) ** 2`, in linear time.

    The maximum is the upper envelope of one parabola for each q. The result is transposed, so that a second
    call does the other axis.
    """
    rows, columns = scores.shape
    result = np.empty((columns, rows))
    apexes, begins = np.empty(columns, np.int64), np.empty(columns + 1)
    for y in range(rows):
        row, last = scores[y], 0
        apexes[0], begins[0] = 0, -np.inf
        for apex in range(1, columns):
            begin = _crossing(row, apexes[last], apex, stiffness)
            while last > 0 and begin <= begins[last]:
                last -= 1
                begin = _crossing(row, apexes[last], apex, stiffness)
            last += 1
            apexes[last], begins[last] = apex, begin
        begins[last + 1], current = np.inf, 0
        for x in range(columns):
            while begins[current + 1] < x + rest:
                current += 1
            result[x, y] = row[apexes[current]] - stiffness * (apexes[current] - x - rest) ** 2
    return result
