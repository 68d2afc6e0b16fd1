"""The reference frame: the mean shape on a grid, where textures are free of shape."""

import numpy as np

from engine.alignment.piecewise import PiecewiseAffine, triangulate
from engine.arrays import Array
from engine.geometry.procrustes import as_complex, as_pairs
from engine.shape.aam.features import BORDER, CELL, CHANNELS, Window
from engine.shape.shape_model import ShapeModel

POSE = 4  # numbers for scale, turn and shift


class Warps:
    """The warps S(x; s): a similarity of the mean shape and its modes. Shapes are (k,) complex here.

    A step in s has `POSE` numbers, then one for each mode, in standard deviations.
    """

    def __init__(self, model: ShapeModel) -> None:
        self.mean = as_complex(model.mean)
        self.triangles = triangulate(model.mean)
        self.variations = as_complex(model.modes) * model.deviations[:, None]
        shifts = np.ones_like(self.mean) * [[1], [1j]]
        self.basis = np.vstack([self.mean, 1j * self.mean, shifts, self.variations])
        self._regression = self.mean.conj() / np.vdot(self.mean, self.mean).real
        self._scoring = as_complex(model.modes).conj() / model.deviations[:, None]
        self._derivatives = _vertex_derivatives(model.mean, self.triangles)

    def pose(self, shape: Array) -> complex:
        """The shape's turn and scale."""
        return complex(self._regression @ shape)

    def scores(self, shape: Array) -> Array:
        return (self._scoring @ shape / self.pose(shape)).real

    def nearest(self, shape: Array) -> Array:
        """The shape of the model's family with the same pose and scores."""
        return self.pose(shape) * (self.mean + self.scores(shape) @ self.variations) + shape.mean()

    def added(self, shape: Array, step: Array) -> Array:
        """S(x; s + step)."""
        return self.nearest(shape + self.pose(shape) * (step @ self.basis))

    def composed(self, shape: Array, step: Array) -> Array:
        """S(S(x; step); s): each vertex moves in the frame, then by the affine maps of its triangles."""
        moves, (along_x, along_y) = step @ self.basis, self._derivatives @ shape
        return self.nearest(shape + along_x * moves.real + along_y * moves.imag)


def _vertex_derivatives(points: Array, triangles: Array) -> Array:
    """(2, k, k) from moved vertices to the warp's x and y derivatives at each, averaged by area."""
    homogeneous = np.c_[points, np.ones(len(points))][triangles]
    areas = abs(np.linalg.det(homogeneous))
    slopes = np.linalg.pinv(homogeneous)[:, :2] * areas[:, None, None]
    sums, totals = np.zeros((2, len(points), len(points))), np.zeros(len(points))
    for corners, slope, area in zip(triangles, slopes, areas, strict=True):
        sums[:, corners[:, None], corners] += slope[:, None]
        totals[corners] += area
    # A landmark that coincides with another is in no triangle, and follows the whole shape.
    sums[:, totals == 0] = np.linalg.pinv(points)[:, None]
    return (sums / np.where(totals, totals, 1)[:, None]).astype(complex)


class Frame:
    """A grid with `radius` pixels to the mean shape's RMS radius, reaching `margin` radii beyond its hull."""

    def __init__(self, warps: Warps, radius: float, margin: float) -> None:
        self.radius = radius
        vertices = as_pairs(warps.mean) * radius
        reach = margin * radius + BORDER + CELL
        low, high = vertices.min(axis=0) - reach, vertices.max(axis=0) + reach
        grid = np.stack(np.meshgrid(*map(np.arange, low, high + 1)), axis=-1)
        self._grid_shape = grid.shape
        self._warp = PiecewiseAffine.of(vertices, warps.triangles, grid.reshape(-1, 2))
        beyond = self._at_cells(abs(self._warp.offsets).reshape(grid.shape[:2]))
        self.columns = beyond.shape[1]
        used = np.pad(beyond[1:-1, 1:-1] <= margin * radius, 1)  # the outer ring only serves differences
        self.cells = np.flatnonzero(used)
        self.length = len(self.cells) * CHANNELS
        # dS/ds at each cell, in cells: (cells, 2, steps)
        fields = [self._at_cells(self.places(motion))[used] for motion in warps.basis]
        self.motions = np.stack(fields, axis=-1).astype(np.float32) * np.float32(radius / CELL)

    @staticmethod
    def _at_cells(pixels: Array) -> Array:
        return pixels[BORDER:-BORDER:CELL, BORDER:-BORDER:CELL]

    def places(self, shape: Array) -> Array:
        """(h, w, 2) S(x; s) for every pixel x."""
        return self._warp(shape.view(np.float64).reshape(-1, 2)).reshape(self._grid_shape)

    def observe(self, window: Window, shape: Array) -> Array:
        """I(S(x; s)) at every cell of the grid: (all cells, CHANNELS)."""
        return window.histograms(self.places(shape)).reshape(-1, CHANNELS)

    def texture(self, observed: Array) -> Array:
        """(length,) the cells that the model covers."""
        return observed.take(self.cells, axis=0).ravel()

    def additive_motions(self, shape: Array, pose: complex) -> Array:
        """`motions` under the inverse of the warp's derivative, which turns slopes in the frame into the image's."""
        places = self._at_cells(self.places(shape * (self.radius / (2 * CELL * pose)))).reshape(-1, 2)
        a, c = (places[self.cells + 1] - places[self.cells - 1]).T
        b, d = (places[self.cells + self.columns] - places[self.cells - self.columns]).T
        area = np.maximum(a * d - b * c, 0.3)  # a folded triangle must not dominate
        inverse = (np.array([[d, -b], [-c, a]]) / area).transpose(2, 0, 1)
        return np.ascontiguousarray(inverse, np.float32) @ self.motions
