"""A colour model for a head that has only shape, learned from portraits fitted with it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.formats.public_sets.landmarked import london_landmarks_set
from engine.parallel import parallel_map
from engine.progress import tracked
from engine.shape.morphable.building.components import mean_and_modes
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.scene import Lighting
from engine.shape.morphable.scheme_maps import to_ibug68
from engine.shape.morphable.texture import photo_texture
from engine.shape.morphable.texturing.corners import detached

MODES = 30
# One light for every sitter: fitting each one's own would take dark skin for dim light.
PORTRAIT_LIGHT = Lighting(np.full(3, 0.25), np.full(3, 0.75), np.array([0, 0.28, 0.96]))
_TEXELS = 384


@lru_cache(2)
def with_london_colours(model: FaceModel) -> FaceModel:
    """The model with the mean and modes of the 102 `london` portraits' colours, learned on first use."""

    def learn() -> dict[str, Array]:
        portraits = london_landmarks_set()
        learned = learn_colours(model, portraits.images, [to_ibug68(shape) for shape in portraits.shapes])
        return {"mean_colour": learned.mean_colour, "colour_modes": learned.colour_modes}

    digest = hashlib.sha256(model.mean.tobytes() + model.mean_colour.tobytes()).hexdigest()[:12]
    arrays = cached_arrays(f"london-colours-{digest}", learn)
    return replace(model, mean_colour=arrays["mean_colour"], colour_modes=arrays["colour_modes"])


def learn_colours(model: FaceModel, photos: Sequence[Array], landmarks: Sequence[Array]) -> FaceModel:
    """PCA of the vertex colours of two or more evenly lit portraits, each with its (68, 2) landmarks."""
    colours = parallel_map(lambda pair: portrait_colours(model, *pair), zip(photos, landmarks, strict=True))
    examples = np.stack(list(tracked("Learning skin colours", colours, len(photos))))
    # Gazes differ and lids are fitted loosely, so averaged irises would blur. Only their brightness is learned.
    eyes = model.face & detached(model)
    if eyes.any():
        own = model.mean_colour[eyes]
        brightness = np.sqrt(examples[:, eyes].mean((1, 2)) / own.mean())
        examples[:, eyes] = brightness[:, None, None] * own
    mean, modes = mean_and_modes(examples, MODES)
    return replace(model, mean_colour=mean, colour_modes=modes)


def portrait_colours(model: FaceModel, photo: Array, landmarks: Array) -> Array:
    """(n, 3) linear reflectance, completed where the portrait does not show it."""
    [shot] = fit_landmarks(model, [(photo.shape, landmarks)])
    return photo_texture(model, replace(shot, lighting=PORTRAIT_LIGHT), photo, _TEXELS).vertex_colours
