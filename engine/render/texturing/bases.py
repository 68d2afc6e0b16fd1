"""What the renderer needs of a compressed material. Directions are (..., 3), with z along the normal."""

from typing import Protocol

from numpy.typing import ArrayLike

from engine.arrays import Array


class TensorBasis(Protocol):
    """Basis images weighted by a view's vector times a light's, as in a `TensorTexture`."""

    @property
    def basis(self) -> Array:
        """(view rank, light rank, h, w, 3)"""

    def view_vectors(self, directions: ArrayLike) -> Array:
        """(..., view rank)"""

    def light_vectors(self, directions: ArrayLike) -> Array:
        """(..., light rank)"""


class PcaBasis(Protocol):
    """Basis images with coefficients for each of V x L sampled views and lights, as in a `TexturePca`."""

    @property
    def basis(self) -> Array:
        """(terms, h, w, 3)"""

    @property
    def coefficients(self) -> Array:
        """(V, L, terms)"""

    def view_weights(self, directions: ArrayLike) -> Array:
        """(..., V)"""

    def light_weights(self, directions: ArrayLike) -> Array:
        """(..., L)"""
