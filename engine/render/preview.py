"""A quick picture of a mesh in motion: lit at its vertices and blended across triangles (Gouraud 1971)."""

import numpy as np

from engine.arrays import Array
from engine.jit import kernel
from engine.render.camera import Camera
from engine.render.mesh import Mesh
from engine.render.raster import rasterise
from engine.render.shading import to_display


def preview(mesh: Mesh, camera: Camera, light: Array, ambient: float, background: int) -> Array:
    """uint8 RGB, matte and without shadows. `light` points to the lamp, and its length is its strength."""
    to_camera = camera.position.astype(np.float32) - mesh.vertices.astype(np.float32, copy=False)
    facing = np.einsum("ij,ij->i", mesh.normals, to_camera)
    # Normals tip a little past the horizon at a silhouette; that is not the back.
    is_back = facing < -0.3 * np.sqrt(np.einsum("ij,ij->i", to_camera, to_camera))
    direct = np.maximum(np.where(is_back, -1, 1) * (mesh.normals @ light.astype(np.float32)), 0)
    colours = 255 * to_display(mesh.colours * (ambient * mesh.openness + direct)[:, None])
    seen = rasterise(mesh.vertices, mesh.triangles, camera)
    picture = np.full((*camera.size, 3), background, np.uint8)
    _blend(seen.triangles, seen.triangle_ids, seen.barycentrics, colours, picture)
    return picture


@kernel
def _blend(triangles: Array, ids: Array, weights: Array, colours: Array, picture: Array) -> None:
    """`Visibility.interpolate`, straight into bytes."""
    for y in range(ids.shape[0]):
        for x in range(ids.shape[1]):
            if ids[y, x] >= 0:
                for channel in range(3):
                    value = np.float32(0.5)
                    for corner in range(3):
                        value += weights[y, x, corner] * colours[triangles[ids[y, x], corner], channel]
                    picture[y, x, channel] = np.uint8(value)
