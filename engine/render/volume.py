"""The volume ray caster: shaded samples composited front to back (Levoy 1988, and his speed-ups of 1990)."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.errors import InputError
from engine.image.sampling import trilinear
from engine.jit import inline, kernel
from engine.parallel import CORES, split_range
from engine.render.camera import Camera

_BLOCK = 4  # voxels along a side of the blocks that are skipped when empty
_STEP = 0.8  # voxels between samples
_OPAQUE = 0.02  # a ray stops once less than this share of light gets through
_LIGHT = np.array([-0.35, -0.5, -0.79])  # along the camera's axes: from above the viewer's left shoulder


class RayCaster:
    """Prepares (x, y, z) `values` once, for any number of views.

    window: values up to the first are clear, and opacity rises to `opacity` a sample at the second.
    to_world: (3, 4), from a voxel's indices to the camera's world.
    """

    def __init__(
        self, values: Array, window: tuple[float, float], to_world: Array, opacity: float = 1.0
    ) -> None:
        if values.ndim != 3 or min(values.shape) < 2 or not window[0] < window[1]:
            raise InputError("Ray casting needs a volume at least two voxels thick, and a rising window.")
        scaled = (np.asarray(values, np.float32) - np.float32(window[0])) / np.float32(window[1] - window[0])
        self._values = np.ascontiguousarray(np.nan_to_num(scaled, copy=False))
        self._to_voxels, self._origin = np.linalg.inv(to_world[:, :3]), to_world[:, 3]
        self._opacity = float(opacity)
        self._clearance = _clearance(self._values > 0)

    def render(
        self, camera: Camera, colour: Sequence[float] | Array, ground: Sequence[float] | Array = (0, 0, 0)
    ) -> Array:
        """(h, w, 3) float32 linear RGB of a material of that colour, before that ground."""
        eye = self._to_voxels @ (camera.position - self._origin)
        axes = np.ascontiguousarray(self._to_voxels @ camera.axes.T)
        lens = np.array([*camera.centre, camera.focal], float)
        paints = np.array([colour, ground], float)
        image = np.empty((*camera.size, 3), np.float32)

        def cast(start: int, stop: int) -> None:
            for first in range(start, stop):  # rows are dealt out in turn, so all cores get as much to do
                _cast(
                    self._values, self._clearance, self._opacity, eye, axes, lens, paints, first, CORES, image
                )

        split_range(cast, CORES)
        return image


def _clearance(visible: Array) -> Array:
    """For each block, how many blocks away the nearest lies in which a sample could be visible."""
    for _ in range(3):
        ends = np.minimum(np.arange(0, len(visible), _BLOCK) + _BLOCK, len(visible) - 1)
        blocks = visible[ends]  # a sample reads the next voxel too
        for offset in range(_BLOCK):
            part = visible[offset::_BLOCK]
            blocks[: len(part)] |= part
        visible = np.ascontiguousarray(np.moveaxis(blocks, 0, -1))
    distances = ndimage.distance_transform_cdt(~visible, "chessboard")
    return np.where(distances < 0, 255, np.minimum(distances, 255)).astype(np.uint8)


@inline
def _shade(values: Array, axes: Array, x: float, y: float, z: float) -> tuple[float, float]:
    """Diffuse and specular brightness, with the values' downhill direction as the normal."""
    fall_x = trilinear(values, x - 1, y, z) - trilinear(values, x + 1, y, z)
    fall_y = trilinear(values, x, y - 1, z) - trilinear(values, x, y + 1, z)
    fall_z = trilinear(values, x, y, z - 1) - trilinear(values, x, y, z + 1)
    right = fall_x * axes[0, 0] + fall_y * axes[1, 0] + fall_z * axes[2, 0]
    down = fall_x * axes[0, 1] + fall_y * axes[1, 1] + fall_z * axes[2, 1]
    away = fall_x * axes[0, 2] + fall_y * axes[1, 2] + fall_z * axes[2, 2]
    length = np.sqrt(right * right + down * down + away * away) + 1e-20
    lit = (right * _LIGHT[0] + down * _LIGHT[1] + away * _LIGHT[2]) / length
    halfway = max(lit - away / length, 0.0) / np.sqrt(2 - 2 * _LIGHT[2])
    return 0.14 + 0.86 * max(lit, 0.0), 0.22 * halfway**32


@kernel
def _cast(
    values: Array,
    clearance: Array,
    opacity: float,
    eye: Array,
    axes: Array,
    lens: Array,
    paints: Array,
    first_row: int,
    stride: int,
    image: Array,
) -> None:
    ray = np.empty(3)
    for row in range(first_row, image.shape[0], stride):
        for column in range(image.shape[1]):
            right, down = (column - lens[0]) / lens[2], (row - lens[1]) / lens[2]
            for axis in range(3):
                ray[axis] = axes[axis, 0] * right + axes[axis, 1] * down + axes[axis, 2] + 1e-12
            scale = _STEP / np.sqrt(ray[0] ** 2 + ray[1] ** 2 + ray[2] ** 2)
            dx, dy, dz = ray[0] * scale, ray[1] * scale, ray[2] * scale
            enter, leave = 0.0, 1e12
            for axis in range(3):
                pace = 1 / (ray[axis] * scale)
                low, high = -eye[axis] * pace, (values.shape[axis] - 1 - eye[axis]) * pace
                enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
            steps_a_block = _BLOCK / max(abs(dx), abs(dy), abs(dz))
            diffuse, specular, through = 0.0, 0.0, 1.0
            step = int(min(enter, 1e12)) + 1
            while step < leave and through > _OPAQUE:
                x, y, z = eye[0] + step * dx, eye[1] + step * dy, eye[2] + step * dz
                clear = clearance[int(x) // _BLOCK, int(y) // _BLOCK, int(z) // _BLOCK]
                if clear:
                    step += 1 + int((clear - 1) * steps_a_block)
                    continue
                step += 1
                density = trilinear(values, x, y, z)
                if density > 0:
                    share = through * opacity * min(density, 1.0)
                    matt, gloss = _shade(values, axes, x, y, z)
                    diffuse, specular, through = (
                        diffuse + share * matt,
                        specular + share * gloss,
                        through - share,
                    )
            for channel in range(3):
                image[row, column, channel] = (
                    diffuse * paints[0, channel] + specular + through * paints[1, channel]
                )
