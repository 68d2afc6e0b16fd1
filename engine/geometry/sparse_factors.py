"""A sparse, symmetric, positive definite system, factored once for many solves."""

from typing import Any

import numpy as np
from scipy.sparse.linalg import splu

from engine.arrays import Array
from engine.jit import kernel


class SparseFactors:
    """P A P' = L D L', as plain arrays.

    SciPy's own object is not kept: it never gives back its memory if it is dropped in another thread than made it.
    """

    def __init__(self, matrix: Any) -> None:
        factors = splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        self._lower, self._diagonal = factors.L, factors.U.diagonal()
        self._places = factors.perm_c.copy()

    def solve(self, loads: Array) -> Array:
        """`loads` is (n,) or (n, k)."""
        lower, columns = self._lower, np.empty((loads.size // len(loads), len(loads)))
        columns[:, self._places] = loads.reshape(len(loads), -1).T
        for column in columns:
            _substitute(lower.indptr, lower.indices, lower.data, self._diagonal, column)
        return columns.T[self._places].reshape(loads.shape)


@kernel
def _substitute(starts: Array, rows: Array, values: Array, diagonal: Array, vector: Array) -> None:
    """Forward through L, then back through D L'. L's stored diagonal of ones is undone by the assignments."""
    for column in range(len(vector)):
        known = vector[column]
        for at in range(np.uint32(starts[column]), np.uint32(starts[column + 1])):
            vector[np.uint32(rows[at])] -= values[at] * known
        vector[column] = known / diagonal[column]
    for column in range(len(vector) - 1, -1, -1):
        known, vector[column], later = vector[column], 0.0, 0.0
        for at in range(np.uint32(starts[column]), np.uint32(starts[column + 1])):
            later += values[at] * vector[np.uint32(rows[at])]
        vector[column] = known - later
