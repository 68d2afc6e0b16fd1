"""Landmarked pictures with the models that they train, each trained on first use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, TypeVar

import numpy as np

from engine.arrays import Array
from engine.data.annotated import AnnotatedSet, Scheme
from engine.data.landmark_sets import has_imm_hands, imm_faces_set, imm_hands_set, london_landmarks_set
from engine.data.synthetic_hands import radiographs_set
from engine.data.synthetic_portraits import portraits_set
from engine.errors import InputError
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.aam.views import ViewBasedModels
from engine.shape.asm import ActiveShapeModel
from engine.shape.face_finding import find_face
from engine.shape.shape_model import ShapeModel
from ui.charts import strokes
from ui.once import Once
from ui.scenes.portrait import SYNTHETIC_HEADS
from ui.sources import Source
from ui.stage.panels import Colour, Dots, Lines, Mark

Model = TypeVar("Model")


@dataclass(frozen=True, eq=False)
class Item:
    name: str
    image: Array
    original_size: Sequence[int]
    points: Array | None = None
    by_hand: bool = False  # placed or corrected on the page

    @cached_property
    def face(self) -> Array | None:
        return find_face(self.image)


def items_of(annotated: AnnotatedSet) -> list[Item]:
    sizes = (
        [image.shape[:2] for image in annotated.images]
        if annotated.original_sizes is None
        else annotated.original_sizes
    )
    return list(map(Item, annotated.names, annotated.images, sizes, annotated.shapes))


class Library:
    def __init__(
        self,
        scheme: Scheme,
        examples: Sequence[Item],
        left_out: Sequence[Item] = (),
        loaded: ActiveShapeModel | ActiveAppearanceModel | None = None,
    ) -> None:
        """A `loaded` model stands in for training, and has no examples."""
        self.scheme, self.examples, self.left_out, self._loaded = scheme, examples, left_out, loaded
        self.asm = self._trained(ActiveShapeModel, paths=scheme.paths or None, mirror=scheme.mirror)
        self.aam = self._trained(ActiveAppearanceModel, mirror=scheme.mirror)
        self.views = self._trained(ViewBasedModels, scheme=scheme)

    @classmethod
    def split(cls, annotated: AnnotatedSet) -> "Library":
        """Every fifth subject, from the first, is left out of training."""
        items, unseen = items_of(annotated), np.isin(annotated.subjects, np.unique(annotated.subjects)[::5])
        return cls(annotated.scheme, [*compress(items, ~unseen)], [*compress(items, unseen)])

    def _trained(self, kind: type[Model], **options: Any) -> Callable[[], Model]:
        def train() -> Model:
            if isinstance(self._loaded, kind):
                return self._loaded
            return kind.fit([item.image for item in self.examples], self.shapes, **options)  # type: ignore[attr-defined]

        return Once(train)

    @cached_property
    def shapes(self) -> Array:
        if len(self.examples) < 2:
            raise InputError(
                "This needs at least two pictures with landmarks. Upload some, or place them under Your landmarks."
            )
        return np.array([item.points for item in self.examples])

    @cached_property
    def shape_model(self) -> ShapeModel:
        return self._loaded.shape_model if self._loaded else ShapeModel.fit(self.shapes)

    def start(self, item: Item) -> tuple[Array, str]:
        """The mean shape on a picture, placed without looking at its landmarks; and how."""
        scheme, model = self.scheme, self.shape_model
        if scheme.is_face and item.face is not None:
            return model.placed(
                [scheme.left_eye, scheme.right_eye, scheme.mouth], item.face
            ), "From the face found"
        box = np.array([0.2, 0.2, 0.8, 0.8])
        if self.examples:
            pairs = zip(self.shapes, self.examples, strict=True)
            box = np.mean(
                [
                    np.divide([shape.min(0), shape.max(0)], example.image.shape[1::-1])
                    for shape, example in pairs
                ],
                0,
            )
        start = model.in_box((box.reshape(2, 2) * item.image.shape[1::-1]).ravel())
        return start, "No face found: drag the shape there" if scheme.is_face else "From the usual place"


def shape_marks(
    scheme: Scheme, points: Array, colour: Colour = "bright", width: float = 2, dots: float = 0
) -> list[Mark]:
    lines = Lines(strokes([points[list(path)] for path in scheme.paths]), colour, width)
    return [lines, Dots(points, colour, dots or 2.5 * width)] if dots or not scheme.paths else [lines]


def _source(
    label: str, load: Callable[[], AnnotatedSet], credit: str = "", download: str | None = None
) -> Source[Library]:
    return Source(label, Once(lambda: Library.split(load())), credit, download)


_SOURCES = {
    "heads": _source("Synthetic heads", portraits_set, SYNTHETIC_HEADS),
    "radiographs": _source(
        "Synthetic hand X-rays", radiographs_set, "Synthetic: radiographs of hands, drawn by Morphoscope."
    ),
    "imm_faces": _source("IMM faces", imm_faces_set, download="imm_faces"),
    "london": _source("London portraits", london_landmarks_set, download="london"),
    "imm_hands": _source("IMM hands", imm_hands_set, "Measured: the IMM hands, by Stegmann and Gomez, DTU."),
}


def library_sources(first: str) -> dict[str, Source[Library]]:
    names = sorted(_SOURCES, key=lambda name: name != first)
    return {name: _SOURCES[name] for name in names if name != "imm_hands" or has_imm_hands()}
