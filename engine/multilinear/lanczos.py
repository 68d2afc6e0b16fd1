"""A few eigenvectors of a large Gram matrix, by block Lanczos (Golub and Underwood 1977)."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Array
from engine.multilinear.bases import signs
from engine.progress import report

_BLOCK = 16
# A residual is small enough beside its own eigenvalue, or beside the first, which sets the rounding of float32 products.
_OF_ITS_OWN, _OF_THE_FIRST = 1e-4, 3e-7


def columns_needed(count: int) -> int:
    """About how many vectors the matrix is applied to, for that many eigenvectors of images."""
    return 2 * count + 5 * _BLOCK


def is_quicker_in_part(size: int, count: int) -> bool:
    return size > 2 * columns_needed(count)


def leading_eigenpairs(times: Callable[[Array], Array], size: int, count: int) -> tuple[Array, Array]:
    """As the first of `eigenpairs`. `times` applies the (size, size) matrix to float32 columns."""
    basis, images = np.empty((size, 0)), np.empty((size, 0))
    block = np.random.default_rng(0).standard_normal((size, _BLOCK))
    while True:
        for _ in range(2):  # once leaves rounding where the block has little that is new
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0][:, : size - basis.shape[1]]
        basis, block = np.hstack([basis, block]), times(block.astype(np.float32))
        images = np.hstack([images, block])
        done = basis.shape[1] / columns_needed(count)
        report("Finding the basis", done / (done + 0.3))
        if done > 0.7 or basis.shape[1] == size:
            energies, mixtures = np.linalg.eigh(basis.T @ images)
            energies, mixtures = np.maximum(energies[: -count - 1 : -1], 0), mixtures[:, : -count - 1 : -1]
            vectors = basis @ mixtures
            residuals = np.linalg.norm(images @ mixtures - vectors * energies, axis=0)
            if (
                basis.shape[1] == size
                or (residuals <= _OF_ITS_OWN * energies + _OF_THE_FIRST * energies[0]).all()
            ):
                return energies, vectors * signs(vectors)
