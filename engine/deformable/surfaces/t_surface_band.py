"""The band of intensities that a T-surface uses when it is given none."""

from math import ceil
from typing import Any

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu

from engine.data.volume import Volume
from engine.deformable.surfaces.t_surface_seeds import checked_seeds

_SAMPLES = 150_000
_REACH = 16  # voxels around a seed, at first


def suggest_band(volume: Volume, seeds: Any = None, shrink: bool = False) -> tuple[float, float]:
    """The object's intensities on `volume.unit`."""
    seeds = checked_seeds(volume, seeds, shrink)
    unit = volume.unit
    stride = ceil((unit.size / _SAMPLES) ** (1 / 3))
    coarse = unit[::stride, ::stride, ::stride]
    level = float(threshold_otsu(coarse.ravel()))
    if shrink:
        return (level, 1.0) if np.median(coarse[0]) < level else (0.0, level)
    own = (
        unit[seeds]
        if seeds.dtype == bool
        else ndimage.map_coordinates(unit, (seeds / volume.spacing).T, order=1)
    )
    return (level, 1.0) if np.median(own) > level else (0.0, level)
