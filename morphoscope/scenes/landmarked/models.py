"""Landmarked pictures with the models that they train, each trained on first use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from textwrap import dedent
from typing import Any, TypeVar

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.kept_sets import landmarked_set, split_subjects
from engine.errors import InputError
from engine.formats.public_sets.landmarked import has_imm_hands
from engine.geometry.superimposing import mirrored
from engine.records.annotated import AnnotatedSet, Scheme, Tag, rescaled
from engine.records.landmark_sample import LandmarkSample, scales_of
from engine.records.schemes import IMM_HAND56, scheme_for
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.aam.views import VIEWS, ViewBasedModels
from engine.shape.asm.model import ActiveShapeModel
from engine.shape.face_finding import find_face
from engine.shape.mirroring import reflected
from engine.shape.shape_model import ShapeModel
from engine.shape.starts import Starter
from engine.values import Window
from morphoscope.scenes.portrait import SYNTHETIC_HEADS
from morphoscope.scripts import answering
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
_MIRRORING_CODE = """
from engine.shape.mirroring import facing_one_way
training = facing_one_way(training)
"""
SAMPLE_CODE = """
from engine.formats.landmark_samples import read_sample
training = read_sample("your-landmarks.zip")  # or a list: the landmark files, and any tables of groups
"""
NEEDS_PICTURES = (
    "This tab needs pictures, and these landmarks came without any. Open the pictures together with their "
    "landmark files, or go to Thompson's grids, Modes or Scores."
)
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
    tag: Tag = field(default_factory=Tag)
    window: Window | None = None  # the measured values of a float image's 0 and 1

    @property
    def is_reduced(self) -> bool:
        return self.image.shape[:2] != tuple(self.original_size)

    def in_file(self, points: Array) -> Array:
        """Points of `image`, in the pixels of its file."""
        return rescaled(points, self.image.shape, self.original_size)

    @cached_property
    def face(self) -> Array | None:
        return find_face(self.image)


def examples_of(annotated: AnnotatedSet) -> list[MarkedPicture]:
    sizes = (
        [image.shape[:2] for image in annotated.images]
        if annotated.original_sizes is None
        else annotated.original_sizes
    )
    count = len(annotated.names)
    tags, windows = annotated.tags or [Tag()] * count, annotated.windows or [None] * count
    parts = annotated.names, annotated.images, sizes, annotated.shapes, [False] * count, tags, windows
    return list(map(MarkedPicture, *parts))


class TrainedModels:
    def __init__(
        self,
        scheme: Scheme,
        examples: Sequence[MarkedPicture],
        left_out: Sequence[MarkedPicture] = (),
        loaded: ActiveShapeModel | ActiveAppearanceModel | None = None,
        name: str = "",
        answers: Iterable[tuple[str, str]] = (),
    ) -> None:
        """A `loaded` model stands in for training, and has no examples. `name` is that of one of our sets.

        answers: the visitor's, to the reader of the training data.
        """
        self.scheme, self.examples, self.left_out, self.loaded = scheme, examples, left_out, loaded
        self.name, self._answers = name, dict(answers)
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
        if self.name in ("", "imm_hands"):
            return train()

        def build() -> dict[str, Array]:
            return {key: np.frombuffer(model.to_bytes(), np.uint8) for key, model in train().items()}

        kept = cached_arrays(f"{kind.__name__}-{what}-{self.name}", build)
        return {key: kind.from_bytes(data.tobytes())[0] for key, data in kept.items()}

    @cached_property
    def _facing_one_way(self) -> list[tuple[Array, Array]]:
        examples = zip(self.examples, self._given, mirrored(self._given), strict=True)
        return [
            reflected(picture.image, points) if is_mirrored else (picture.image, points)
            for picture, points, is_mirrored in examples
        ]

    @property
    def _images(self) -> list[Array]:
        return [image for image, _ in self._facing_one_way]

    @cached_property
    def shapes(self) -> Array:
        return np.array([points for _, points in self._facing_one_way])

    @cached_property
    def sample(self) -> LandmarkSample:
        """The training shapes, in the pixels of their files."""
        if self.loaded:
            raise InputError("A saved model holds no specimens. Open the landmarks that it was trained on.")
        shapes = np.array([*map(MarkedPicture.in_file, self.examples, self._given)])
        names, tags = zip(*((picture.name, picture.tag) for picture in self.examples), strict=True)
        unit = "" if any(tag.scale for tag in tags) else "px"
        return LandmarkSample(shapes, names, tags, scales_of(tags), unit)

    @cached_property
    def _given(self) -> Array:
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
        if self.loaded:
            return ""
        if not self.name:
            return answering(_OWN_CODE, self._answers) + _MIRRORING_CODE * bool(mirrored(self._given).any())
        return f"""
        from engine.data.kept_sets import landmarked_set, split_subjects
        training, left_out = split_subjects(landmarked_set("{self.name}"))  # every fifth subject is left out
        """

    def code(self, kind: ModelClass) -> str:
        """Python that gives `model`, and what `data_code` gives."""
        if self.loaded:
            return f'model = engine.{kind.__name__}.load("your-model.npz")'
        fitted = f"model = engine.{kind.__name__}.fit(training.images, training.shapes, {_TRAINING[kind]})"
        return f"{dedent(self.data_code).rstrip()}\n{fitted}"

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


class SampleModels(TrainedModels):
    """Of landmarks that came with no pictures: the shape model, and no other."""

    def __init__(self, sample: LandmarkSample, answers: Iterable[tuple[str, str]]) -> None:
        scheme = scheme_for(sample.shapes)
        if not scheme.is_face and scheme is not IMM_HAND56:  # anatomical points come in no outline's order
            scheme = Scheme(scheme.name)
        super().__init__(scheme, (), answers=answers)
        self.sample, self.shapes = sample, sample.shapes
        self.starter = Starter(ShapeModel.fit(sample.shapes), scheme)

    @property
    def data_code(self) -> str:
        return answering(SAMPLE_CODE, self._answers)


def shape_marks(
    scheme: Scheme, points: Array, colour: Colour = "bright", width: float = 2, dots: float = 0
) -> list[Mark]:
    lines = Lines(strokes([points[list(path)] for path in scheme.paths]), colour, width)
    return [lines, Dots(points, colour, dots or 2.5 * width)] if dots or not scheme.paths else [lines]


def _source(name: str, label: str, credit: str = "") -> tuple[str, Source[TrainedModels]]:
    """A set with no credit is the catalogue's."""
    load = Once(lambda: TrainedModels.named(name))
    return name, Source(label, load, credit, None if credit else name, is_local=name == "imm_hands")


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
