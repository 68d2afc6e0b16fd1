"""The sets of images that a linear and a multilinear model can make, in three principal axes of the photos."""

from dataclasses import dataclass
from math import prod

import numpy as np

from engine.arrays import Array
from engine.multilinear.modes import multi_mode_dot
from engine.multilinear.pca import pca
from engine.multilinear.tucker import tucker

STEPS = 12  # of a surface's grid between two levels


@dataclass(frozen=True, eq=False)
class Manifold:
    sheets: Array  # (sheets, rows, columns, 3)
    feet: Array  # (images, 3): the model's version of each photo
    basis_count: int
    error: float  # over all pixels, not just the three axes; relative to the photos' spread about their mean


@dataclass(frozen=True, eq=False)
class Manifolds:
    points: Array  # (images, 3) within the unit ball
    linear: Manifold
    multilinear: Manifold
    shown: float  # the share of the variance that lies in the three axes
    pca_error: float  # with a mean and as many basis images in all as the multilinear model


def manifolds(tensor: Array, rank: int) -> Manifolds:
    """tensor: (sheets, rows, columns, pixels or coordinates), with two or more rows and columns.

    The linear manifold is PCA's plane. The other is B x_1 c x_2 a(s) x_3 b(t), where a and b run along splines
    through the rows of their mode matrices, cut to `rank`. With one sheet it is bilinear.
    """
    images = tensor.reshape(-1, tensor.shape[-1]).astype(float)
    mean = images.mean(0)
    found = pca(images - mean, 3, exact=True, signs=None)
    axes = np.pad(found.axes(), ((0, 3 - len(found.axes())), (0, 0)))
    view = axes.T / (np.linalg.norm((images - mean) @ axes.T, axis=1).max() or 1)
    points, variance = (images - mean) @ view, float(found.spectrum.sum()) or 1.0

    def beyond(terms: int) -> float:
        return float(np.sqrt(found.spectrum[terms:].sum() / variance))

    across, along = (
        np.linspace(low, high, 4 * STEPS + 1)
        for low, high in zip(points.min(0)[:2], points.max(0)[:2], strict=True)
    )
    plane = np.stack(np.broadcast_arrays(across[:, None], along, 0.0), -1)
    linear = Manifold(plane[None], points * (1, 1, 0), 3, beyond(2))

    ranks = [min(rank, size) for size in tensor.shape[:-1]]
    model = tucker(images.reshape(tensor.shape), [*ranks, min(prod(ranks), len(mean))])
    fitted = model.reconstruct()
    feet = (fitted - mean) @ view
    sheets = multi_mode_dot(feet, {mode: _spline_weights(tensor.shape[mode]) for mode in (1, 2)})
    error = float(np.linalg.norm(fitted - tensor) / variance**0.5)
    curved = Manifold(sheets, feet.reshape(-1, 3), prod(ranks), error)
    return Manifolds(points, linear, curved, 1 - beyond(3) ** 2, beyond(prod(ranks) - 1))


def _spline_weights(levels: int) -> Array:
    """The model is linear in each vector, so a spline through the rows is the same spline through their images."""
    from scipy.interpolate import CubicSpline  # slow to import

    spline = CubicSpline(np.arange(levels), np.eye(levels), bc_type="natural")
    return np.asarray(spline(np.linspace(0, levels - 1, STEPS * (levels - 1) + 1)))
