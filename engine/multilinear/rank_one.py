"""The best rank-1 fit, by the higher-order power method (De Lathauwer, De Moor and Vandewalle 2000)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.multilinear.als import reduce_ranks
from engine.multilinear.modes import outer, squared_norm
from engine.multilinear.ranks import checked_complete


@dataclass(frozen=True, eq=False)
class RankOne:
    scale: float  # signed, as the vectors' signs are fixed
    vectors: tuple[Array, ...]  # one of unit length per axis
    error: float  # relative

    def reconstruct(self) -> Array:
        return self.scale * outer(self.vectors)


def rank_one(tensor: ArrayLike) -> RankOne:
    """The multiple of an outer product nearest to `tensor`: a local optimum, started from the N-mode SVD."""
    array = checked_complete(tensor)
    fit = reduce_ranks(array, dict.fromkeys(range(array.ndim), 1), squared_norm(array), np.float64, 1e-6)
    vectors = tuple(fit.factors[mode][:, 0] for mode in range(array.ndim))
    return RankOne(fit.core.item(), vectors, fit.history[-1])
