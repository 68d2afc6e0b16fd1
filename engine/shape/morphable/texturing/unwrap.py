"""Texture coordinates for any head: an azimuthal map about the nose, as seen from inside the skull."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.render.camera import Camera
from engine.render.raster import Visibility, rasterise
from engine.shape.morphable.model import FaceModel

_CENTRE = np.array([0, -2.5, -8], np.float32)  # centimetres from between the eyes
_RIM = 0.49
_BACK, _TORN = 1.9, 2.5  # radians from the nose: where texels grow scarce, and where triangles cross the map
_BURIED = 0.3  # centimetres below the outermost surface


@dataclass(frozen=True, eq=False)
class Unwrapping:
    """Coordinates run from 0 to 1, right and down. The face's plane of symmetry is the middle column."""

    vertex_uv: Array  # (n, 2)
    texels: Visibility  # the outermost surface at each texel
    buried: Array  # (n,) bool: under another layer, as teeth are, and so without a texel of their own
    back: Array  # (n,) bool: too near the rim for the map to serve

    def at_vertices(self) -> tuple[Array, Array]:
        """Each vertex's x and y in texels."""
        x, y = self.vertex_uv.T * len(self.texels.depth) - 0.5
        return x, y


def unwrap(model: FaceModel, vertices: Array, size: int) -> Unwrapping:
    """The map of one face's (n, 3) vertices, so that teeth have texels when its mouth is open."""
    offsets = vertices - _CENTRE
    distance = np.linalg.norm(offsets, axis=1)
    # A bust flares, and would fold over the neck unless drawn in.
    below_chin = np.maximum(vertices[model.landmarks[8], 1] - 1 - vertices[:, 1], 0)
    offsets[:, ::2] *= np.exp(-below_chin / 6)[:, None]
    across = np.maximum(np.hypot(offsets[:, 0], offsets[:, 1]), 1e-6)
    angle = np.arctan2(across, offsets[:, 2])
    # The face, within about a radian, gets most of the texels.
    radius = _RIM * np.tanh(angle / 1.3) / np.tanh(np.pi / 1.3)
    uv = (0.5 + offsets[:, :2] * (1, -1) * (radius / across)[:, None]).astype(np.float32)
    depth = 1000 - distance
    whole = (angle < _TORN)[model.triangles].all(1)
    texels = rasterise_flat(uv * size - 0.5, depth, model.triangles[whole], (size, size))
    columns, rows = (uv * size).astype(int).T
    return Unwrapping(uv, texels, depth > texels.depth[rows, columns] + _BURIED, angle > _BACK)


def rasterise_flat(pixels: Array, depth: Array, triangles: Array, size: tuple[int, int]) -> Visibility:
    """Draw a mesh whose vertices already have (n, 2) places in the picture and (n,) positive depths."""
    camera = Camera(np.zeros(3), np.eye(3), 1.0, (0.0, 0.0), size)
    return rasterise(np.column_stack([pixels * depth[:, None], depth]), triangles, camera)
