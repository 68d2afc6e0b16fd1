"""The forms in which a T-surface's start may be given."""

from typing import Any

import numpy as np

from engine.arrays import Array
from engine.deformable.t_surfaces.evolution import TSurfaceResult
from engine.errors import InputError
from engine.records.volume import Volume


def checked_seeds(volume: Volume, seeds: Any, shrink: bool) -> Array:
    """A boolean mask of the volume's shape, or (n, 3) points in mm. Only shrinking may have no points."""
    shape = volume.values.shape
    if isinstance(seeds, TSurfaceResult):
        seeds = seeds.mask
    seeds = np.asarray([] if seeds is None else seeds)
    if seeds.ndim == 3:
        if seeds.shape != shape:
            raise InputError(f"The start has shape {seeds.shape}. Give one of the volume's shape, {shape}.")
        if not seeds.any():
            raise InputError("The start is empty. Give a mask with something in it, or points.")
        return np.asarray(seeds, bool)
    if not seeds.size and not shrink:
        raise InputError("There is no seed. Give a point inside the object, or shrink from the border.")
    if seeds.size and (seeds.shape[-1:] != (3,) or seeds.dtype.kind not in "uif"):
        raise InputError(
            f"Seeds of shape {seeds.shape} are not points. Give (n, 3) numbers in mm, or a mask."
        )
    points: Array = seeds.reshape(-1, 3).astype(float)
    voxels = points / volume.spacing
    if not np.all((voxels >= -0.5) & (voxels <= np.subtract(shape, 0.5))):
        far = " x ".join(f"{size:g}" for size in np.subtract(shape, 1) * volume.spacing)
        raise InputError(f"A seed lies outside the volume. Give points from 0 to {far} mm.")
    return points
