"""The pictures that templates are learned from, and what is worked out once for each."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

import numpy as np

from engine.alignment.sketches.framing import framed, framed_masks, overlaps, pairwise_overlap
from engine.alignment.sketches.learning import aligned
from engine.alignment.sketches.model import MAX_PICTURES, LearnedTemplates, strengths
from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.bottles import portraits
from engine.folders import data_folder
from engine.formats.containers.collection import Sources
from engine.formats.images import resize
from engine.formats.masked_photos import MaskedPhotos, read_masked_photos
from engine.progress import tracked
from morphoscope.stage.once import Once
from morphoscope.workspace.sources import Source

_PER_KIND = 20
_FOLDERS = {
    "horses": ("Weizmann horses", "Borenstein and Ullman 2002", 1),
    "eth80": ("ETH-80 objects", "Leibe and Schiele 2003", 4),
}
_VESSELS = "from engine.data.bottles import portraits\npictures, true_masks = portraits({}, kinds={})"
_READING = f"""
from engine.alignment.sketches.framing import framed
from engine.formats.masked_photos import read_masked_photos
pictures = framed(read_masked_photos({{}}, most={MAX_PICTURES}).photos)
"""
OWN_CODE = _READING.format('"your-photos.zip"')


@dataclass(eq=False)
class ScoredTemplates:
    """A learned model, with the true masks that score it."""

    model: LearnedTemplates
    truth: Array | None
    views: int  # asked for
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
    fits: dict[int, Callable[[], ScoredTemplates]] = field(default_factory=dict)
    sizes: Sequence[tuple[int, ...]] = ()  # of a visitor's photos, before they were framed

    def unframed(self, masks: Array) -> Iterator[Array]:
        """Each at the size of its photo."""
        pairs = zip(masks, self.sizes or [masks.shape[1:]] * len(masks), strict=True)
        for mask, size in tracked("Drawing the masks", pairs, len(masks)):
            yield resize(mask * np.uint8(255), size) > 127

    def learned(self, views: int) -> ScoredTemplates:
        def learn() -> ScoredTemplates:
            return ScoredTemplates(LearnedTemplates.fit(self.pictures, views=views), self.masks, views)

        return self.fits.setdefault(views, Once(learn))()


def read_set(sources: Sources, views: int = 1) -> PictureSet:
    return _framed_set(read_masked_photos(sources, MAX_PICTURES), views)


def own_set(read: MaskedPhotos) -> PictureSet:
    own = _framed_set(read, 1)
    own.learned(own.views)  # so that pictures which teach nothing are refused at once
    return own


def _framed_set(read: MaskedPhotos, views: int) -> PictureSet:
    masks = framed_masks(read.masks, read.photos) if read.masks else None
    sizes = read.sizes or [photo.shape[:2] for photo in read.photos]
    return PictureSet(framed(read.photos), masks, views, notes=read.notes, sizes=sizes)


def sources() -> dict[str, Source[PictureSet]]:
    credit = "Synthetic: {} of random shape, colour and place, among random clutter."
    offered = {
        "bottles": Source(
            "Bottles", partial(_vessels, 1), credit.format("bottles"), code=_VESSELS.format(_PER_KIND, 1)
        ),
        "jugs": Source(
            "Bottles and jugs, mixed",
            partial(_vessels, 2),
            credit.format("bottles and jugs"),
            code=_VESSELS.format(2 * _PER_KIND, 2),
        ),
    }
    for name, (label, makers, views) in _FOLDERS.items():
        if (data_folder() / name).is_dir():
            code = "from engine.folders import data_folder" + _READING.format(f'data_folder() / "{name}"')
            offered[name] = Source(
                label, partial(_from_folder, name, views), f"Measured: {makers}.", code=code, is_local=True
            )
    return offered


@cache
def _from_folder(name: str, views: int) -> PictureSet:
    folder = data_folder() / name
    listing = sorted((str(path.relative_to(folder)), path.stat().st_size) for path in folder.rglob("*"))
    return _kept(f"learned-{name}-{zlib.crc32(repr(listing).encode()):x}", partial(read_set, folder, views))


@cache
def _vessels(kinds: int) -> PictureSet:
    def drawn() -> PictureSet:
        pictures, masks = portraits(_PER_KIND * kinds, kinds)
        return PictureSet(pictures, framed_masks(masks, pictures), kinds)

    return replace(_kept(f"learned-vessels-{kinds}", drawn), kinds=kinds)


def _kept(name: str, read: Callable[[], PictureSet]) -> PictureSet:
    """With its opening fit, from the disk."""

    def build() -> dict[str, Array]:
        given = read()
        masks = {} if given.masks is None else {"masks": given.masks}
        more = {"views": np.array(given.views), "notes": np.array(given.notes, str)}
        return given.learned(given.views).model.arrays() | masks | more

    arrays = cached_arrays(name, build)
    views, notes = int(arrays["views"]), tuple(arrays["notes"].tolist())
    learned = ScoredTemplates(LearnedTemplates.from_arrays(arrays), arrays.get("masks"), views)
    return PictureSet(arrays["pictures"], learned.truth, views, notes=notes, fits={views: lambda: learned})
