"""Principal components of a few large examples."""

import numpy as np

from engine.arrays import Array
from engine.multilinear.pca import Components, pca

_WEAKEST = 1e-7  # a share of the first variance below which a mode is rounding error


def principal_modes(spread: Array, most: int) -> Array:
    """Up to `most` orthogonal (n, 3) modes with the covariance `spread' spread` of (k, n, 3) displacements."""
    rows = spread.reshape(len(spread), -1).astype(np.float64)
    found = pca(rows, most, floor=1e-10 * rows.shape[1], share=_WEAKEST, signs=_signs)
    return found.scaled_axes().reshape(-1, *spread.shape[1:]).astype(np.float32)


def _signs(found: Components) -> Array:
    """An eigenvector's sign is arbitrary, and a link must show the same face on every machine."""
    return np.sign(np.cos(np.arange(len(found.rows))) @ found.mixtures + 1e-12)


def mean_and_modes(examples: Array, most: int) -> tuple[Array, Array]:
    """The mean of (k, n, 3) examples, and their principal modes, each one standard deviation long."""
    mean = examples.mean(0, dtype=np.float64).astype(np.float32)
    return mean, principal_modes((examples - mean) / np.float32(np.sqrt(max(len(examples) - 1, 1))), most)
