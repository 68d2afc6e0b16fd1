"""From photos of a person to a textured head, in one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.pixels import is_colour
from engine.shape.morphable.available import best_model
from engine.shape.morphable.finding import find_landmarks
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.landmark_term import projected_landmarks
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.synthesis import Refinement, refine

if TYPE_CHECKING:
    from trimesh import Trimesh


@dataclass(frozen=True, eq=False)
class FaceFit(Refinement):
    """The expression of `face` and `mesh`, and the `landmarks`, are those of the first photo."""

    model: FaceModel
    photos: tuple[Array, ...]

    @property
    def face(self) -> Face:
        return self.shots[0].face

    @property
    def landmarks(self) -> Array:
        """(68, 2) pixels: where the fitted head has them."""
        return projected_landmarks(self.model, self.shots[0])

    @cached_property
    def mesh(self) -> "Trimesh":
        """The head in metres, textured from all the photos."""
        from engine.shape.morphable.export import textured_mesh
        from engine.shape.morphable.texture import photo_texture

        return textured_mesh(self.model, self.face, photo_texture(self.model, self.shots, self.photos))


def fit_face(
    photo: Array | Sequence[Array],
    landmarks: Array | Sequence[Array | None] | None = None,
    *,
    model: FaceModel | None = None,
) -> FaceFit:
    """Fit a morphable model to a grey or RGB photo, or to a list of photos of one person.

    landmarks: (68, 2) iBUG points for each photo, NaN where unknown. They are found if not given.
    model: by default ICT-FaceKit if it is installed, and otherwise the built-in head.
    """
    several = isinstance(photo, list | tuple) or np.ndim(photo) == 4
    photos = tuple(_checked(one) for one in (photo if several else [photo]))
    given = [None] * len(photos) if landmarks is None else list(landmarks) if several else [landmarks]
    if len(given) != len(photos):
        raise InputError(f"There are {len(photos)} photos and {len(given)} sets of landmarks. Give one each.")
    points = [
        find_landmarks(one) if marks is None else np.asarray(marks, float)
        for one, marks in zip(photos, given, strict=True)
    ]
    model = model or best_model()
    start = fit_landmarks(model, [(one.shape, marks) for one, marks in zip(photos, points, strict=True)])
    return FaceFit(**vars(refine(model, photos, points, start)), model=model, photos=photos)


def _checked(photo: object) -> Array:
    image = np.asarray(photo)
    if not (image.ndim == 2 or (image.ndim == 3 and is_colour(image))) or not image.size:
        raise InputError(f"The photo has shape {image.shape}. Give (h, w) or (h, w, 3), as read_image does.")
    if image.dtype not in (np.uint8, np.uint16) and not -0.5 <= image.min() <= image.max() <= 1.5:
        raise InputError("The photo has values outside 0 to 1. Scale it to that range, or give uint8.")
    return image
