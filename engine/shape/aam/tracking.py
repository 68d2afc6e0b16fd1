"""Follow an object through a video, starting each frame's search where the last ended."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.progress import tracked
from engine.shape.aam.features import Window
from engine.shape.aam.fitting import Descent, Iterate, Level, Method
from engine.shape.aam.model import STEPS, ActiveAppearanceModel, coarse_to_fine
from engine.shape.procrustes import as_complex, as_pairs
from engine.shape.search import checked_image, start_points

_FOLLOWING_STEPS = (1, 2, 2)  # on each level, finest first
_RENEWAL = (12, 12, 4)  # steps that share a Hessian, which changes little from frame to frame
_LEAST_LIKENESS = 0.4  # to the mean texture; the best fit to clutter stays below it
_LOSS = 0.65  # a likeness under this share of the usual one is a loss
_RECOVERY = 0.75  # and it takes this share to end one
_MEMORY = 15  # good frames that define the usual likeness
_SPACING = 0.3  # of the places tried after a loss, in radii
_FURTHEST = 4  # they reach a radius further with each lost frame, up to this many


@dataclass(frozen=True, eq=False)
class Track:
    points: Array  # (t, k, 2); a lost frame keeps the last good place
    residuals: Array  # (t,) the energy of the frame's best fit, as in `Search.energies`
    likeness: Array  # (t,) that fit's correlation with the mean texture, which decides `lost`
    lost: Array  # (t,) bool


def track(
    model: ActiveAppearanceModel,
    frames: Sequence[Array] | Array,
    start: Array | Sequence[float],
    find: Callable[[Array], Array | None] | None = None,
) -> Track:
    """Follow from `start`, which is (k, 2) points or a box on the first frame.

    When a fit looks much less like the object than those before, the frame is searched afresh: from the points
    or box that `find(frame)` returns, if any, and from the most likely spot round the last good place.
    """
    if not len(frames):
        raise InputError("There are no frames to track. Give at least one.")
    shape = as_complex(start_points(model.shape_model, start))
    following = [
        Descent(level, Method.GAUSS_NEWTON, every)
        for level, every in zip(model.levels, _RENEWAL, strict=True)
    ]

    def attempts(frame: Array, last: Array, held: bool, missed: int) -> Iterator[Iterate]:
        """Ever more costly fits to one frame."""
        if held:
            yield coarse_to_fine(following, frame, last, _FOLLOWING_STEPS)[-1][0]
        yield _afresh(model, frame, last)
        found = find(frame) if find else None
        if found is not None:
            yield _afresh(model, frame, as_complex(start_points(model.shape_model, found)))
        yield _afresh(model, frame, _best_nearby(model.levels[-1], frame, last, missed))

    recent: deque[float] = deque(maxlen=_MEMORY)
    rows, missed = [], 0
    for frame in tracked("Tracking", map(checked_image, frames), len(frames)):
        needed = max(_LEAST_LIKENESS, (_RECOVERY if missed else _LOSS) * median(recent or [0.0]))
        fits = []
        for fit in attempts(frame, shape, bool(recent) and not missed, missed):
            fits.append((model.levels[0].likeness(fit.texture), fit))
            if fits[-1][0] >= needed:
                break
        likeness, fit = max(fits, key=lambda pair: pair[0])
        missed = missed + 1 if likeness < needed else 0
        if not missed:
            shape = fit.shape
            recent.append(likeness)
        rows.append((as_pairs(shape), fit.energy, likeness, missed > 0))
    return Track(*map(np.array, zip(*rows, strict=True)))


def _afresh(model: ActiveAppearanceModel, frame: Array, shape: Array) -> Iterate:
    descents = [Descent(level, Method.GAUSS_NEWTON) for level in model.levels]
    return coarse_to_fine(descents, frame, model.levels[0].warps.nearest(shape), STEPS)[-1][0]


def _best_nearby(level: Level, frame: Array, last: Array, missed: int) -> Array:
    """The mean shape, at the place on a grid round the last one where the frame looks most like it."""
    pose, centre = level.warps.pose(last), last.mean()
    reach = min(1 + missed, _FURTHEST) * abs(pose)
    window = Window.around(frame, as_pairs(last), reach + abs(pose), abs(pose) / level.frame.radius)
    offsets = np.arange(-reach, reach, _SPACING * abs(pose))
    starts = (centre + offsets + 1j * offsets[:, None]).reshape(-1, 1) + pose * level.warps.mean
    return max(
        starts, key=lambda start: level.likeness(level.frame.texture(level.frame.observe(window, start)))
    )
