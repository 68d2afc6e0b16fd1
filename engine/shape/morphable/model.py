"""The one type behind every 3D face model. Lengths are in centimetres; y is up and the face looks along +z."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Array

MAX_VERTICES = 250_000  # of a model that the user brings
MAX_MODES = 80  # of its identity, and of its colour


@dataclass(frozen=True, eq=False)
class Face:
    """Coefficients of the leading modes; those left out are zero."""

    identity: Array  # in standard deviations
    expression: Array  # within the model's `expression_range`
    colour: Array  # in standard deviations


@dataclass(frozen=True, eq=False)
class FaceModel:
    """S = mean + sum of a_i S_i + sum of e_j E_j, and T = mean colour + sum of b_i T_i, over n vertices."""

    name: str
    mean: Array  # (n, 3) float32, with the origin between the eyes' centres
    identity_modes: Array  # (k, n, 3) float32, each one standard deviation long, strongest first
    expression_modes: Array  # (e, n, 3) float32; e may be zero
    expression_names: tuple[str, ...]
    expression_range: tuple[float, float]  # (0, 1) for blend shapes, (-3, 3) for principal components
    mean_colour: Array  # (n, 3) float32, linear RGB reflectance
    colour_modes: Array  # (c, n, 3) float32, each one standard deviation long; c may be zero
    triangles: Array  # (m, 3) int32, anticlockwise seen from outside
    landmarks: Array  # (68,) the vertices of the iBUG points
    face: Array  # (n,) bool: from the forehead to the chin and the cheeks; no scalp, ears or neck

    def vertices(self, face: Face) -> Array:
        return (
            self.mean
            + _sum(face.identity, self.identity_modes)
            + _sum(face.expression, self.expression_modes)
        )

    def colours(self, face: Face) -> Array:
        return np.clip(self.mean_colour + _sum(face.colour, self.colour_modes), 0, 1)

    @cached_property
    def average(self) -> Face:
        return Face(
            *(
                np.zeros(len(modes))
                for modes in (self.identity_modes, self.expression_modes, self.colour_modes)
            )
        )


def eye_centre(vertices: Array, landmarks: Array) -> Array:
    """(3,) the point between the eyes' centres."""
    return vertices[landmarks[36:48]].mean(0)


def random_face(model: FaceModel, seed: int) -> Face:
    """A neutral face drawn from the model's Gaussians of identity and colour."""
    random = np.random.default_rng(seed)
    identity, colour = (
        random.normal(size=len(modes)) for modes in (model.identity_modes, model.colour_modes)
    )
    # Reflectance is bounded, so the tails of its Gaussian hold no skin that anyone has.
    return Face(identity, np.zeros(len(model.expression_modes)), np.clip(colour, -1.5, 1.5))


def _sum(weights: Array, modes: Array) -> Array:
    return np.tensordot(np.asarray(weights, np.float32), modes[: len(weights)], 1)
