"""The pictures that templates are learned from, and what is worked out once for each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

import numpy as np

from engine.alignment.sketches.framing import framed, framed_masks, overlaps, pairwise_overlap
from engine.alignment.sketches.learning import aligned
from engine.alignment.sketches.model import MAX_PICTURES, LearnedTemplates, strengths
from engine.arrays import Array
from engine.cache import cached_arrays
from engine.data.bottles import portraits
from engine.folders import data_folder
from engine.formats.collection import Sources
from engine.formats.masked_photos import read_masked_photos
from ui.once import Once
from ui.sources import Source

_PER_KIND = 20
_FOLDERS = {
    "horses": ("Weizmann horses", "Borenstein and Ullman 2002", 1),
    "eth80": ("ETH-80 objects", "Leibe and Schiele 2003", 4),
}


@dataclass(eq=False)
class Lesson:
    """A learned model, with the true masks that score it."""

    model: LearnedTemplates
    truth: Array | None
    _templates: dict[int, list[Array]] = field(default_factory=dict)
    _agreements: dict[int, float] = field(default_factory=dict)

    def templates_at(self, step: int) -> list[Array]:
        """Each view's (2, h, w) edges and ridges after that many iterations."""
        if step not in self._templates:
            history = self.model.history
            warped, labels = aligned(self.model.maps, history.weights[step]), history.labels[step]
            self._templates[step] = [
                strengths(warped[labels == view].mean(axis=0)) for view in np.unique(labels)
            ]
        return self._templates[step]

    def agreement_at(self, step: int) -> float:
        """The mean pairwise overlap of the true masks within a view."""
        assert self.truth is not None
        if step not in self._agreements:
            self._agreements[step] = pairwise_overlap(self.model.align(self.truth, step), self.model.labels)
        return self._agreements[step]

    @cached_property
    def segmentation_overlap(self) -> float:
        assert self.truth is not None
        return float(np.diag(overlaps(self.model.masks, self.truth)).mean())


@dataclass(eq=False)
class PictureSet:
    pictures: Array  # (n, h, w, 3), framed
    masks: Array | None
    views: int = 1  # to begin with
    kinds: int = 0  # of vessel, if it is built in
    notes: tuple[str, ...] = ()
    lessons: dict[int, Callable[[], Lesson]] = field(default_factory=dict)

    def lesson(self, views: int) -> Lesson:
        def learn() -> Lesson:
            return Lesson(LearnedTemplates.fit(self.pictures, views=views), self.masks)

        return self.lessons.setdefault(views, Once(learn))()


def read_set(sources: Sources, views: int = 1) -> PictureSet:
    read = read_masked_photos(sources, MAX_PICTURES)
    masks = framed_masks(read.masks, read.photos) if read.masks else None
    return PictureSet(framed(read.photos), masks, views, notes=read.notes)


def sources() -> dict[str, Source[PictureSet]]:
    credit = "Synthetic: {} of random shape, colour and place, among random clutter."
    offered = {
        "bottles": Source("Bottles", partial(_vessels, 1), credit.format("bottles")),
        "jugs": Source("Bottles and jugs, mixed", partial(_vessels, 2), credit.format("bottles and jugs")),
    }
    for name, (label, makers, views) in _FOLDERS.items():
        if (data_folder() / name).is_dir():
            offered[name] = Source(label, partial(_from_folder, name, views), f"Measured: {makers}.")
    return offered


@cache
def _from_folder(name: str, views: int) -> PictureSet:
    return read_set(data_folder() / name, views)


@cache
def _vessels(kinds: int) -> PictureSet:
    def build() -> dict[str, Array]:
        pictures, masks = portraits(_PER_KIND * kinds, kinds)
        return LearnedTemplates.fit(pictures, views=kinds).arrays() | {"masks": framed_masks(masks, pictures)}

    arrays = cached_arrays(f"learned-vessels-{kinds}", build)
    lesson = Lesson(LearnedTemplates.from_arrays(arrays), arrays["masks"])
    return PictureSet(arrays["pictures"], arrays["masks"], kinds, kinds, lessons={kinds: lambda: lesson})
