"""What keeps the surface plausible where no outline sees it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array

_MEAN_STIFFNESS, _MODE_STIFFNESS = 0.7, 3.5  # for each image
_ANCHORING = 20.0  # resists the displacements that bend little or nothing
_STRAIN = 22.0  # one over the usual root mean square strain
_SHORT = 0.1  # added to each edge's length, since the strain of a short one would count for too much


@dataclass(frozen=True, eq=False)
class Prior:
    """Thin-plate energy on each mode and on the mean's departure from the template, and Gaussian weights.

    The strain of each individual's edges is our addition to the paper. Without it, an animal seen head on is
    free to grow long and thin, and one seen from the side to grow wide.
    """

    template: Array  # (controls, 3), of radius 1
    plate: Array  # (controls, controls)
    edges: Array  # (k, 2)
    strain_weight: float

    @classmethod
    def of(
        cls, template: Array, triangles: Array, bending: Array, stiffness: float, inextensibility: float
    ) -> "Prior":
        """`stiffness` counts all the images, so that the balance with them holds for any number."""
        edges = np.stack([triangles, np.roll(triangles, 1, axis=1)], -1).reshape(-1, 2)
        edges = edges[edges[:, 0] < edges[:, 1]]
        plate = stiffness * (bending + _ANCHORING * np.eye(len(template)) / len(template))
        return cls(template, plate, edges, _STRAIN * np.sqrt(inextensibility / len(edges)))

    def stiffness(self, index: int) -> Array:
        """Of the mean at index 0, and of a mode after it."""
        return (_MODE_STIFFNESS if index else _MEAN_STIFFNESS) * self.plate

    def gradient(self, basis: Array) -> Array:
        """Half that of the thin-plate energy."""
        return np.array([self.stiffness(at) @ each for at, each in enumerate(self._displacements(basis))])

    def energy(self, basis: Array, weights: Array) -> float:
        bending = (self._displacements(basis) * self.gradient(basis)).sum()
        strain = sum((self.strains(shape) ** 2).sum() for shape in np.tensordot(weights, basis, 1))
        return float(bending + strain + (weights[:, 1:] ** 2).sum())

    def strains(self, shape: Array) -> Array:
        """(k,) weighted logarithms of the edges' stretch."""
        return self.strain_weight * np.log(self._spans(shape)[1] / self._spans(self.template)[1])

    def strain_jacobian(self, shape: Array) -> Array:
        spans, lengths = self._spans(shape)
        jacobian, rows = np.zeros((len(spans), *shape.shape)), np.arange(len(spans))
        slopes = self.strain_weight * spans / lengths[:, None] ** 2
        jacobian[rows, self.edges[:, 0]], jacobian[rows, self.edges[:, 1]] = slopes, -slopes
        return jacobian.reshape(len(spans), -1)

    def _spans(self, shape: Array) -> tuple[Array, Array]:
        spans = shape[self.edges[:, 0]] - shape[self.edges[:, 1]]
        return spans, np.sqrt((spans**2).sum(1) + _SHORT**2)

    def _displacements(self, basis: Array) -> Array:
        return np.concatenate([basis[:1] - self.template, basis[1:]])
