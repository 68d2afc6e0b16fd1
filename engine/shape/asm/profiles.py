"""The local texture of an Active Shape Model: gradient profiles across the outline, and their statistics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from engine.alignment.warps import warp_affine
from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.procrustes import as_complex, radius
from engine.image.filters import gaussian, normalised_grey
from engine.image.pyramids import pyramid, subsampled
from engine.image.sampling import remap
from engine.progress import tracked

LEVELS = 4
SAMPLES_PER_RADIUS = 40  # at the finest level; each level above has half as many
LENGTH, WIDTH = 9, 5  # samples of a profile along the normal, and along the outline
FEATURES = 2 * LENGTH * WIDTH
COMPONENTS = 10
_MARGIN = 1.2  # of the picture kept around the shape, in radii
_BATCH = 32  # examples held at a time while training


@dataclass(frozen=True, eq=False)
class Pyramid:
    """The grey surroundings of a shape, resampled so that every object has the same size."""

    levels: list[Array]
    origin: complex  # in the image, of each level's first pixel
    spacing: float  # image pixels per pixel of level 0

    @classmethod
    def around(cls, image: Array, points: Array) -> "Pyramid":
        size = radius(points)
        spacing = size / SAMPLES_PER_RADIUS
        low, high = points.min(axis=0) - _MARGIN * size, points.max(axis=0) + _MARGIN * size
        limits = np.array(image.shape[1::-1])
        if (points.max(axis=0) < 0).any() or (points.min(axis=0) >= limits).any():
            raise InputError("The shape lies outside the picture. Move it onto the object.")
        first, last = low.clip(0, limits - 2).astype(int), high.clip(0, limits).astype(int) + 2
        if spacing > limits.min() / 2:
            raise InputError("The shape is far larger than the picture. Give it in the picture's pixels.")
        stride = max(int(spacing / 1.5), 1)  # so that the cost does not grow with the picture
        grey = normalised_grey(image[first[1] : last[1] : stride, first[0] : last[0] : stride])
        matrix = np.c_[np.eye(2) * stride, first - low] / spacing
        width, height = ((high - low) / spacing).astype(int) + 1
        finest = warp_affine(gaussian(grey, 0.5 * spacing / stride), matrix, (height, width))
        return cls(pyramid(finest, subsampled, most_levels=LEVELS), complex(*low), spacing)

    def profiles(self, level: int, centres: Array, steps: Array, reach: tuple[int, int] = (0, 0)) -> Array:
        """(..., candidates, FEATURES) unit vectors around complex `centres`, sampled `steps` apart.

        The candidates lie up to `reach` steps away along the normal and along the outline, as in `offsets`.
        """
        grid = offsets((LENGTH // 2 + reach[0] + 1, WIDTH // 2 + reach[1] + 1))
        scale = self.spacing * 2**level
        places = ((centres - self.origin) / scale)[..., None, None] + (steps / scale)[..., None, None] * grid
        grey = remap(self.levels[level], places.real, places.imag)
        along, across = grey[..., 2:, 1:-1] - grey[..., :-2, 1:-1], grey[..., 1:-1, 2:] - grey[..., 1:-1, :-2]
        # Compressing strong edges keeps a shadow or the background from drowning the rest of the profile.
        gain = (along**2 + across**2 + np.float32(1e-6)) ** np.float32(-0.25)
        gradients = np.stack([along * gain, across * gain], axis=-1).reshape(*along.shape[:-1], -1)
        windows = sliding_window_view(gradients, (LENGTH, 2 * WIDTH), axis=(-2, -1))[..., ::2, :, :]
        features = windows.reshape(*places.shape[:-2], -1, FEATURES)
        return features / np.sqrt(np.einsum("...i,...i", features, features) + np.float32(1e-6))[..., None]


def offsets(reach: tuple[int, int]) -> Array:
    """A grid of complex offsets: real along the normal, imaginary along the outline."""
    return np.arange(-reach[0], reach[0] + 1)[:, None] + 1j * np.arange(-reach[1], reach[1] + 1)


@dataclass(frozen=True, eq=False)
class ProfileModel:
    """A Gaussian for each level and landmark: principal components, and an even variance outside them."""

    means: Array  # (LEVELS, k, FEATURES)
    components: Array  # (LEVELS, k, FEATURES, COMPONENTS), of length sqrt(1 - residual / own variance)
    residuals: Array  # (LEVELS, k)

    @classmethod
    def fit(cls, examples: Iterator[Array]) -> "ProfileModel":
        """From each image's (LEVELS, k, 1, FEATURES) profiles."""
        count, sums, products = 0, np.zeros((), np.float32), np.zeros((), np.float32)
        while batch := list(islice(examples, _BATCH)):
            profiles = np.concatenate(batch, axis=2)
            count, sums = count + len(batch), sums + profiles.sum(axis=2)
            products = products + profiles.swapaxes(2, 3) @ profiles
        means = sums / count
        covariances = products / count - means[..., None] * means[..., None, :]
        spectra = [np.linalg.eigh(level) for level in tracked("Modelling profiles", covariances, LEVELS)]
        variances, vectors = (np.array(part) for part in zip(*spectra, strict=True))
        # A few examples underrate the variance, so some is added that fades as they grow in number.
        variances += 1 / (FEATURES * count)
        residuals = variances[..., :-COMPONENTS].mean(axis=-1)
        lengths = np.sqrt(np.maximum(1 - residuals[..., None] / variances[..., -COMPONENTS:], 0))
        return cls(means, vectors[..., -COMPONENTS:] * lengths[:, :, None], residuals)

    def distances(self, level: int, profiles: Array) -> Array:
        """(k, candidates) squared Mahalanobis distances (g - mean)' S^-1 (g - mean), per feature."""
        centred = profiles - self.means[level][:, None]
        explained = centred @ self.components[level]
        squared = np.einsum("kci,kci->kc", centred, centred) - np.einsum("kci,kci->kc", explained, explained)
        return squared / (FEATURES * self.residuals[level][:, None])


def neighbours_along(paths: Sequence[Sequence[int]], mean: Array) -> Array:
    """(k, 2) the landmarks before and after each, whose chord gives the outline's direction there.

    A landmark on no path takes the shape's longest chord, so its profile still turns with the object.
    """
    form = as_complex(mean)
    chords = abs(form[:, None] - form)
    neighbours = np.tile(np.unravel_index(chords.argmax(), chords.shape), (len(mean), 1))
    for path in paths:
        if not all(0 <= index < len(mean) for index in path):
            raise InputError(
                f"A path names a landmark that the shapes lack. Number them 0 to {len(mean) - 1}."
            )
        if len(path) > 1:
            closed = path[0] == path[-1]
            padded = [path[-2 if closed else 0], *path, path[1 if closed else -1]]
            for before, index, after in zip(padded, padded[1:], padded[2:], strict=False):
                if chords[before, after] > 0.01:
                    neighbours[index] = before, after
    return neighbours


def unit_normals(points: Array, neighbours: Array) -> Array:
    """(k,) complex."""
    form = as_complex(points)
    return -1j * np.exp(1j * np.angle(form[neighbours[:, 1]] - form[neighbours[:, 0]]))
