"""Shape-based interpolation between serial sections (Raya and Udupa 1990, cubic as in Herman et al. 1992)."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.interpolate import PchipInterpolator
from skimage.measure import marching_cubes

from engine.arrays import Array
from engine.errors import InputError

_MARGIN = 4  # voxels


@dataclass(frozen=True, eq=False)
class Stacked:
    """A solid in the stack's frame: x and y in pixels, and z = a section's index times the thickness."""

    field: Array  # (x, y, z) float32: the distance to the outline within its plane, positive inside
    origin: Array  # (3,) of the first voxel
    spacing: Array  # (3,)

    def mesh(self) -> tuple[Array, Array]:
        """(n, 3) vertices and (m, 3) triangles of a closed surface, anticlockwise seen from outside."""
        vertices, triangles, _, _ = marching_cubes(self.field, 0.0, gradient_direction="ascent")
        return self.origin + vertices * self.spacing, triangles


def stack_shapes(masks: Array, thickness: float, resolution: int = 128) -> Stacked:
    """The solid through (z, h, w) bool masks whose planes are `thickness` pixels apart.

    Each mask becomes its signed distance, and a monotone cubic joins these along z, so nothing overshoots.
    The solid ends half a section beyond a mask with no neighbour. `resolution` bounds the voxels along a side.
    """
    if not masks.any():
        raise InputError("No section has an outline, so there is nothing to stack. Outline a cell first.")
    (box,) = ndimage.find_objects(masks.astype(np.uint8))
    count, height, width = masks[box].shape
    step = -(-max(height, width) // resolution)
    distances = np.array([_signed_distance(mask, step) for mask in masks[box]])
    filled = masks[box].any(axis=(1, 2))
    nearest = ndimage.distance_transform_edt(~filled, return_distances=False, return_indices=True)[0]
    distances[~filled] = -np.abs(distances[nearest[~filled]])

    layers = int(np.clip(count * thickness / step, min(2 * count, 4 * resolution), max(resolution, count)))
    along = (np.arange(-2, layers + 2) + 0.5) * count / layers - 0.5  # in sections
    through = PchipInterpolator(np.arange(-1, count + 1), np.pad(distances, [(1, 1), (0, 0), (0, 0)], "edge"))
    field = through(np.clip(along, 0, count - 1)).astype(np.float32)
    layer = thickness * count / layers
    to_end = np.minimum(along + 0.5, count - 0.5 - along) * thickness * max(1, step / layer)
    field = np.minimum(field, to_end[:, None, None].astype(np.float32))
    field[field == 0] = -1e-3  # marching cubes would put several vertices on such a voxel
    origin = [
        box[2].start - _MARGIN * step,
        box[1].start - _MARGIN * step,
        (box[0].start + along[0]) * thickness,
    ]
    return Stacked(np.ascontiguousarray(field.T), np.array(origin), np.array([step, step, layer]))


def _signed_distance(mask: Array, step: int) -> Array:
    padded = np.pad(mask, _MARGIN * step)
    inside, outside = ndimage.distance_transform_edt(padded), ndimage.distance_transform_edt(~padded)
    distance = np.where(padded, inside - 0.5, 0.5 - outside)
    smooth = ndimage.gaussian_filter(distance, 1.0)[::step, ::step]  # takes out the pixels' staircase
    if mask.any() and smooth.max() <= 0:  # a cell finer than the grid still gets one voxel
        smooth.flat[smooth.argmax()] = 0.5
    return smooth
