"""Carry what the built-in head knows, its colours and the extent of its face, over to another mesh."""

import numpy as np

from engine.arrays import Array
from engine.shape.morphable.builtin import bare_surface, builtin_model

_NEIGHBOURS = 8
# The landmarks say nothing of the skull, so these points on it stay where they are.
_SKULL = np.array([(0, 7, -0.5), (-6, 5.5, -4), (6, 5.5, -4), (0, 11, -8), (0, 2, -17)])
_DEPTH_WEIGHT = 0.4  # features are matched as seen from the front, so depth counts for less


def onto_builtin(vertices: Array, landmarks: Array) -> Array:
    """(n, 3) vertices in a model's frame, under the spline that takes their `landmarks` to the built-in head's."""
    head = builtin_model()
    return warped(vertices, np.r_[vertices[landmarks], _SKULL], np.r_[head.mean[head.landmarks], _SKULL])


def warped(points: Array, from_points: Array, to_points: Array) -> Array:
    """The thin-plate spline of three dimensions, smoothed a little, as closed lips' landmarks coincide."""
    from scipy.interpolate import RBFInterpolator  # slow to import, and only a first build needs it

    return RBFInterpolator(from_points, to_points, kernel="linear", degree=1, smoothing=0.02)(points)


def colours_at(points: Array, among: Array | None = None) -> tuple[Array, Array]:
    """The mean colour and the colour modes near (n, 3) points, `among` some of the built-in head's vertices."""
    head = builtin_model()
    distances, nearest = _neighbours(points, bare_surface() if among is None else among)
    weights = 1 / (distances**2 + 1e-3) ** 2
    weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
    return (
        np.einsum("nk,nkc->nc", weights, head.mean_colour[nearest]),
        np.einsum("nk,mnkc->mnc", weights, head.colour_modes[:, nearest]),
    )


def face_at(points: Array) -> Array:
    """(n,) bool: which points are nearest to the built-in head's face."""
    return builtin_model().face[_neighbours(points, bare_surface())[1][:, 0]]


def _neighbours(points: Array, among: Array) -> tuple[Array, Array]:
    candidates, scale = np.flatnonzero(among), np.array([1, 1, _DEPTH_WEIGHT])
    from scipy.spatial import KDTree

    distances, nearest = KDTree(builtin_model().mean[candidates] * scale).query(points * scale, _NEIGHBOURS)
    return np.asarray(distances), candidates[nearest]
