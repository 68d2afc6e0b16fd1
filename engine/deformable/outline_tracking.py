"""Tracking from outlines as a hand gives them: rough at first, and exact where they correct."""

from collections.abc import Collection, Mapping, Sequence

from engine.arrays import Array
from engine.deformable.potential import ImageEnergy, Potential
from engine.deformable.snake_model import Curve, Material
from engine.deformable.snakes import evolve
from engine.deformable.tracking import Track, track


def track_outlines(
    frames: Array | Sequence[Array],
    outlines: Mapping[int, Curve],
    energy: ImageEnergy | None = None,
    material: Material | None = None,
    *,
    exact: Collection[int] = (),
) -> Track:
    """`track` from `outlines`, given by frame. Each first finds its object, unless its frame is in `exact`."""
    keyframes = {
        frame: curve if frame in exact else evolve(Potential(frames[frame], energy), curve, material).curve
        for frame, curve in outlines.items()
    }
    return track(frames, keyframes, energy, material)
