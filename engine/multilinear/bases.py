"""Orthonormal bases of one mode, from the Gram matrix of whichever side of the unfolding is smaller."""

import numpy as np
from numpy.typing import DTypeLike

from engine.arrays import Array
from engine.multilinear.modes import mode_dot, mode_gram, unfold

_GOLDEN_RATIO = (1 + 5**0.5) / 2
_QUICKLY_SOLVED = 80  # rows of a Gram matrix


def signs(columns: Array) -> Array:
    """+1 or -1 per column, to make its product with one fixed positive vector positive.

    "Largest entry positive" would leave the sign to rounding on mirror-symmetric data.
    """
    reference = (0.5 + np.arange(len(columns)) * _GOLDEN_RATIO % 1).astype(columns.dtype)
    return np.where(reference @ columns < 0, -1, 1).astype(columns.dtype)


def peak_signs(rows: Array) -> Array:
    """Per row, the sign of its largest entry, to settle that of an eigenvector. Unlike `signs`, it can tie."""
    return np.sign(rows[np.arange(len(rows)), np.abs(rows).argmax(1)])


def cosines(rows: Array, vectors: Array) -> Array:
    """(..., rows) for unit `vectors`."""
    return vectors @ rows.T / np.maximum(np.linalg.norm(rows, axis=1), 1e-30)


def eigenpairs(gram: Array) -> tuple[Array, Array]:
    """Eigenvalues, largest first and none negative, and eigenvectors as columns with fixed signs."""
    energies, vectors = np.linalg.eigh(gram)
    vectors = vectors[:, ::-1]
    return np.maximum(energies[::-1], 0), vectors * signs(vectors)


def mode_spectrum(tensor: Array, mode: int) -> Array:
    """The singular values of D_(n), largest first."""
    gram = mode_gram(unfold(tensor, mode).T, 0) if _is_long(tensor, mode) else mode_gram(tensor, mode)
    return np.sqrt(np.maximum(np.linalg.eigvalsh(gram)[::-1], 0))


def leading_vectors(tensor: Array, mode: int, rank: int, precision: DTypeLike) -> Array:
    """The first `rank` left singular vectors of D_(n), as (size, rank), with fixed signs."""
    if not _is_long(tensor, mode):
        return np.ascontiguousarray(eigenpairs(mode_gram(tensor, mode, precision))[1][:, :rank])
    fibres = unfold(tensor, mode).T
    energies, mixtures = eigenpairs(mode_gram(fibres, 0, precision))
    rounding = 8 * np.spacing(np.ones(1, precision)).item() * energies[0]
    resolved = min(rank, int(np.count_nonzero(energies > rounding)))
    if resolved == 0:
        return np.eye(tensor.shape[mode], rank)
    mixtures = mixtures[:, :resolved] / np.sqrt(energies[:resolved])
    rows = np.asarray(mode_dot(fibres, mixtures.T.astype(precision), 0))
    _orthonormalise(rows, precision)
    vectors = _completed(rows.T, rank)
    vectors *= signs(vectors)
    return vectors


def improved_vectors(tensor: Array, mode: int, vectors: Array, precision: DTypeLike) -> Array:
    """Nearly `leading_vectors`, and never worse than `vectors`: the best in the span of U and D_(n) D_(n)^T U."""
    size, rank = vectors.shape
    if size < max(3 * rank, _QUICKLY_SOLVED) or _is_long(tensor, mode):
        return leading_vectors(tensor, mode, rank, precision)
    gram = mode_gram(tensor, mode, precision)
    span = np.linalg.qr(np.concatenate([vectors, gram @ vectors], axis=1))[0]
    best = span @ np.linalg.eigh(span.T @ gram @ span)[1][:, : -rank - 1 : -1]
    return np.asarray(best * signs(best))


def _is_long(tensor: Array, mode: int) -> bool:
    return tensor.shape[mode] ** 2 > tensor.size


def _orthonormalise(rows: Array, precision: DTypeLike) -> None:
    """Cholesky QR, in place: a Gram matrix leaves the weak vectors slightly askew."""
    correction = np.linalg.inv(np.linalg.cholesky(mode_gram(rows, 0, precision))).astype(precision)
    for start in range(0, rows.shape[1], 4096):
        rows[:, start : start + 4096] = correction @ rows[:, start : start + 4096]


def _completed(vectors: Array, rank: int) -> Array:
    """Add orthonormal columns up to `rank`: from the block reflector that maps the axes onto `vectors`."""
    count = vectors.shape[1]
    if count == rank:
        return vectors
    left, cosines, right = np.linalg.svd(vectors[:count])
    mirror = vectors @ right.T
    mirror[:count] += left
    extra = mirror @ (-mirror[count:rank] / (1 + cosines)).T
    extra[count:rank] += np.eye(rank - count, dtype=extra.dtype)
    return np.hstack([vectors, extra])
