"""Principal components of textures: T(x; t) = mean(x) + sum of t_i T_i(x)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.multilinear.bases import peak_signs
from engine.multilinear.pca import pca


@dataclass(frozen=True, eq=False)
class Subspace:
    mean: Array  # (d,) float32
    modes: Array  # (m, d) float32, orthonormal
    deviations: Array  # (m,) float32, largest first
    variance: Array  # () of the samples in all directions, kept or not

    @classmethod
    def fit(cls, samples: Array, count: int) -> "Subspace":
        """At most `count` modes of (n, d) samples, from their n x n products."""
        centred = samples.astype(np.float32)
        mean = centred.mean(axis=0)
        centred -= mean
        found = pca(centred, count, floor=1e-6, share=1e-5, signs=lambda found: peak_signs(found.mixtures.T))
        variances, modes = found.spectrum / max(len(samples) - 1, 1), found.axes()
        return cls(mean, modes, np.sqrt(variances[: len(modes)], dtype=np.float32), np.array(variances.sum()))

    @property
    def shares(self) -> Array:
        """(m,) each mode's share of the variance."""
        return self.deviations**2 / self.variance

    def instance(self, scores: Array) -> Array:
        """The sample with these scores, in standard deviations, on the first modes."""
        count = len(scores)
        weights = (scores * self.deviations[:count]).astype(np.float32)
        # Not BLAS, here or in `scores`: on busy cores, waking its threads takes longer than the product.
        return self.mean + np.einsum("m,md->d", weights, self.modes[:count])

    def scores(self, samples: Array) -> Array:
        return np.einsum("...d,md->...m", samples - self.mean, self.modes) / self.deviations

    def arrays(self, prefix: str) -> dict[str, Array]:
        return {f"{prefix}_{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], prefix: str, length: int) -> "Subspace":
        """Raises KeyError or ValueError unless they describe samples of this `length`."""
        parts = [arrays[f"{prefix}_{name}"] for name in cls.__dataclass_fields__]
        count = parts[2].size
        if [part.shape for part in parts] != [(length,), (count, length), (count,), ()] or not (
            all(part.dtype.kind == "f" and np.isfinite(part).all() for part in parts)
            and (parts[2] > 1e-12).all()
            and np.allclose(np.einsum("md,md->m", parts[1], parts[1]), 1, atol=0.5)
        ):
            raise ValueError(prefix)
        return cls(*parts)
