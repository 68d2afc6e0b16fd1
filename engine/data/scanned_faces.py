"""A photo set rendered from ICT-FaceKit: shapes from its model of scans, colours from the built-in head."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.synthetic_faces import four_factor_photos, four_factor_set_of
from engine.records.photo_set import PhotoSet
from engine.render.mesh import Mesh
from engine.shape.morphable.building.ict import ict_model
from engine.shape.morphable.model import random_face

# Strengths of the blend shapes, the same on both sides of the face.
_EXPRESSIONS: dict[str, dict[str, float]] = {
    "neutral": {},
    "smile": {"smile": 0.85, "cheek raise": 0.4, "upper lip raise": 0.2, "jaw drop": 0.08},
    "surprise": {"jaw drop": 0.55, "lip funnel": 0.25, "inner brow raise": 0.9, "outer brow raise": 0.9},
}


def scanned_set() -> PhotoSet:
    """28 people x 5 views x 4 lights x 3 expressions, 168 x 140, framed and lit as `four_factor_set` is."""
    model = ict_model()
    actions = [name.removesuffix(" left").removesuffix(" right") for name in model.expression_names]

    def sitter(seed: int, expression: str) -> Mesh:
        strengths = np.array([_EXPRESSIONS[expression].get(action, 0.0) for action in actions])
        face = replace(random_face(model, seed), expression=strengths)
        return Mesh(
            model.vertices(face), model.triangles, model.colours(face), shine=0.07, gloss=16, translucency=1.0
        )

    def build() -> dict[str, Array]:
        return {"images": four_factor_photos(sitter, model.landmarks)}

    return four_factor_set_of(cached_arrays("faces-scanned", build)["images"])
