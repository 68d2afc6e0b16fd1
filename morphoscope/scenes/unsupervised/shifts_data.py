"""The pictures that the tab of hidden shifts learns from, and the fits to them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from typing import Any

import numpy as np
from PIL import Image

from engine.alignment.transformed.mixture import TransformedMixture
from engine.alignment.transformed.starts import Start
from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.scattered import Scattered, scattered_digits, scattered_faces, scattered_lights
from engine.errors import InputError
from engine.formats.images import resize
from engine.formats.rasters.small_copies import evenly_spaced, small_copies
from engine.pixels import to_float
from engine.progress import tracked
from engine.records.clip import Clip
from morphoscope.scripts import keywords, script
from morphoscope.widgets.mosaic import Mosaic
from morphoscope.workspace.items import Item
from morphoscope.workspace.sources import Source

_OWN_PIXELS, _OWN_IMAGES = 80 * 60, 400
_COLUMNS, _PASSES, _TURN_STEP = 4, 25, 10
SHEET = _COLUMNS**2


@dataclass(frozen=True, eq=False)
class Pictures:
    images: Array
    numbers: Array  # of each image among those given, from 1
    truth: Array | None = None  # labels
    scale: tuple[float, float] = (1.0, 1.0)  # pixels of the files in one of ours, along x and y
    notes: tuple[str, ...] = ()
    code: str = ""  # Python that leaves them in `images`; the visitor's own begin as `frames`
    clip: Clip | None = None  # that they were reduced from

    @property
    def aspect(self) -> float:
        width, height = (self.clip and self.clip.spacing) or (1, 1)
        return width / height

    @cached_property
    def sheets(self) -> list[Mosaic]:
        starts = range(0, len(self.images), SHEET)
        return [Mosaic.of([*self.images[start : start + SHEET]], _COLUMNS) for start in starts]


@dataclass(frozen=True)
class ScatteredSet:
    """A built-in set, and the settings that it opens with."""

    scatter: Callable[[float, float], Scattered]
    clusters: int
    components: int
    noise: float
    start: Start = "search"


@lru_cache(12)
def example_pictures(example: ScatteredSet, noise: float, turn: float) -> Pictures:
    scattered = example.scatter(noise, turn)
    name = example.scatter.__name__
    code = f"from engine.data.scattered import {name}\nimages = {name}({keywords(noise=noise, turn=turn)}).images"
    return Pictures(scattered.images, np.arange(len(scattered.images)) + 1, scattered.labels, code=code)


@dataclass(frozen=True)
class MixtureSetup:
    pictures: Pictures
    clusters: int
    components: int
    turn: int
    start: Start
    seed: int

    @property
    def _options(self) -> dict[str, Any]:
        return {"components": self.components, "start": self.start, "passes": _PASSES, "seed": self.seed}

    @property
    def _angles(self) -> range:
        return range(-self.turn, self.turn + 1, _TURN_STEP)

    def fit(self) -> tuple[TransformedMixture, TransformedMixture]:
        """With transformations, and without."""
        fit = partial(TransformedMixture.fit, self.pictures.images, self.clusters, **self._options)
        return fit(angles=self._angles), fit(shifts=False)

    def script(self, loading: str, step: int) -> str:
        angles = f", angles={self._angles}" * bool(self.turn)
        return script(
            loading,
            self.pictures.code,
            f"""
            options = dict({keywords(clusters=self.clusters, **self._options)})
            result = engine.TransformedMixture.fit(images{angles}, **options).after({step})  # means, labels, shifts
            plain = engine.TransformedMixture.fit(images, shifts=False, **options).after({step})
            print(f"Log-likelihood a pixel: {{result.history[-1]:.3f}}, or {{plain.history[-1]:.3f}} without shifts")
            """,
        )


def opening_of(example: ScatteredSet) -> MixtureSetup:
    pictures = example_pictures(example, example.noise, 0)
    return MixtureSetup(pictures, example.clusters, example.components, 0, example.start, 1)


@lru_cache(4)
def fit_example(example: ScatteredSet, setup: MixtureSetup) -> tuple[TransformedMixture, TransformedMixture]:
    """All visitors share these, and each set's opening fit is kept on disk."""
    if setup != opening_of(example):
        return setup.fit()
    fits = cache(setup.fit)

    def kept(which: int) -> TransformedMixture:
        name = f"{example.scatter.__name__}-fit-{which}"
        return TransformedMixture.from_arrays(cached_arrays(name, lambda: fits()[which].arrays()))

    return kept(0), kept(1)


