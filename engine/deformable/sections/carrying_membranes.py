"""Where a section's membranes are, and which patches of cytoplasm they keep apart."""

import numpy as np
from scipy import ndimage, sparse

from engine.arrays import Array
from engine.geometry.sparse_factors import SparseFactors
from engine.image.filters import gaussian, normalised_grey
from engine.image.pyramids import subsampled

# Lengths are in grains (see `grain_of`), and tones in standard deviations about the local mean.
_BLUR, _LIGHTING = 0.4, 12.0
_DARK, _WALL = -0.5, -0.3  # tones below which the rim is membrane, and a line walls off a room
_SLIVER_DEPTH, _SLIVER_SHARE = 3.0, 0.15  # from the rim; of the largest room in the same piece
_CLEAR = 0.6  # the share of a piece that its largest room must fill
_OPACITY = 5.0  # a wall one unit darker than the mean conducts exp(-_OPACITY) times as well as cytoplasm
_REACH = 7.0  # how far belief spreads through cytoplasm
_CUT, _LEAST_BELIEF = 0.6, 0.3
_LARGEST_CELL = 0.4  # of the picture, for a click


def grain_of(sections: Array) -> float:
    """The distance in pixels over which the pictures' detail decorrelates: about a membrane's width."""
    grains = []
    for section in sections[:: -(-len(sections) // 5)]:
        grey = normalised_grey(section)
        detail = grey - gaussian(grey, np.sqrt(grey.size) / 20)
        lags = np.arange(1, max(4, min(grey.shape) // 16))
        rows = detail[:: max(1, len(detail) // 128)]
        likeness = np.array([(rows[:, lag:] * rows[:, :-lag]).mean() for lag in lags])
        # Measured from a lag of one, where white noise has already dropped out.
        if likeness[0] > 0:
            grains.append(np.interp(-likeness[0] / 2, -np.minimum.accumulate(likeness), lags))
    return max(2.0, float(np.median(grains))) if grains else 2.0


class Membranes:
    """One section at every `step`-th pixel, cut into the watershed basins of its darkness.

    Neighbouring basins conduct belief the better, the longer and paler the wall between them.
    """

    def __init__(self, section: Array, grain: float, step: int) -> None:
        from skimage.segmentation import watershed  # slow to import, and a kept trace does not need it

        grey = subsampled(normalised_grey(section), _BLUR * grain, step)
        self.grain = grain / step
        detail = grey - gaussian(grey, _LIGHTING * self.grain)
        self.blank = not detail.any()
        self.brightness = detail / np.sqrt(
            gaussian(detail**2, _LIGHTING * self.grain) + 0.1 * (detail.var() or 1)
        )
        self.basins = np.maximum(watershed(-self.brightness) - 1, 0)
        self.areas = np.bincount(self.basins.ravel()).astype(float)
        self.walls = self._walls()
        self._holding = self.areas / (_REACH * self.grain) ** 2
        self._factors = SparseFactors(sparse.diags_array(self.walls.sum(axis=1) + self._holding) - self.walls)

    def _walls(self) -> sparse.csr_array:
        """The symmetric conductances between basins."""
        sides = ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]))
        first, second = (np.concatenate([self.basins[side[end]].ravel() for side in sides]) for end in (0, 1))
        tones = np.concatenate(
            [np.minimum(*(self.brightness[end] for end in side)).ravel() for side in sides]
        )
        apart, count = first != second, len(self.areas)
        conductance = np.exp(_OPACITY * np.minimum(tones[apart], 0), dtype=float)
        walls = sparse.csr_array((conductance, (first[apart], second[apart])), (count, count))
        return walls + walls.T

    def _spread(self, belief: Array) -> Array:
        """The random walker with a prior (Grady, 2005): (L + A) p = A belief, A in proportion to area."""
        return self._factors.solve(self._holding * belief)

    def cell_under(self, rough: Array) -> Array:
        """The bool mask of the compartments that mostly lie under a rough mask of values from 0 to 1."""
        belief = np.bincount(self.basins.ravel(), rough.ravel()) / self.areas
        spread = self._spread(belief)[self.basins]
        # Belief leaks most from a small cell, so the cut is relative to what has stayed under the mask.
        stayed = (spread * rough).sum() / max(rough.sum(), 1)
        return self._without_slivers(spread > max(_CUT * stayed, _LEAST_BELIEF))

    def _without_slivers(self, cell: Array) -> Array:
        """Drop small pale rooms walled off at the rim: neighbours that begin here, and would grow if adopted."""
        rooms, count = ndimage.label(cell & (self.brightness > _WALL))
        pieces = ndimage.label(cell)[0]
        sizes = np.bincount(rooms.ravel())
        piece_of = np.zeros(count + 1, int)
        piece_of[rooms] = pieces
        largest = np.zeros(pieces.max() + 1)
        np.maximum.at(largest, piece_of[1:], sizes[1:])
        deep = ndimage.minimum_filter(cell, 2 * round(_SLIVER_DEPTH * self.grain) + 1)
        sliver = (sizes < _SLIVER_SHARE * largest[piece_of]) & (
            np.bincount(rooms[deep], minlength=count + 1) == 0
        )
        # Clear cytoplasm falls into one room; among many, a small one means nothing.
        sliver &= (largest > _CLEAR * np.bincount(pieces.ravel()))[piece_of]
        sliver[0] = False
        kept = (rooms > 0) & ~sliver[rooms]
        return np.asarray(
            cell & ~np.isin(self.basins, np.setdiff1d(self.basins[sliver[rooms]], self.basins[kept]))
        )

    def cell_at(self, x: int, y: int) -> Array:
        """The bool mask of the compartment about a pixel: of the sets that belief reaches first, the tightest."""
        belief = np.zeros(len(self.areas))
        belief[self.basins[y, x]] = 1
        spread = np.maximum(self._spread(belief), 1e-12)
        order = np.argsort(-spread)
        within = sparse.tril(self.walls[order][:, order]).sum(axis=1)
        leaks = np.cumsum(self.walls.sum(axis=1)[order] - 2 * within)
        areas = np.cumsum(self.areas[order])
        # A true wall lets little through, and belief falls steeply across it.
        falls = np.append(spread[order[1:]] / spread[order[:-1]], 1)
        looseness = np.where(areas <= _LARGEST_CELL * areas[-1], leaks * falls, np.inf)
        return np.isin(self.basins, order[: looseness.argmin() + 1])

    def interior(self, cell: Array) -> Array:
        """The cell with its organelles, but without its half of the membrane."""
        outside, count = ndimage.label(~cell)
        hole = np.ones(count + 1, bool)
        hole[np.concatenate([outside[0], outside[-1], outside[:, 0], outside[:, -1]])] = False
        cell = cell | hole[outside]
        rim = cell & ~ndimage.binary_erosion(cell, iterations=max(1, round(self.grain)), border_value=1)
        return np.asarray(cell & ~(rim & (self.brightness < _DARK)))
