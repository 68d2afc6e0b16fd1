"""Principal components of the rows of a matrix: rows = mixtures diag(singular values) axes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array
from engine.multilinear import bases


@dataclass(frozen=True, eq=False)
class Components:
    """The k that were kept, strongest first."""

    rows: Array  # (n, d), as given
    spectrum: Array  # the rows' sum of squares along every component, kept or not
    mixtures: Array  # (n, k), orthonormal columns
    _axes: Array | None = None  # where the SVD has given them already

    @property
    def singular_values(self) -> Array:
        return np.sqrt(self.spectrum[: self.mixtures.shape[1]])

    def axes(self) -> Array:
        """(k, d), orthonormal, of the rows' dtype."""
        if self._axes is not None:
            return self._axes
        return (self.mixtures / self.singular_values).T.astype(self.rows.dtype) @ self.rows

    def scaled_axes(self) -> Array:
        """(k, d): each axis times its singular value."""
        return self.mixtures.T @ self.rows


def by_reference(found: Components) -> Array:
    return bases.signs(found.mixtures)


def by_axis_peak(found: Components) -> Array:
    return bases.peak_signs(found.axes())


def pca(
    rows: Array,
    most: int | None = None,
    *,
    floor: float = 0.0,
    share: float = 0.0,
    exact: bool = False,
    metric: Array | None = None,
    signs: Callable[[Components], Array] | None = by_reference,
) -> Components:
    """At `most` this many components of (n, d) rows. The caller subtracts the mean, if there is one.

    floor, share: drop those whose sum of squares is below `floor`, or below this share of the first's.
    exact: use the SVD. The default, the eigenvectors of the n x n products of the rows (Sirovich 1987), is
        much faster for long rows, but loses half the digits of the weak components.
    metric: (d, d), for products other than the dot product. `exact` takes none.
    signs: gives +1 or -1 for each component; None leaves LAPACK's. Links hold scores along the components,
        so a model must keep the rule that it was released with.
    """
    if exact:
        mixtures, singular_values, axes = np.linalg.svd(rows, full_matrices=False)
        spectrum = singular_values**2
    else:
        products = (rows if metric is None else rows @ metric) @ rows.T
        spectrum, mixtures = bases.eigenpairs(products.astype(np.float64, copy=False))
    count = len(spectrum[spectrum >= max(floor, share * spectrum.max(initial=0))][:most])
    found = Components(rows, spectrum, mixtures[:, :count], axes[:count] if exact else None)
    if signs is None:
        return found
    flips = signs(found)
    flipped = found.axes() * flips[:, None] if exact else None
    return replace(found, mixtures=found.mixtures * flips, _axes=flipped)
