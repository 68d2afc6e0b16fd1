"""Several pictures as one, for a model to show itself."""

from collections.abc import Iterable

import numpy as np

from engine.arrays import Array
from engine.pixels import to_bytes, to_rgb

_GAP = 1 / 40  # of a picture's longer side
_MATRIX_SIDE = 160  # pixels


def contact_sheet(rows: Iterable[Iterable[Array]]) -> Array:
    """uint8 RGB, from rows of grey or RGB pictures of one size. Rows may differ in length."""
    grid = [[to_rgb(to_bytes(picture)) for picture in row] for row in rows]
    height, width = grid[0][0].shape[:2]
    gap = max(round(_GAP * max(height, width)), 1)
    sheet = np.full((len(grid), height + gap, max(map(len, grid)), width + gap, 3), 255, np.uint8)
    for row, pictures in enumerate(grid):
        for column, picture in enumerate(pictures):
            sheet[row, :height, column, :width] = picture
    return sheet.reshape(len(grid) * (height + gap), -1, 3)[:-gap, :-gap]


def about_grey(signed: Array) -> Array:
    """Zero as middle grey, and the largest magnitude as black or white."""
    return 0.5 + signed / (2 * np.abs(signed).max() or 1)


def matrix_sheet(matrices: Iterable[Array]) -> Array:
    """Signed matrices side by side, each stretched to a square."""
    steps = np.arange(_MATRIX_SIDE)
    squares = (each[np.ix_(*(steps * size // _MATRIX_SIDE for size in each.shape))] for each in matrices)
    return contact_sheet([map(about_grey, squares)])
