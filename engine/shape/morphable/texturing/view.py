"""What one photo shows of each vertex of its fitted head."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.geometry.triangles import normalised
from engine.image.ramps import ramp
from engine.render.camera import Camera
from engine.render.mesh import Mesh
from engine.render.raster import rasterise
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.rendering import TO_PICTURE, phong, unshadowed
from engine.shape.morphable.scene import Lighting, Shot

_SKIN = np.array([0.5, 0.33, 0.26])


@dataclass(frozen=True, eq=False)
class HeadView:
    vertices: Array  # (n, 3)
    projected: Array  # (n, 3) x and y in pixels, and depth
    facing: Array  # (n,) the cosine between the normal and the way to the camera
    light: Array  # (n, 3) what multiplies the reflectance
    scale: float  # pixels to a centimetre


def view_head(model: FaceModel, shot: Shot) -> HeadView:
    vertices, camera = model.vertices(shot.face), shot.camera
    mesh = Mesh(vertices, model.triangles, _SKIN)
    projected = camera.project(vertices)
    facing = np.einsum("ij,ij->i", mesh.normals, normalised(camera.position.astype(np.float32) - vertices))
    scale = camera.focal / float(projected[model.landmarks, 2].mean())
    return HeadView(vertices, projected, facing, _light(mesh, camera, shot.lighting), scale)


def depth_map(model: FaceModel, view: HeadView, camera: Camera) -> Array:
    return rasterise(view.vertices, model.triangles, camera).depth


def unoccluded(projected: Array, depths: Array, scale: float) -> Array:
    """(n,) from 1 for points on the surface in `depths` to 0 for those behind it or out of the picture."""
    height, width = depths.shape
    x, y = np.rint(projected[:, 0]).astype(np.int32), np.rint(projected[:, 1]).astype(np.int32)
    behind = projected[:, 2] - depths[np.clip(y, 0, height - 1), np.clip(x, 0, width - 1)]
    slack = 0.2 + 1 / scale  # a slope changes depth within a pixel
    return ramp(behind, 2 * float(slack), float(slack)) * ((x >= 0) & (x < width) & (y >= 0) & (y < height))


def _light(mesh: Mesh, camera: Camera, lighting: Lighting | None) -> Array:
    """The radiance of plain skin over its reflectance, which counts a highlight as more light."""
    if lighting is None:
        return np.ones_like(mesh.normals)
    normals = mesh.normals @ (camera.axes.T * TO_PICTURE)
    return (phong(_SKIN, normals, unshadowed(mesh, camera, lighting), lighting) / _SKIN).astype(np.float32)
