"""Follow an object through a video, starting each frame's search where the last ended."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.progress import tracked
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.search import start_points

LOST = 0.5


@dataclass(frozen=True, eq=False)
class Track:
    points: Array  # (t, k, 2); a lost frame keeps the last good place
    residuals: Array  # (t,) the share of the texture that the model leaves unexplained
    lost: Array  # (t,) bool


def track(
    model: ActiveAppearanceModel,
    frames: Sequence[Array] | Array,
    start: Array | Sequence[float],
    find: Callable[[Array], Array | None] | None = None,
) -> Track:
    """Follow from `start`, points or a box on the first frame."""
    points = start_points(model.shape_model, start)
    rows = []
    for frame in tracked("Tracking", frames, len(frames)):
        found = model.search(frame, points)
        lost = found.energies[-1] > LOST
        points = points if lost else found.points
        rows.append((points, found.energies[-1], lost))
    return Track(*map(np.array, zip(*rows, strict=True)))
