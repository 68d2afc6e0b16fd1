"""Pictures and marks in fewer bytes, for a frame that will soon be replaced."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from engine.arrays import Array

# JPEG quality and share of each side. Under a quality of 50, fewer pixels look better than more blocks.
_GRADES = [(90, 1.0), (80, 1.0), (65, 1.0), *((50, 0.8**step) for step in range(12))]
_SAVING = 0.7  # roughly, the bytes of one grade over those of the one before
_SMALL = 96  # pixels a side; no picture is made smaller
_STEPS_ACROSS = 1024  # a panel, for marks in motion
_FEW_POINTS = 32


class Squeezer:
    """Starts from the grade that fitted last, so most frames are encoded once."""

    def __init__(self) -> None:
        self._grade = 0

    def fit(self, pictures: Sequence[Array], allowance: float) -> list[bytes]:
        """JPEGs of at most `allowance` bytes in all, or the smallest that there are."""
        while pictures:
            encoded = [_jpeg(pixels, *_GRADES[self._grade]) for pixels in pictures]
            excess = math.log(sum(map(len, set(encoded))) / allowance, 1 / _SAVING)  # in grades
            is_last = excess <= 0 or self._grade == len(_GRADES) - 1
            step = math.ceil(excess) if excess > 0 else min(math.ceil(excess + 0.2), 0)
            self._grade = min(max(self._grade + step, 0), len(_GRADES) - 1)
            if is_last:
                return encoded
        return []


def _jpeg(pixels: Array, quality: int, share: float) -> bytes:
    image, buffer = Image.fromarray(pixels), io.BytesIO()
    if (share := max(share, _SMALL / max(image.size))) < 1:
        size = math.ceil(image.width * share), math.ceil(image.height * share)
        image = image.resize(size, Image.Resampling.BILINEAR, reducing_gap=1.5)
    image.save(buffer, "JPEG", quality=quality, optimize=True)
    return buffer.getvalue()


def round_marks(panel: dict[str, Any]) -> None:
    """In place, in a `plain` panel."""
    for mark in panel.get("marks", ()):
        if "points" in mark:
            zoom = panel["sight"]["look"][2] if panel.get("sight") else 1
            extent = np.ptp([panel["x_range"], panel["y_range"]], axis=1)
            mark["points"] = in_steps(np.asarray(mark["points"]), extent / (zoom * _STEPS_ACROSS))


def in_steps(points: Array, unit: Array) -> Array | dict[str, Any]:
    """(n, 2) points to the nearest `unit` in x and y, as steps from one to the next, which deflate well.

    The steps are 16-bit, with the sign in the lowest bit and 0 for a lifted pen: all low bytes, then all high.
    """
    if points.ndim != 2 or points.shape[1] != 2 or len(points) < _FEW_POINTS or not unit.all():
        return points
    drawn = np.isfinite(points).all(axis=1)
    steps = np.diff(np.rint(points[drawn] / unit), axis=0, prepend=0)
    if not np.abs(steps).max(initial=0) < 2**15 - 1:
        return points
    codes = np.zeros(points.shape, "<u2")
    codes[drawn] = 2 * np.abs(steps) + (steps >= 0)
    return {"$steps": codes.view(np.uint8).reshape(-1, 2).T.tobytes(), "unit": unit.tolist()}
