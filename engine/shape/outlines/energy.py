"""The terms of one image: silhouette, normal, clicked points and spill, with their derivatives.

Lengths are in units of the template's radius.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from skimage.measure import points_in_poly

from engine.arrays import Array
from engine.geometry.subdivision import LoopSurface
from engine.shape.outlines.target import Target

# Each is one over the standard deviation of its residual.
ACROSS = 1 / 0.04  # the contour from the outline
ALONG = 1 / 0.16  # the contour along the outline, where the surface point is nearly free to slide
NORMAL = 1 / 0.33
CLICK = 1 / 0.03
SPILL = 1 / 0.003  # the root mean square, over the whole surface, of how far it lies outside the outline


@dataclass(frozen=True, eq=False)
class ImageTerms:
    """With the contour generator held still, so that its points and tangents are linear in the controls."""

    basis: Array  # (rows, controls): the surface point behind each row of position residuals
    directions: Array  # (rows, 3): the weighted direction in the image along which the row measures
    wanted: Array  # (rows,)
    tangents: Array  # (2, samples, controls)
    normals: Array  # (samples, 3)

    @classmethod
    def of(cls, surface: LoopSurface, target: Target, generator: Array, posed: Array) -> "ImageTerms":
        clicked = np.repeat(target.vertices, 2)
        axes = np.tile(np.eye(3)[:2], (len(target.vertices), 1))
        spilt, nearest, outwards = _spill(surface.position[: 4 * len(posed)] @ posed, target)
        directions = np.concatenate(
            [ACROSS * target.normals, ALONG * target.tangents, CLICK * axes, outwards]
        )
        points = np.concatenate([target.points, target.points, np.repeat(target.clicks, 2, axis=0), nearest])
        return cls(
            surface.position[np.concatenate([generator, generator, clicked, spilt])].toarray(),
            directions,
            (directions[:, :2] * points).sum(1),
            np.array([tangent[generator].toarray() for tangent in surface.tangents]),
            target.normals,
        )

    def residuals(self, posed: Array) -> Array:
        """For (controls, 3) vertices in the camera's frame: x and y in the image, z along the line of sight."""
        normals = np.cross(*self.tangents @ posed)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        offsets = (self.directions * (self.basis @ posed)).sum(1) - self.wanted
        return np.concatenate([offsets, NORMAL * (normals - self.normals).ravel()])

    def jacobian(self, posed: Array) -> Array:
        """(residuals, 3 x controls), with respect to `posed`."""
        first, second = self.tangents @ posed
        normals = np.cross(first, second)
        areas = np.linalg.norm(normals, axis=1, keepdims=True) + 1e-30
        normals /= areas
        # Lifting a tangent off the surface tips the normal against that tangent's dual vector.
        duals = np.stack([np.cross(second, normals), np.cross(normals, first)], -1) / areas[..., None]
        tipping = (-NORMAL * duals @ self.tangents.transpose(1, 0, 2)).reshape(-1, len(posed))
        rows = np.concatenate([self.basis, tipping])
        directions = np.concatenate([self.directions, np.repeat(normals, 3, axis=0)])
        return np.stack([rows * direction[:, None] for direction in directions.T], -1).reshape(len(rows), -1)


def _spill(points: Array, target: Target) -> tuple[Array, Array, Array]:
    """The points outside the outline, its samples nearest to them, and the weighted normals there.

    This term is our addition: the paper's only ask that the outline be covered, so a belly can bulge out of it.
    """
    outside = np.flatnonzero(~points_in_poly(points[:, :2], target.points))
    nearest = cdist(points[outside, :2], target.points).argmin(1)
    return outside, target.points[nearest], SPILL / np.sqrt(len(points)) * target.normals[nearest]
