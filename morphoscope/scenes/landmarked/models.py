"""Landmarked pictures with the models that they train, each trained on first use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import dedent
from typing import Any, TypeVar

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.kept_sets import landmarked_set, split_subjects
from engine.errors import InputError
from engine.formats.public_sets.landmarked import has_imm_hands
from engine.records.annotated import AnnotatedSet, Scheme
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.aam.views import VIEWS, ViewBasedModels
from engine.shape.asm.model import ActiveShapeModel
from engine.shape.face_finding import find_face
from engine.shape.shape_model import ShapeModel
from engine.shape.starts import Starter
from morphoscope.scenes.portrait import SYNTHETIC_HEADS
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Colour, Dots, Lines, Mark
from morphoscope.widgets.charts import strokes
from morphoscope.workspace.sources import Source

Model = TypeVar("Model", ActiveShapeModel, ActiveAppearanceModel)
ModelClass = type[ActiveShapeModel | ActiveAppearanceModel]

_OWN_CODE = """
from engine.formats.annotated import read_annotated
training, _ = read_annotated("your-landmarks.zip")  # pictures and landmark files; export any that you placed
"""
_TRAINING = {
    ActiveShapeModel: "paths=training.scheme.paths or None, mirror=training.scheme.mirror",
    ActiveAppearanceModel: "mirror=training.scheme.mirror",
}


@dataclass(frozen=True, eq=False)
class MarkedPicture:
    name: str
    image: Array
    original_size: Sequence[int]
    points: Array | None = None
    by_hand: bool = False  # placed or corrected on the page

    @cached_property
    def face(self) -> Array | None:
        return find_face(self.image)


def examples_of(annotated: AnnotatedSet) -> list[MarkedPicture]:
    sizes = (
        [image.shape[:2] for image in annotated.images]
        if annotated.original_sizes is None
        else annotated.original_sizes
    )
    return list(map(MarkedPicture, annotated.names, annotated.images, sizes, annotated.shapes))


class TrainedModels:
    def __init__(
        self,
        scheme: Scheme,
        examples: Sequence[MarkedPicture],
        left_out: Sequence[MarkedPicture] = (),
        loaded: ActiveShapeModel | ActiveAppearanceModel | None = None,
        name: str = "",
    ) -> None:
        """A `loaded` model stands in for training, and has no examples. `name` is that of one of our sets."""
        self.scheme, self.examples, self.left_out, self.loaded = scheme, examples, left_out, loaded
        self._name = name
        self.asm = self._trained(ActiveShapeModel, paths=scheme.paths or None, mirror=scheme.mirror)
        self.aam = self._trained(ActiveAppearanceModel, mirror=scheme.mirror)
        self.views = Once(self._views)

    @classmethod
    def named(cls, name: str) -> "TrainedModels":
        training, left_out = split_subjects(landmarked_set(name))
        return cls(training.scheme, examples_of(training), examples_of(left_out), name=name)

    def _trained(self, kind: type[Model], **options: Any) -> Callable[[], Model]:
        def get() -> Model:
            if isinstance(self.loaded, kind):
                return self.loaded
            return self._kept("one", kind, lambda: {"one": kind.fit(self._images, self.shapes, **options)})[
                "one"
            ]

        return Once(get)

    def _views(self) -> ViewBasedModels:
        def train() -> dict[str, ActiveAppearanceModel]:
            return ViewBasedModels.fit(self._images, self.shapes, self.scheme).models

        models = self._kept("views", ActiveAppearanceModel, train)
        return ViewBasedModels({view: models[view] for view in VIEWS if view in models})

    def _kept(self, what: str, kind: type[Model], train: Callable[[], dict[str, Model]]) -> dict[str, Model]:
        """On disk, unless the pictures are a visitor's, or the owner's own copy, which may change."""
        if self._name in ("", "imm_hands"):
            return train()

        def build() -> dict[str, Array]:
            return {key: np.frombuffer(model.to_bytes(), np.uint8) for key, model in train().items()}

        kept = cached_arrays(f"{kind.__name__}-{what}-{self._name}", build)
        return {key: kind.from_bytes(data.tobytes())[0] for key, data in kept.items()}

    @property
    def _images(self) -> list[Array]:
        return [picture.image for picture in self.examples]

    @cached_property
    def shapes(self) -> Array:
        if len(self.examples) < 2:
            raise InputError(
                "This needs at least two pictures with landmarks. Upload some, or place them under Your landmarks."
            )
        return np.array([picture.points for picture in self.examples])

    @cached_property
    def starter(self) -> Starter:
        if self.loaded:
            return Starter(self.loaded.shape_model, self.scheme)
        return Starter.fit(self._images, self.shapes, self.scheme)

    @property
    def shape_model(self) -> ShapeModel:
        return self.starter.model

    def start(self, picture: MarkedPicture) -> tuple[Array, str]:
        """`Starter.guess`, without seeking the face again; and how it was placed."""
        if not self.scheme.is_face:
            return self.starter.usual(picture.image), "From the usual place"
        if picture.face is None:
            return self.starter.usual(picture.image), "No face found: drag the shape there"
        return self.starter.on_face(picture.face), "From the face found"

    @property
    def data_code(self) -> str:
        """Python that gives `training`, and for our sets `left_out`."""
        if not self._name:
            return "" if self.loaded else _OWN_CODE
        return f"""
        from engine.data.kept_sets import landmarked_set, split_subjects
        training, left_out = split_subjects(landmarked_set("{self._name}"))  # every fifth subject is left out
        """

    def code(self, kind: ModelClass) -> str:
        """Python that gives `model`, and what `data_code` gives."""
        if self.loaded:
            return f'model = engine.{kind.__name__}.load("your-model.npz")'
        fitted = f"model = engine.{kind.__name__}.fit(training.images, training.shapes, {_TRAINING[kind]})"
        return dedent(self.data_code) + fitted

    @property
    def starter_code(self) -> str:
        """Python that gives `starter`, after `code`."""
        if self.loaded:
            return """
            from engine.data.schemes import scheme_for
            from engine.shape.starts import Starter
            starter = Starter(model.shape_model, scheme_for(model.shape_model.mean[None]))
            """
        return """
        from engine.shape.starts import Starter
        starter = Starter.fit(training.images, training.shapes, training.scheme)
        """


def shape_marks(
    scheme: Scheme, points: Array, colour: Colour = "bright", width: float = 2, dots: float = 0
) -> list[Mark]:
    lines = Lines(strokes([points[list(path)] for path in scheme.paths]), colour, width)
    return [lines, Dots(points, colour, dots or 2.5 * width)] if dots or not scheme.paths else [lines]


def _source(name: str, label: str, credit: str = "") -> tuple[str, Source[TrainedModels]]:
    """A set with no credit is the catalogue's."""
    return name, Source(label, Once(lambda: TrainedModels.named(name)), credit, None if credit else name)


_SOURCES = dict(
    (
        _source("heads", "Synthetic heads", SYNTHETIC_HEADS),
        _source(
            "radiographs", "Synthetic hand X-rays", "Synthetic: radiographs of hands, drawn by Morphoscope."
        ),
        _source("imm_faces", "IMM faces"),
        _source("london", "London portraits"),
        _source("imm_hands", "IMM hands", "Measured: the IMM hands, by Stegmann and Gomez, DTU."),
    )
)


def model_sources(first: str) -> dict[str, Source[TrainedModels]]:
    names = sorted(_SOURCES, key=lambda name: name != first)
    return {name: _SOURCES[name] for name in names if name != "imm_hands" or has_imm_hands()}
