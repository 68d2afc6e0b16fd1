"""The pictures that the tab of hidden shifts learns from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from engine.alignment.transformed.starts import Start
from engine.arrays import Array
from engine.data.scattered import Scattered, scattered_digits, scattered_faces, scattered_lights
from engine.errors import InputError
from engine.formats.clips import read_clip
from engine.formats.files import NamedFile
from engine.formats.images import reduced_shape, resize
from engine.pixels import to_float
from ui.mosaic import Mosaic
from ui.sources import Source

_OWN_PIXELS, _OWN_IMAGES = 80 * 60, 400
_ROWS, _COLUMNS = 3, 8
SHEET = _ROWS * _COLUMNS


@dataclass(frozen=True, eq=False)
class Pictures:
    images: Array
    numbers: Array  # of each image among those given, from 1
    truth: Array | None = None  # labels
    scale: tuple[float, float] = (1.0, 1.0)  # pixels of the files in one of ours, along x and y
    notes: tuple[str, ...] = ()

    @cached_property
    def sheets(self) -> list[Mosaic]:
        starts = range(0, len(self.images), SHEET)
        return [Mosaic.of([*self.images[start : start + SHEET]], _COLUMNS) for start in starts]


@dataclass(frozen=True)
class Example:
    """A built-in set, and the settings that it opens with."""

    scatter: Callable[[float, float], Scattered]
    clusters: int
    components: int
    noise: float
    start: Start = "search"


@lru_cache(4)
def example_pictures(example: Example, noise: float, turn: float) -> Pictures:
    scattered = example.scatter(noise, turn)
    return Pictures(scattered.images, np.arange(len(scattered.images)) + 1, scattered.labels)


def own_pictures(files: list[NamedFile]) -> Pictures:
    clip = read_clip(files)
    count, height, width = clip.frames.shape[:3]
    if count < 2:
        raise InputError(
            "One picture is not enough to learn from. Choose several, a zip of them, or a video."
        )
    chosen = np.linspace(0, count - 1, min(count, _OWN_IMAGES)).round().astype(int)
    shape = reduced_shape((height, width), _OWN_PIXELS)
    notes = [*clip.notes]
    if len(chosen) < count:
        notes.append(f"{len(chosen)} of the {count:,} pictures are used, evenly spaced.")
    if shape != (height, width):
        notes.append(
            f"Reduced to {shape[1]} × {shape[0]}. Exported shifts are in pixels of {width} × {height}."
        )
    images = np.stack([resize(to_float(clip.frames[index]), shape) for index in chosen])
    return Pictures(images, chosen + 1, None, (width / shape[1], height / shape[0]), tuple(notes))


_SCATTERED = "shifted at random and given noise."
SOURCES: dict[str, Source[Example | Pictures]] = {
    "faces": Source(
        "Four faces", lambda: Example(scattered_faces, 4, 0, 0.15, "groups"), f"Synthetic heads, {_SCATTERED}"
    ),
    "digits": Source(
        "Handwritten digits",
        lambda: Example(scattered_digits, 4, 1, 0.15),
        f"Measured: digits of Alpaydin and Kaynak, from scikit-learn; enlarged, {_SCATTERED}",
    ),
    "lights": Source(
        "One face, changing light",
        lambda: Example(scattered_lights, 1, 2, 0.1),
        f"A synthetic head under five lights, {_SCATTERED}",
    ),
}
