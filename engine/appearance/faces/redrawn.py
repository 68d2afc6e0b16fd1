"""The images that a saved basis draws. In a loaded model they stand in for the photos, which no file keeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.appearance.faces.image_span import ImageSpan
from engine.appearance.faces.image_tensor import ImageTensor, check_layout
from engine.arrays import Array
from engine.formats.containers.files import check_size
from engine.image.stack import ImageStack, picture_axes, read_only
from engine.multilinear import als

CLOSE_RMSE = 10 ** (-30 / 20)  # a PSNR of 30 dB, or 8 grey levels of 255: what a fair lossy copy reaches
_BRIGHTEST = 1e6  # white is 1


class Misfit(Exception):
    """A file's arrays are not those of one model."""


def redrawn_tensor(
    basis: Array, factors: Sequence[Array], present: Array, rmse: float, most_bytes: int
) -> ImageTensor:
    """D = B x_1 U_1 ... x_N U_N, from a (*ranks, h, w[, 3]) basis."""
    ranks, image_shape = basis.shape[: len(factors)], basis.shape[len(factors) :]
    if present.dtype != bool or present.ndim < 2 or not present.any() or not _is_stack(basis, present.ndim):
        raise Misfit("not a grid of pictures")
    check_layout(present)
    for factor, size, rank in zip(factors, present.shape, ranks, strict=True):
        _check_orthonormal(factor, size, rank)
    tensorfaces = _stack(basis.reshape(-1, *image_shape))
    check_size("The model, redrawn,", 4 * present.size * tensorfaces.pixels, most_bytes)

    modes = dict(enumerate(factors))
    images = als.expand(tensorfaces.images.reshape(basis.shape), modes)
    stack = _stack(images.reshape(-1, *image_shape) if present.all() else images[present])
    # The basis is smaller than what it draws, so it gives the products between the images sooner.
    cells = als.expand(ImageSpan.of(tensorfaces, centred=False).coordinates.reshape(*ranks, -1), modes)
    span = replace(ImageSpan.from_coordinates(stack, cells[present]), lost=_checked_rmse(rmse))
    coordinates = cells @ (cells[present].T @ span.mixtures / span.singular_values)
    fill = span.weights(coordinates[~present])
    return ImageTensor(span, read_only(present), fill, read_only(coordinates.astype(np.float32)))


def redrawn_span(
    origin: Array, eigenimages: Array, coefficients: Array, centred: bool, rmse: float, most_bytes: int
) -> ImageSpan:
    """d = origin + U c for each row c of (n, count) coefficients."""
    if not _is_stack(eigenimages, 1) or origin.shape != eigenimages.shape[1:] or coefficients.ndim != 2:
        raise Misfit("not a stack of pictures")
    if not centred and origin.any():
        raise Misfit("a mean where none is subtracted")
    axes, singular_values = _stack(eigenimages).rows, np.linalg.norm(coefficients.astype(float), axis=0)
    # The axes' lengths are not checked: one that is little above rounding can be far from 1.
    if not (singular_values > 1e-12).all():
        raise Misfit("not principal axes")
    mixtures = coefficients / singular_values
    _check_orthonormal(mixtures, len(mixtures), len(axes))
    check_size("The model, redrawn,", 4 * len(mixtures) * origin.size, most_bytes)

    rows = coefficients.astype(np.float32) @ axes
    rows += origin.ravel()
    stack = _stack(rows.reshape(-1, *origin.shape))
    return ImageSpan(stack, centred, read_only(mixtures), read_only(singular_values), _checked_rmse(rmse))


def _is_stack(images: Array, leading_axes: int) -> bool:
    return images.size > 0 and images.ndim == leading_axes + picture_axes(images)


def _stack(images: Array) -> ImageStack:
    """Neither clipped nor rescaled, since either would raise the ranks or change the model."""
    rows = np.ascontiguousarray(images.reshape(len(images), -1), np.float32)
    if not -_BRIGHTEST < rows.min() <= rows.max() < _BRIGHTEST:
        raise Misfit("not pictures")
    return ImageStack(read_only(rows), images.shape[1:])


def _check_orthonormal(columns: Array, size: int, rank: int) -> None:
    fits = columns.shape == (size, rank) and rank <= size and columns.dtype.kind == "f"
    if not fits or not np.allclose(columns.T @ columns, np.eye(rank), atol=0.01):
        raise Misfit("not orthonormal")


def _checked_rmse(rmse: float) -> float:
    if not 0 <= rmse < _BRIGHTEST:
        raise Misfit("not an error")
    return float(rmse)
