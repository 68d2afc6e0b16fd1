"""Tracking: a snake rides a potential that changes from frame to frame (Kass, Witkin and Terzopoulos)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.deformable.potential import ImageEnergy, Potential
from engine.deformable.snake_model import Curve, Material
from engine.deformable.snakes import StopReason, evolve
from engine.errors import InputError
from engine.progress import tracked


@dataclass(frozen=True, eq=False)
class Track:
    """For each frame: the curve, its internal and image energy (frames, 2), and why its snake stopped."""

    curves: tuple[Curve, ...]
    energies: Array
    stop_reasons: tuple[StopReason, ...]


def track(
    frames: Array | Sequence[Array],
    keyframes: Mapping[int, Curve],
    energy: ImageEnergy | None = None,
    material: Material | None = None,
) -> Track:
    """Follow an outline through `frames`, forwards from each keyframe and backwards from the first.

    A keyframe's curve settles on the finest level only, so that a correction stays where it was put. Every
    other frame starts from its neighbour's result. Where the snake collapses, the last good curve is kept.
    """
    if not keyframes or not all(0 <= index < len(frames) for index in keyframes):
        raise InputError(f"Tracking needs an outline on at least one of frames 0 to {len(frames) - 1}.")
    first = min(keyframes)
    order = [*range(first, len(frames)), *range(first - 1, -1, -1)]
    curves: dict[int, Curve] = {}
    reasons: dict[int, StopReason] = {}
    energies = np.empty((len(frames), 2))
    for index in tracked("Tracking", order, len(order)):
        start = keyframes.get(index) or curves[index - 1 if index > first else index + 1]
        run = evolve(Potential(frames[index], energy), start, material, coarse_to_fine=index not in keyframes)
        kept = 0 if run.stop_reason is StopReason.COLLAPSED else -1
        curves[index], energies[index], reasons[index] = run.curve_at(kept), run.energies[kept], run.stop_reason
    order.sort()
    return Track(tuple(curves[index] for index in order), energies, tuple(reasons[index] for index in order))
