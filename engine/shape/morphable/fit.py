"""From photos of a person to a textured head, in one call."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.image.contact_sheet import contact_sheet
from engine.image.framing import window_round
from engine.image.gate import as_photo, as_photos
from engine.keywords import entry_point
from engine.pixels import grey_if_hueless
from engine.results import Shown
from engine.shape.morphable.available import best_model
from engine.shape.morphable.finding import DOUBT, outline_face
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.landmark_term import projected_landmarks
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.rendering import render_over
from engine.shape.morphable.synthesis import Refinement, refine

if TYPE_CHECKING:
    from trimesh import Trimesh


@dataclass(frozen=True, eq=False, repr=False)
class FaceFit(Shown, Refinement):
    """The expression of `face` and `mesh`, and the `landmarks`, are those of the first photo."""

    model: FaceModel
    photos: tuple[Array, ...]
    doubtful: bool = False  # the landmarks that were found in some photo may be misplaced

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
        from engine.shape.morphable.bust.likeness import Bust
        from engine.shape.morphable.export import textured_mesh

        return textured_mesh(self.model, self.face, Bust.of(self.model, self.shots, self.photos).texture)

    def summary(self) -> dict[str, object]:
        return {
            "model": self.model.name,
            "photos": len(self.photos),
            "steps": len(self.history) - 1,
            "stop_reason": self.stop_reason,
        } | ({"doubt": DOUBT} if self.doubtful else {})

    def picture(self) -> Array:
        """The face in the first photo, beside the model drawn in its place."""
        photo = self.photos[0]
        left, top, right, bottom = window_round(self.landmarks, photo.shape)
        both = photo, render_over(grey_if_hueless(photo), self.model, self.shots[0])[0]
        return contact_sheet([[each[top:bottom, left:right] for each in both]])


@entry_point(image="photo", photos="photo", points="landmarks")
def fit_face(
    photo: Array | Sequence[Array],
    landmarks: Array | Sequence[Array | None] | None = None,
    *,
    model: FaceModel | None = None,
) -> FaceFit:
    """Make a textured 3D head from a photo, by changing a morphable model until its picture matches.

    Shape, colour, expression, pose and light are fitted to the landmarks and then to the pixels, after Blanz
    and Vetter (1999), "A morphable model for the synthesis of 3D faces".

    photo: (h, w) or (h, w, 3), of any dtype and scale. Or a list of photos of one person, which
        share identity and colour; a second view improves the depth.
    landmarks: (68, 2) iBUG points for each photo, as (x, y) in pixels, NaN where unknown. They are found if
        not given. The largest face is taken; `engine.alignment.faces.search.detect_faces` has the others.
    model: by default ICT-FaceKit if it is installed, and otherwise the built-in head.

    Returns a `FaceFit`. `mesh` is a trimesh in metres, so `fit.mesh.export("head.glb")` saves the head. `face`
    has the coefficients, `shots` each photo's camera and light, and `landmarks` the fitted head's own. It also
    has the `history` and `energies` of every step, the `stop_reason`, and whether the landmarks are `doubtful`.

    >>> import numpy as np
    >>> from engine import fit_face
    >>> from engine.render.camera import Camera, direction
    >>> from engine.shape.morphable.builtin import builtin_model
    >>> from engine.shape.morphable.landmark_term import projected_landmarks
    >>> from engine.shape.morphable.pose import HEAD_CENTRE
    >>> from engine.shape.morphable.rendering import render_over
    >>> from engine.shape.morphable.scene import Shot
    >>> model = builtin_model()
    >>> shot = Shot(model.average, Camera.looking_at(HEAD_CENTRE, 80 * direction(15, 5), 28, (240, 240)))
    >>> photo, _ = render_over(np.zeros((240, 240, 3)), model, shot, face_only=False)
    >>> landmarks = projected_landmarks(model, shot)
    >>> fit = fit_face(photo, landmarks, model=model)  # or just fit_face(photo)
    >>> bool(np.abs(fit.landmarks - landmarks).mean() < 1)
    True
    """
    several = isinstance(photo, list | tuple) or np.ndim(photo) == 4
    photos = tuple(as_photos(photo) if several else [as_photo(photo)])
    given = [None] * len(photos) if landmarks is None else list(landmarks) if several else [landmarks]
    if len(given) != len(photos):
        raise InputError(f"There are {len(photos)} photos and {len(given)} sets of landmarks. Give one each.")
    found = {index: outline_face(photos[index]) for index, marks in enumerate(given) if marks is None}
    points = [
        found[index].landmarks if index in found else np.asarray(marks, float)
        for index, marks in enumerate(given)
    ]
    doubtful = any(face.doubtful for face in found.values())
    model = model or best_model()
    start = fit_landmarks(model, [(one.shape, marks) for one, marks in zip(photos, points, strict=True)])
    return FaceFit(
        **vars(refine(model, photos, points, start)), model=model, photos=photos, doubtful=doubtful
    )
