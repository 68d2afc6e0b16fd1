"""Heights to reconstruct a surface from: built in, or laid on a grid from the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array
from engine.data import flow_pairs
from engine.errors import InputError


@dataclass(frozen=True, eq=False)
class Survey:
    points: Array  # (n, 2), as (x, y) in pixels of the grid
    values: Array  # (n,)
    shape: tuple[int, int]
    truth: Array | None = None  # (h, w), NaN where unknown
    origin: tuple[float, float] = (0.0, 0.0)  # the top-left node, in the user's units
    step: tuple[float, float] = (1.0, 1.0)  # from one column, and one row, to the next

    @classmethod
    def of_table(cls, table: Array, side: int) -> "Survey":
        """Rows of x, y and height in any units, on a grid of square cells with y up and `side` nodes at most."""
        table = table[np.isfinite(table).all(1)]
        if not len(table) or not np.ptp(table[:, :2], axis=0).any():
            raise InputError("The points cover no ground. Give x, y and a height for two places or more.")
        low, high = table[:, :2].min(0), table[:, :2].max(0)
        cell = float((high - low).max()) / (side - 1)
        width, height = np.maximum(np.ceil((high - low) / cell - 1e-6).astype(int) + 1, 8).tolist()
        origin, step = (float(low[0]), float(high[1])), (cell, -cell)
        return cls((table[:, :2] - origin) / step, table[:, 2], (height, width), None, origin, step)

    @classmethod
    def of_image(cls, depth: Array) -> "Survey":
        """Every pixel of an (h, w) image that is not NaN."""
        known = np.isfinite(depth)
        return cls(np.argwhere(known)[:, ::-1].astype(float), depth[known], (depth.shape[0], depth.shape[1]))

    def edited(self, removed: Sequence[int], added: Array) -> "Survey":
        """Without the points of those indices, and then with (k, 3) rows of x, y and height."""
        points, values = (np.delete(each, list(removed), axis=0) for each in (self.points, self.values))
        rows = np.reshape(added, (-1, 3))
        return replace(self, points=np.vstack([points, rows[:, :2]]), values=np.append(values, rows[:, 2]))

    def table(self, surface: Array) -> Array:
        """(h, w, 3): x, y and height of each node, in the user's units."""
        return np.dstack([np.dstack([*np.indices(self.shape)[::-1]]) * self.step + self.origin, surface])


def sampled(truth: Array, share: float, seed: int = 0) -> Survey:
    """A random share of the pixels of an (h, w) image; NaN is never drawn."""
    whole = Survey.of_image(truth)
    chosen = np.random.default_rng(seed).permutation(len(whole.values))[: round(share * truth.size)]
    return Survey(whole.points[chosen], whole.values[chosen], whole.shape, truth)


def stepped_shape() -> Array:
    """96 x 128: a round terrace with a dome on it, and a house with a pitched roof, on gently rolling ground."""
    y, x = np.indices((96, 128))
    ground = 1.5 * np.sin(x / 24) * np.cos(y / 30) + 2
    radius = np.hypot(x - 42, y - 46)
    heights = np.where(radius < 32, 13, ground)
    heights = np.where(radius < 18, 28 - radius**2 / 80, heights)
    return np.where((abs(x - 101) < 18) & (abs(y - 50) < 30), 24 - 0.7 * abs(x - 101), heights)


def motorcycle_disparity() -> Array:
    """250 x 370, in pixels; NaN where it was not measured."""
    truth = flow_pairs.motorcycle().truth
    assert truth is not None
    return -truth[..., 0].astype(float)


def few_points() -> Survey:
    """A hill, a hollow and a ridge, in twelve points."""
    x = [8, 64, 120, 36, 92, 8, 64, 120, 36, 92, 8, 120]
    y = [8, 8, 8, 30, 30, 48, 52, 48, 70, 72, 88, 88]
    heights = [8, 10, 6, 30, 22, 8, 12, 10, 0, 24, 8, 6]
    return Survey(np.column_stack([x, y]).astype(float), np.array(heights, float), (96, 128))
