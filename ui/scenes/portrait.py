"""One photo of a face, with two eye markers by which it is aligned to a set."""

from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from engine.alignment.eyes import align_by_eyes, find_eyes
from engine.arrays import Array
from engine.cache import cached_arrays
from engine.data.photo_set import PhotoSet
from engine.data.synthetic_faces import stranger
from engine.errors import InputError
from engine.formats.files import NamedFile
from engine.formats.images import decode_image
from ui.scripts import literal
from ui.stage.panels import Dots, Message, Picture
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.stage import Stage

SYNTHETIC_HEADS = "Synthetic: heads sculpted and rendered by Morphoscope. None is a real person."

_WORKING_PIXELS = 2_000_000
_USUAL_EYES = np.array([(0.33, 0.42), (0.67, 0.42)])  # fractions of width and height
_PHOTOS = {"astronaut": "Eileen Collins (NASA)", "stranger": "A synthetic stranger", "own": "Your own photo"}

_CODE = {
    "astronaut": "from skimage import data\nphoto = data.astronaut()[:290, 104:346]",
    "stranger": "from engine.data.synthetic_faces import stranger\nphoto = stranger(1, (15, 20))",
    "own": "from engine.formats.images import decode_image\n"
    f'photo, _ = decode_image("your-photo.png", {_WORKING_PIXELS:_})',
}


@dataclass(frozen=True, eq=False)
class _Photo:
    image: Array
    eyes: Array | None
    code: str


@dataclass(frozen=True, eq=False)
class Aligned:
    image: Array  # framed like the set's photos
    picture: Picture  # the whole photo, with its markers
    code: str  # Python that leaves the image in `aligned`


@cache
def _built_in(name: str) -> _Photo:
    def build() -> dict[str, Array]:
        from skimage import data

        image = data.astronaut()[:290, 104:346] if name == "astronaut" else stranger(1, (15, 20))
        eyes = find_eyes(image)
        return {"image": image} | ({} if eyes is None else {"eyes": eyes})

    stored = cached_arrays(f"portrait-{name}", build)
    return _Photo(stored["image"], stored.get("eyes"), _CODE[name])


class Portrait:
    def __init__(self, settings: Settings, default: str) -> None:
        self._settings, self._default = settings, default
        self._own: _Photo | None = None
        self._held = 0
        self._aligned = lru_cache(1)(self._align)

    def receive(self, file: NamedFile) -> None:
        awaited = self._own is None and self._settings.is_linked("photo", "own")
        image, _ = decode_image(file, _WORKING_PIXELS)
        self._own = _Photo(image, find_eyes(image), _CODE["own"])
        self._settings["photo"] = "own"
        if not awaited:
            self._forget_eyes()

    def choose(self, stage: Stage, photos: PhotoSet) -> Aligned | None:
        name = stage.choice("photo", "Photo", _PHOTOS, self._default, on_change=self._forget_eyes)
        stage.upload_button("portrait", "Upload a photo…")
        photo = self._own if name == "own" else _built_in(name)
        if photo is None:
            paragraphs = ["Upload a photo of a face. It stays private to you, so a link never carries it."]
            stage.show(Message(key="portrait", title="Your own photo", paragraphs=paragraphs))
            return None
        if name == "astronaut":
            stage.credit += " The astronaut's photo: NASA, public domain."
        start, caption = _starting_eyes(photo, photos)
        return self._aligned(photo, photos, self._settings.numbers("eyes", start.ravel()), caption)

    def _forget_eyes(self) -> None:
        self._settings.forget("eyes")

    def _align(self, photo: _Photo, photos: PhotoSet, markers: tuple[float, ...], caption: str) -> Aligned:
        eyes = np.reshape(markers, (2, 2))
        if np.hypot(*(eyes[1] - eyes[0])) < 1:
            self._forget_eyes()
            raise InputError("The two eye markers are in one place. Choose the photo again to reset them.")

        def drag(gesture: Gesture) -> None:
            now = np.reshape(self._settings.numbers("eyes", markers), (2, 2))
            point = np.clip((gesture.x, gesture.y), 0, np.subtract(photo.image.shape[1::-1], 1))
            if gesture.phase == "down":
                self._held = int(np.square(now - point).sum(1).argmin())
            now[self._held] = point
            if np.hypot(*(now[1] - now[0])) > 4:
                self._settings["eyes"] = now.ravel()

        marks = [Dots(eyes, "pale", 12), Dots(eyes, "warm", 8)]
        return Aligned(
            align_by_eyes(photo.image, eyes, _eyes_of(photos), photos.image_shape[:2]),
            Picture(
                key="photo", title="Photo", image=photo.image, marks=marks, caption=caption, on_gesture=drag
            ),
            f"{photo.code}\nfrom engine.alignment.eyes import align_by_eyes\n"
            f"eyes, target = {literal(eyes)}, {literal(_eyes_of(photos))}\n"
            "aligned = align_by_eyes(photo, eyes, target, photos.image_shape[:2])",
        )


def _eyes_of(photos: PhotoSet) -> Array:
    return _USUAL_EYES * photos.image_shape[1::-1] if photos.eyes is None else photos.eyes


def _starting_eyes(photo: _Photo, photos: PhotoSet) -> tuple[Array, str]:
    scale = np.divide(photo.image.shape[1::-1], photos.image_shape[1::-1])
    framed_alike = (scale == 1).all() or (photos.eyes is None and abs(scale[0] / scale[1] - 1) < 0.02)
    if not framed_alike and photo.eyes is not None:
        return photo.eyes, "Aligned by the two markers"
    caption = "Taken as framed like the set" if framed_alike else "No face found: mark the eyes"
    return (_eyes_of(photos) + 0.5) * scale - 0.5, caption
