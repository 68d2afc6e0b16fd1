"""Three ways to tell who is in a picture with a TensorFaces basis. All work on coordinates, not pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from engine.arrays import Array
from engine.multilinear.als import expand
from engine.multilinear.bases import cosines
from engine.multilinear.modes import contract
from engine.multilinear.rank_one import RankOne, rank_one
from engine.progress import tracked

# Of a basis's mean energy. It keeps nearly dependent basis images from fitting noise.
_RIDGE = 1e-3
_POLISHING_SWEEPS = 4


class Method(StrEnum):
    RESIDUAL = "residual"
    PROJECTION = "projection"
    PER_CONDITION = "per_condition"

    @property
    def label(self) -> str:
        return {
            Method.RESIDUAL: "Best fit per person",
            Method.PROJECTION: "Multilinear projection",
            Method.PER_CONDITION: "One basis per view and light",
        }[self]


DEFAULT_METHOD = Method.RESIDUAL


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Each method prepares its operator on first use. Probes are (m, dimensions); scores (m, people)."""

    basis: Array  # B: (*ranks, dimensions)
    factors: tuple[Array, ...]
    present: Array

    def scores(self, probes: Array, method: Method) -> Array:
        return {
            Method.RESIDUAL: self._by_residual,
            Method.PROJECTION: self._by_projection,
            Method.PER_CONDITION: self._by_condition,
        }[method](probes.astype(np.float32))

    def decompose(self, probes: Array) -> list[RankOne]:
        """Multilinear projection (Vasilescu and Terzopoulos 2007): R = B^+ d, then R ~ p o v o l o e."""
        responses = (probes.astype(np.float32) @ self._projector.T).reshape(-1, *self.basis.shape[:-1])
        return [rank_one(response) for response in tracked("Projecting", responses, len(responses))]

    def polish(self, probe: Array, vectors: Sequence[Array]) -> list[Array]:
        """Unit vectors refitted in turn to the image itself: damping B^+ shortens their weak components."""
        polished = list(vectors)
        for mode in [*reversed(range(len(polished)))] * _POLISHING_SWEEPS:
            images = contract(self.basis, polished, keep=mode).astype(float)
            vector = np.linalg.lstsq(images.T, probe, rcond=1e-4)[0]
            if vector.any():
                polished[mode] = vector / np.linalg.norm(vector)
        return polished

    def _by_residual(self, probes: Array) -> Array:
        """Minus the distance to the nearest image that B x_1 p can make, over the probe's length."""
        energies = np.square(probes, dtype=float).sum(1, keepdims=True)
        explained = np.stack(
            [np.square(probes @ axes.T, dtype=float).sum(1) for axes in self._person_axes], 1
        )
        return -np.sqrt(np.maximum(1 - explained / np.maximum(energies, 1e-30), 0))

    def _by_projection(self, probes: Array) -> Array:
        """The cosine between the projected person vector and each row of U_people, whatever its sign."""
        people = np.array([fit.vectors[0] for fit in self.decompose(probes)])
        return np.abs(cosines(self.factors[0], people))

    def _by_condition(self, probes: Array) -> Array:
        """Minus the least |B_vle^+ d - p| over views, lights and expressions (ICPR 2002)."""
        people = self.factors[0]
        least = np.full((len(probes), len(people)), np.inf)
        for projector in self._condition_projectors:
            vectors = (probes @ projector.T).astype(float)
            squares = np.square(vectors).sum(1)[:, None] + np.square(people).sum(1) - 2 * vectors @ people.T
            least = np.minimum(least, squares)
        return -np.sqrt(np.maximum(least, 0))

    @cached_property
    def _projector(self) -> Array:
        return _pseudo_inverse(self.basis.reshape(-1, self.basis.shape[-1]))

    @cached_property
    def _person_axes(self) -> list[Array]:
        """Orthonormal axes of each person's modelled images. Filled-in ones borrow from others: left out."""
        modelled = expand(self.basis, dict(enumerate(self.factors)))
        return [_whitened(images[present]) for images, present in zip(modelled, self.present, strict=True)]

    @cached_property
    def _condition_projectors(self) -> list[Array]:
        bases = expand(self.basis, dict(enumerate(self.factors[1:], 1)))
        return list(map(_pseudo_inverse, bases.reshape(len(bases), -1, bases.shape[-1]).swapaxes(0, 1)))


def _damped_gram(rows: Array) -> Array:
    gram = rows.astype(float) @ rows.astype(float).T
    return gram + (_RIDGE * np.trace(gram) / len(gram) + 1e-30) * np.eye(len(gram))


def _pseudo_inverse(rows: Array) -> Array:
    """The matrix, shaped like `rows`, that takes a vector to its least-squares weights over them."""
    if len(rows) > rows.shape[1]:
        return _pseudo_inverse(rows.T).T
    return np.linalg.solve(_damped_gram(rows), rows).astype(np.float32)


def _whitened(rows: Array) -> Array:
    return np.linalg.solve(np.linalg.cholesky(_damped_gram(rows)), rows).astype(np.float32)
