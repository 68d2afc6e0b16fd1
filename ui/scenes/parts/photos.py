"""The models and the photos on offer. A set's photos are only of people whom its model has not seen."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from engine.arrays import Array
from engine.data.annotated import AnnotatedSet
from engine.data.astronaut import astronaut_close_up
from engine.data.kept_sets import landmarked_set
from engine.formats.files import NamedFile
from engine.formats.images import decode_image
from engine.shape.parts.layout import part_positions
from engine.shape.parts.model import PartModel
from engine.shape.parts.search import Detection, ScorePyramid
from engine.shape.parts.trained import left_out, trained_model
from ui.once import Once
from ui.sources import Source
from ui.stage.panels import Message
from ui.stage.settings import Settings
from ui.stage.stage import Stage

_WORKING_PIXELS = 1_000_000
_PHOTOS = {"astronaut": "Eileen Collins (NASA)", "left-out": "People left out", "own": "Your own photo"}


@dataclass(frozen=True)
class Trained:
    model: PartModel
    test_set: str


def _source(name: str, label: str, credit: str = "") -> Source[Trained]:
    load = Once(lambda: Trained(trained_model(name), "heads" if name == "synthetic" else name))
    code = f'from engine.shape.parts.trained import trained_model\nmodel = trained_model("{name}")'
    return Source(label, load, credit, None if credit else name, code)


MODELS = {
    "synthetic": _source(
        "synthetic", "Synthetic heads", "Trained on synthetic heads alone. None is a real person."
    ),
    "imm_faces": _source("imm_faces", "IMM faces"),
    "london": _source("london", "London portraits"),
}
OWN_MODEL_CODE = 'model = engine.PartModel.load("your-model.npz")'
_OWN_PHOTO_CODE = f"""
from engine.formats.images import decode_image
image, _ = decode_image("your-photo.png", {_WORKING_PIXELS:_})
"""


@dataclass(frozen=True, eq=False)
class Photo:
    image: Array
    code: str  # Python that gives `image`
    truth: Array | None = None  # (parts, 2), where the set has landmarks


@dataclass(frozen=True, eq=False)
class Search:
    photo: Photo
    model: PartModel

    @cached_property
    def pyramid(self) -> ScorePyramid:
        return self.model.scores(self.photo.image)

    @cached_property
    def best(self) -> Detection:
        return self.pyramid.best(self.model.springs)

    @cached_property
    def independent(self) -> Array:
        return self.pyramid.independent()

    @cached_property
    def doubt(self) -> str:
        """What to say unless the photo holds exactly one face."""
        count = len(self.pyramid.above(self.model.springs, self.model.threshold))
        return {0: "No face found: this is only the best guess. ", 1: ""}.get(
            count, f"The best of {count} faces. "
        )


@cache
def _astronaut() -> Photo:
    return Photo(
        astronaut_close_up(),
        "from engine.data.astronaut import astronaut_close_up\nimage = astronaut_close_up()",
    )


@cache
def _test_set(name: str) -> tuple[AnnotatedSet, Array, Array]:
    faces = landmarked_set(name)
    return faces, left_out(faces), part_positions(faces.shapes, faces.scheme)


@lru_cache(8)
def _left_out_photo(name: str, number: int) -> Photo:
    faces, unseen, positions = _test_set(name)
    index = unseen[number - 1]
    code = (
        f'from engine.data.kept_sets import landmarked_set\nimage = landmarked_set("{name}").images[{index}]'
    )
    return Photo(faces.images[index], code, positions[index])


class PhotoMenu:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._own: Photo | None = None
        self._search = lru_cache(1)(Search)

    def receive(self, file: NamedFile) -> None:
        awaited = self._own is None and self._settings.is_linked("photo", "own")
        self._own = Photo(decode_image(file, _WORKING_PIXELS)[0], _OWN_PHOTO_CODE)
        self._settings["photo"] = "own"
        if not awaited:
            self.forget_hand()

    def forget_hand(self) -> None:
        self._settings.forget_under("hand.")

    def choose(self, stage: Stage, trained: Trained) -> Search | None:
        name = stage.choice("photo", "Photo", _PHOTOS, on_change=self.forget_hand)
        photo = self._own
        if name == "astronaut":
            stage.credit += " The astronaut's photo: NASA, public domain."
            photo = _astronaut()
        elif name == "left-out":
            count = len(_test_set(trained.test_set)[1])
            number = stage.count(
                "number", "Picture", 1, 1, count, text=f"{{}} of {count}".format, on_change=self.forget_hand
            )
            photo = _left_out_photo(trained.test_set, number)
        stage.upload_button("portrait", "Upload a photo…")
        if photo is None:
            paragraphs = ["Upload a photo of a face. It stays private to you, so a link never carries it."]
            stage.show(Message(key="portrait", title="Your own photo", paragraphs=paragraphs))
            return None
        return self._search(photo, trained.model)
