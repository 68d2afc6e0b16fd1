"""Which photos are fitted, which face in each, and their landmarks as the visitor has corrected them."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.files import NamedFile
from engine.formats.images import decode_image
from engine.shape.morphable.sitter import Sitter
from ui.charts import rectangle, strokes
from ui.scenes.morphable_faces.fitted import ASTRONAUT, Photo, Sitting, photo_imports, synthetic_photo
from ui.scenes.sketch import Sketch
from ui.scripts import literal
from ui.stage.drawing import Drawing
from ui.stage.panels import Lines, Picture
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.stage import Stage
from ui.stage.strokes import Stroke
from ui.workspace.workspace import OWN

MOST_PHOTOS = 8
STEP = "fit.step"
_WORKING_PIXELS = 4_000_000
_CHOICES = {
    "astronaut": "Eileen Collins (NASA)",
    "stranger": "Three views of a synthetic head",
    OWN: "Your own photos",
}
_BUILT_IN = {
    "astronaut": (ASTRONAUT,),
    "stranger": tuple(synthetic_photo(f"{view}°", 3, (-view, 20), view, (384, 320)) for view in (0, -20, 20)),
}
Near = tuple[float, ...] | None


class Photos:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.own: tuple[Photo, ...] = ()
        self.corrections = Drawing(settings, "fit.landmarks", STEP, MOST_PHOTOS)
        self._sitter = lru_cache(2 * MOST_PHOTOS)(Photo.sitter)
        self._sitting = lru_cache(1)(self._seat)
        self._sketch = Sketch()
        self._strokes: Sequence[Stroke] = ()
        self._index = 0

    def receive(self, files: Sequence[NamedFile]) -> None:
        if len(files) > MOST_PHOTOS:
            raise InputError(f"That is {len(files)} photos, and {MOST_PHOTOS} is the most. Remove some.")
        photos = tuple(_read(file, number) for number, file in enumerate(files, 1))
        awaited, self.own = not self.own and self._settings.is_linked("photo", OWN), photos
        if not awaited:
            self._settings["photo"] = OWN
            self._forget()
            if self._settings.holds("tab", "explore"):
                self._settings["tab"] = "fit"

    def correct(self, points: Array) -> None:
        """New landmarks for the photo on screen."""
        self.corrections.replace([*self._others(), Stroke(points, (self._index,))])

    def _others(self) -> list[Stroke]:
        return [stroke for stroke in self._strokes if stroke.tags != (self._index,)]

    def _forget(self) -> None:
        self.corrections.forget()
        self._settings.forget_under("fit.")

    def choose(self, stage: Stage) -> tuple[Sitting, int] | None:
        """The sitting and which of its photos is on screen; None while the visitor has to point at a face."""
        name = stage.choice("photo", "Photo", _CHOICES, on_change=self._forget)
        stage.upload_button("photo", "Upload a photo…")
        photos = self.own if name == OWN else _BUILT_IN[name]
        if not photos:
            raise InputError(
                "Upload a photo, or take one in the fold below. It stays private, and no link carries it."
            )
        stage.credit += " The astronaut's photo: NASA, public domain." * (name == "astronaut")
        shown = self._index = (
            stage.level("fit.shown", "On screen", [photo.name for photo in photos]) if len(photos) > 1 else 0
        )
        together = len(photos) > 1 and stage.toggle("fit.together", "They show one person", True)
        indices, places = tuple(range(len(photos))) if together else (shown,), []
        self._strokes = self.corrections.strokes(
            [], lambda stroke: len(stroke.points) == 68 and len(stroke.tags) == 1
        )
        for index in indices:
            key = f"fit.face{index}"
            x, y, size = self._settings.numbers(key, (-1, -1, 0), -2, 1e5)
            if x == -2 or (x < 0 and name == OWN and len(photos[index].faces) != 1):
                self._index = index
                self._ask(stage, photos[index], key)
                return None
            places.append(None if x < 0 else (x, y, size)[: 2 + (size > 0)])
        if name == OWN:
            stage.buttons(
                "",
                {
                    "Point at another face": partial(
                        self._settings.__setitem__, f"fit.face{shown}", (-2, -2, 0)
                    )
                },
            )
        return self._sitting(photos, indices, tuple(places), self._strokes), indices.index(shown)

    def _seat(
        self,
        photos: Sequence[Photo],
        indices: Sequence[int],
        places: Sequence[Near],
        strokes: Sequence[Stroke],
    ) -> Sitting:
        chosen = [(photos[index], near) for index, near in zip(indices, places, strict=True)]
        sitters: list[Sitter] = [self._sitter(*pair) for pair in chosen]
        landmarks, corrections = [sitter.landmarks for sitter in sitters], ""
        for stroke in strokes:
            if stroke.tags[0] in indices:
                at = indices.index(stroke.tags[0])
                landmarks[at] = stroke.points
                corrections += f"landmarks[{at}] = {literal(stroke.points)}  # as corrected by hand\n"
        cuts = "".join(
            f"    Sitter.of({photo.code}{f', {near}' if near else ''}),\n" for photo, near in chosen
        )
        code = (
            f"{photo_imports(cuts)}\nfrom engine.shape.morphable.sitter import Sitter\n"
            f"sitters = [  # each face is found, outlined and cut out\n{cuts}]\n"
            f"photos, landmarks = [each.image for each in sitters], [each.landmarks for each in sitters]\n{corrections}"
        )
        as_built_in = not corrections and all(photo.key and not near for photo, near in chosen)
        return Sitting(sitters, landmarks, "+".join(photo.key for photo, _ in chosen) * as_built_in, code)

    def _ask(self, stage: Stage, photo: Photo, key: str) -> None:
        def point(gesture: Gesture) -> None:
            path = self._sketch.follow(gesture, photo.image.shape)
            if path is not None:
                self._settings[key] = np.round((*(path[0] + path[-1]) / 2, np.hypot(*(path[-1] - path[0]))))
                self.corrections.replace(self._others())

        reaches = [(face.mean(0), 1.1 * np.hypot(*(face[1] - face[0]))) for face in photo.faces]
        boxes = Lines(
            strokes([rectangle(*(middle - reach), *(middle + reach)) for middle, reach in reaches]), "bright"
        )
        title = (
            f"{len(reaches)} faces found: click one"
            if len(reaches) > 1
            else "Point at the face"
            if reaches
            else "No face found"
        )
        stage.show(
            Picture(
                key="choose",
                title=title,
                image=photo.image,
                marks=[boxes, *self._sketch.marks],
                on_gesture=point,
            )
        )
        stage.hint = "click a boxed face. For a face with no box, drag from one eye to the other."


def _read(file: NamedFile, number: int) -> Photo:
    image = decode_image(file, _WORKING_PIXELS)[0]
    return Photo(file.name, lambda: image, f'decode_image("your-photo-{number}.png", {_WORKING_PIXELS:_})[0]')
