"""Any mesh as an obstacle, through its signed distance on a grid."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.triangles import normalised

_VOXELS, _MARGIN = 64, 8  # along the mesh's longest side, and round it
_SAMPLES = 400_000


@dataclass(frozen=True, eq=False)
class MeshObstacle:
    """A closed mesh is solid, and an open one a shell about a voxel thick."""

    distances: Array  # (x, y, z) metres, positive outside
    slopes: Array  # (3, x, y, z)
    origin: Array
    voxel: float

    @classmethod
    def of(cls, vertices: Array, triangles: Array) -> "MeshObstacle":
        points = _on_surface(vertices[triangles])
        voxel = float(np.ptp(points, axis=0).max()) / _VOXELS
        origin = points.min(0) - _MARGIN * voxel
        cells = np.rint((points - origin) / voxel).astype(int)
        solid = np.zeros(cells.max(0) + _MARGIN + 1, bool)
        solid[tuple(cells.T)] = True
        solid = ndimage.binary_fill_holes(solid)
        steps = ndimage.distance_transform_edt(~solid) - ndimage.distance_transform_edt(solid)
        distances = voxel * ndimage.gaussian_filter(steps, 0.8, mode="nearest")
        return cls(distances, np.array(np.gradient(distances)), origin, voxel)

    def nearest(self, points: Array) -> tuple[Array, Array]:
        """(n, 3) outward normals and (n,) distances."""
        cells = (points - self.origin) / self.voxel
        within = cells.clip(0, np.subtract(self.distances.shape, 1))
        distances, *slopes = (
            ndimage.map_coordinates(grid, within.T, order=1) for grid in (self.distances, *self.slopes)
        )
        outwards = normalised(np.column_stack(slopes)) + (cells - within) / _MARGIN
        return normalised(outwards), distances + self.voxel * np.linalg.norm(cells - within, axis=1)


def _on_surface(corners: Array) -> Array:
    """Points spread evenly over (m, 3, 3) triangles."""
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    if not areas.sum() > 0:
        raise InputError("The mesh's triangles have no area. Export its surface again.")
    random = np.random.default_rng(0)
    chosen = random.choice(len(corners), _SAMPLES, p=areas / areas.sum())
    return np.einsum("ni,nij->nj", random.dirichlet((1, 1, 1), _SAMPLES), corners[chosen])
