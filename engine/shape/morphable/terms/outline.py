"""The silhouette, tied to the photo's edges.

Pixels inside the face say little about where it ends, so edges are matched too (Romdhani and Vetter 2005).
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.geometry.triangles import normalised
from engine.image.sampling import remap
from engine.render.camera import Camera
from engine.render.mesh import Mesh
from engine.render.raster import Visibility
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.pose import projection
from engine.shape.morphable.terms.photo import SIDE
from engine.shape.morphable.terms.pixels import shape_modes

_GAP = 3.0  # centimetres of depth between a silhouette and what lies behind it
_FAINTEST_EDGE = 0.015  # sRGB per pixel
_OUTLINE_POINTS = 80


@dataclass(frozen=True, eq=False)
class Ties:
    """Each ties a point of the mesh to a line in the window."""

    corners: Array  # (t, 3) vertices
    shares: Array  # (t, 3) of each in the point
    targets: Array  # (t, 2) a point on the line
    normals: Array  # (t, 2) across the line, over the standard deviation in pixels

    def residuals(self, vertices: Array, camera: Camera) -> Array:
        """(t,) in standard deviations."""
        return np.einsum(
            "ti,ti->t", camera.project(self._points(vertices))[:, :2] - self.targets, self.normals
        )

    def jacobian(self, model: FaceModel, vertices: Array, camera: Camera) -> Array:
        """(t, POSE + k + e) by the geometry."""
        by_pose, by_point = (
            self.normals[:, None] @ s for s in projection(camera, self._points(vertices))[1:]
        )
        modes = np.einsum("tc,tcik->tik", self.shares.astype(np.float32), shape_modes(model, self.corners))
        return np.concatenate([by_pose, by_point @ modes], -1)[:, 0]

    def _points(self, vertices: Array) -> Array:
        return np.einsum("tc,tci->ti", self.shares, vertices[self.corners])


def outline_ties(
    model: FaceModel,
    mesh: Mesh,
    camera: Camera,
    seen: Visibility,
    image: Array,
    reach: float,
    deviation: float,
) -> Ties:
    """From the silhouette below the brows to the strongest edge within `reach` pixels across it."""
    depth = seen.depth
    farthest = np.maximum.reduce([depth[2:, 1:-1], depth[:-2, 1:-1], depth[1:-1, 2:], depth[1:-1, :-2]])
    rows, columns = np.add(np.nonzero(farthest > depth[1:-1, 1:-1] + _GAP), 1)
    corners, shares = model.triangles[seen.triangle_ids[rows, columns]], seen.barycentrics[rows, columns]
    normals = np.einsum("tc,tci->ti", shares, mesh.normals[corners]) @ camera.axes.T
    below_hair = model.mean[corners[:, 0], 1] < model.mean[model.landmarks[17:27], 1].max()
    usable = np.flatnonzero(model.face[corners].all(1) & below_hair & (normals[:, 2] > -0.5))
    usable = usable[:: len(usable) // _OUTLINE_POINTS + 1]
    starts, outward = np.column_stack([columns, rows])[usable], normalised(normals[usable, :2])
    if not len(usable):
        return Ties(corners[usable], shares[usable], starts, outward)

    # A pixel on the border lies, on average, this far inside the true silhouette.
    inset = np.abs(outward).max(1, keepdims=True) / 2
    offsets = np.arange(-reach, reach + 0.1, 0.25)
    probes = starts[:, None] + (inset + offsets)[..., None] * outward[:, None]
    slopes = np.einsum("toci,ti->toc", remap(image, probes[..., 0], probes[..., 1])[..., 1:], outward)
    strength = np.sqrt(np.mean(slopes**2, -1))
    best = strength.argmax(1)
    found = (strength.max(1) > _FAINTEST_EDGE) & (best > 0) & (best < len(offsets) - 1)
    found &= ((probes > 0) & (probes < SIDE - 1)).all((1, 2))
    targets = starts + offsets[best, None] * outward
    return Ties(corners[usable][found], shares[usable][found], targets[found], outward[found] / deviation)
