"""Antialiased lines over a picture."""

from collections.abc import Iterable, Sequence

import numpy as np
from PIL import ImageColor

from engine.arrays import Array
from engine.jit import kernel
from engine.pixels import to_bytes, to_rgb


def draw_lines(
    image: Array, paths: Iterable[Array], colour: str | Sequence[int], width: float = 2.0
) -> Array:
    """A uint8 RGB copy of a grey or RGB image, with (n, 2) polylines of (x, y) drawn `width` pixels wide.

    The colour is "#rrggbb" or three values up to 255. To close a path, repeat its first point at the end.
    """
    canvas = to_rgb(to_bytes(image)).copy()
    coverage = np.zeros(image.shape[:2], np.float32)
    for path in paths:
        _cover(coverage, np.array(path, np.float64, order="C").reshape(-1, 2), width / 2)
    rgb = ImageColor.getrgb(colour) if isinstance(colour, str) else colour
    _blend(canvas, coverage, np.array(rgb[:3], np.float32))
    return canvas


@kernel
def _cover(coverage: Array, path: Array, radius: float) -> None:
    """Each pixel keeps its greatest coverage, so joints are no darker than the rest."""
    height, width = coverage.shape
    reach = radius + 0.5
    for index in range(len(path) - 1):
        x, y = path[index]
        dx, dy = path[index + 1, 0] - x, path[index + 1, 1] - y
        if not np.isfinite(dx + dy):
            continue
        length_squared = max(dx * dx + dy * dy, 1e-12)
        left, right = max(min(x, x + dx) - reach, 0.0), min(max(x, x + dx) + reach + 1, width)
        top, bottom = max(min(y, y + dy) - reach, 0.0), min(max(y, y + dy) + reach + 1, height)
        if left >= right or top >= bottom:
            continue
        for row in range(int(top), int(bottom)):
            for column in range(int(left), int(right)):
                along = min(max(((column - x) * dx + (row - y) * dy) / length_squared, 0.0), 1.0)
                distance = np.sqrt((column - x - along * dx) ** 2 + (row - y - along * dy) ** 2)
                coverage[row, column] = max(coverage[row, column], min(reach - distance, 2 * radius, 1.0))


@kernel
def _blend(canvas: Array, coverage: Array, colour: Array) -> None:
    for row in range(coverage.shape[0]):
        for column in range(coverage.shape[1]):
            share = coverage[row, column]
            if share > 0:
                for channel in range(3):
                    under = canvas[row, column, channel]
                    canvas[row, column, channel] = under + share * (colour[channel] - under) + 0.5