def own_code(item: Item[Clip]) -> str:
    is_video = len(item.files) == 1 and not item.name.lower().endswith(".zip")
    name = "your-video.mp4" if is_video else "your-pictures.zip"
    return f'from engine.formats.clips import read_clip\nframes = read_clip("{name}").frames'


def own_pictures(clip: Clip) -> Pictures:
    count, height, width = clip.frames.shape[:3]
    if count < 2:
        raise InputError(
            "One picture is not enough to learn from. Choose several, a zip of them, or a video."
        )
    chosen = evenly_spaced(count, _OWN_IMAGES)
    images = small_copies((to_float(clip.frames[index]) for index in chosen), _OWN_PIXELS)
    shape = images.shape[1:3]
    notes = [*clip.notes]
    if len(chosen) < count:
        notes.append(f"{len(chosen)} of the {count:,} pictures are used, evenly spaced.")
    if shape != (height, width):
        notes.append(
            f"Reduced to {shape[1]} × {shape[0]}. Exported shifts are in pixels of {width} × {height}."
        )
    code = f"""
        from engine.formats.rasters.small_copies import evenly_spaced, small_copies
        from engine.pixels import to_float
        images = small_copies(map(to_float, frames[evenly_spaced(len(frames), {_OWN_IMAGES})]), {_OWN_PIXELS})
    """
    return Pictures(images, chosen + 1, None, (width / shape[1], height / shape[0]), tuple(notes), code, clip)


def whole_means(pictures: Pictures, model: TransformedMixture) -> Array:
    """Side by side. Those of reduced pictures are taken again from the pictures as given."""
    if pictures.clip is None or pictures.scale == (1, 1):
        return np.concatenate(model.means, 1)
    frames = pictures.clip.frames
    sums = np.zeros((len(model.means), *frames.shape[1:]), np.float32)
    counts = np.zeros_like(sums)
    for index in tracked("Averaging", range(len(model.labels)), len(model.labels)):
        frame, shift = to_float(frames[pictures.numbers[index] - 1]), model.shifts[index] * pictures.scale
        moved = _moved_back(frame, shift, model.angles[index])
        sums[model.labels[index]] += np.nan_to_num(moved)
        counts[model.labels[index]] += ~np.isnan(moved)
    learned = np.array([resize(mean, frames.shape[1:3]) for mean in model.means], np.float32)
    return np.concatenate(np.divide(sums, counts, out=learned, where=counts > 0), 1)


def _moved_back(image: Array, shift: Array, angle: float) -> Array:
    """NaN where the picture shows nothing."""
    if image.ndim == 3:
        return np.dstack([_moved_back(channel, shift, angle) for channel in np.moveaxis(image, 2, 0)])
    height, width = image.shape
    moved = Image.fromarray(image).rotate(
        angle, center=(width / 2 + shift[0], height / 2 + shift[1]), translate=tuple(-shift), fillcolor=np.nan
    )
    return np.asarray(moved)


_SCATTERED = "shifted at random and given noise."
SOURCES: dict[str, Source[ScatteredSet | Pictures]] = {
    "faces": Source(
        "Four faces",
        lambda: ScatteredSet(scattered_faces, 4, 0, 0.15, "groups"),
        f"Synthetic: heads, {_SCATTERED}",
    ),
    "digits": Source(
        "Handwritten digits",
        lambda: ScatteredSet(scattered_digits, 4, 1, 0.15),
        f"Measured: digits of Alpaydin and Kaynak, from scikit-learn; enlarged, {_SCATTERED}",
    ),
    "lights": Source(
        "One face, changing light",
        lambda: ScatteredSet(scattered_lights, 1, 2, 0.1),
        f"A synthetic head under five lights, {_SCATTERED}",
    ),
}
