"""PCA, ICA, multilinear PCA and multilinear ICA, trained and tested on one split of a photo set.

Bases are kept as coordinates in the span of the training images, and drawn only when asked for.
"""

from dataclasses import dataclass

import numpy as np

from engine.appearance.experiments import Split
from engine.appearance.recognition import Method, Recogniser
from engine.arrays import Array
from engine.multilinear.bases import cosines, eigenpairs
from engine.multilinear.ica import ica, independent_core, mode_icas, sampled_pixels


@dataclass(frozen=True, eq=False)
class Tested:
    basis: Array  # (components, dimensions) or (*ranks, dimensions)
    people: Array  # (probes,) answers


def basis_images(split: Split, basis: Array) -> Array:
    """(n, h, w[, 3]) signed pictures of (n, dimensions) basis vectors."""
    span = split.model.data.span
    return span.stack.blend_many(span.weights(basis))


def principal(split: Split, components: int | None = None) -> Tested:
    """Eigenfaces, about the mean image; all of them by default."""
    axes = _principal_axes(split, components)
    return _nearest(split, axes.T, axes)


def independent(split: Split, components: int, *, of_pixels: bool) -> Tested:
    """ICA within the same principal subspace (Bartlett, Movellan and Sejnowski 2002).

    of_pixels: make the basis images independent (their architecture I), not the coefficients (II).
    """
    axes, span = _principal_axes(split, components), split.model.data.span
    if of_pixels:
        eigenimages = span.weights(axes.T) @ sampled_pixels(span.stack.rows, 1)
        found = ica(eigenimages, len(eigenimages))
        return _nearest(split, found.unmixing @ axes.T, axes @ found.mixing)
    found = ica((span.coordinates @ axes).T, axes.shape[1])
    return _nearest(split, (axes @ found.mixing).T, axes @ found.unmixing.T)


def multilinear_principal(split: Split) -> Recogniser:
    """TensorFaces at full ranks."""
    return split.model.recogniser


def multilinear_independent(split: Split) -> Recogniser:
    """Independent TensorFaces at full ranks. Independence is a property of pixels, so it is found on those."""
    data = split.model.data
    rows = sampled_pixels(data.span.stack.rows, data.present.size // max(data.present.shape))
    pixels = np.empty((*data.present.shape, rows.shape[1]), np.float32)
    pixels[data.present], pixels[~data.present] = rows, data.fill @ rows
    modes = mode_icas(pixels, data.present.shape)
    core = independent_core(data.coordinates, modes)
    # Unit-variance sources leave the core on an arbitrary scale, which float32 may not hold.
    scales = [float(np.linalg.norm(mode.mixing, 2)) for mode in modes]
    factors = tuple(mode.mixing / scale for mode, scale in zip(modes, scales, strict=True))
    return Recogniser((core * np.prod(scales)).astype(np.float32), factors, data.present)


def tested(split: Split, recogniser: Recogniser, method: Method) -> Tested:
    return Tested(recogniser.basis, recogniser.scores(split.probes, method).argmax(1))


def _principal_axes(split: Split, components: int | None) -> Array:
    known = split.model.data.span.coordinates
    deviations = known - known.mean(0)
    return eigenpairs(deviations.T @ deviations)[1][:, : max(len(known) - 1, 1)][:, :components]


def _nearest(split: Split, basis: Array, analysis: Array) -> Tested:
    """The person in the training image whose coefficients are at the least angle."""
    known = split.model.data.span.coordinates
    mean = known.mean(0)
    likeness = cosines((known - mean) @ analysis, (split.probes - mean) @ analysis)
    return Tested(basis, np.argwhere(split.model.present)[likeness.argmax(1), 0])
