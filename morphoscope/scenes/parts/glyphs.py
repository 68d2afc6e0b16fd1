"""Pictures of a part model's insides: its springs, filters and scores."""

from functools import cache

import numpy as np

from engine.arrays import Array
from engine.shape.parts.features import ORIENTATIONS, WINDOW
from morphoscope.widgets.heat import heat

_GLYPH = 41  # pixels across a cell
_ZIGZAG = np.array([0, 0, 1, -1, 1, -1, 1, -1, 0, 0])


def coil(start: Array, end: Array, width: float) -> Array:
    along = end - start
    across = np.array([-along[1], along[0]]) * width / max(np.hypot(*along), 1e-6)
    shares = np.r_[0, np.linspace(0.25, 0.75, len(_ZIGZAG) - 2), 1]
    return start + np.outer(shares, along) + np.outer(_ZIGZAG, across)


def filter_picture(weights: Array) -> Array:
    """In each cell, a stroke along every edge direction, as bright as the filter favours it."""
    first, second, unsigned = np.split(weights[..., : 3 * ORIENTATIONS], 3, axis=-1)
    favour = np.maximum(np.maximum(first, second) + unsigned, 0)
    cells = ((favour / (favour.max() + 1e-9))[..., None, None] ** 1.5 * _strokes()).max(axis=2)
    return cells.swapaxes(1, 2).reshape(WINDOW * _GLYPH, -1).astype(np.float32)


def score_picture(scores: Array) -> Array:
    """From the median score, dark, to the highest."""
    median = np.median(scores)
    return heat((scores - median) / (scores.max() - median + 1e-6))


@cache
def _strokes() -> Array:
    y, x = np.mgrid[:_GLYPH, :_GLYPH] - _GLYPH // 2
    angles = np.arange(ORIENTATIONS)[:, None, None] * np.pi / ORIENTATIONS
    return np.clip(1.6 - abs(x * np.cos(angles) + y * np.sin(angles)), 0, 1) * (
        np.hypot(x, y) < _GLYPH / 2 - 1
    )
