"""What the contour pages share: pictures, measurements and exports."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Array
from engine.data import pictures
from engine.deformable.contours import mask_of, perimeter, signed_area
from engine.formats.contour_files import encode_contours_csv, encode_geojson, encode_svg
from engine.formats.images import encode_png, resize
from engine.formats.movies import encode_gif, encode_mp4
from engine.metrics import dice
from engine.pixels import to_bytes
from engine.progress import tracked
from engine.records.clip import Clip
from engine.render.overlay import draw_lines
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Colour, Lines, Table
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import strokes
from morphoscope.workspace.sources import Source

_MOVIE_SIDE, _MOVIE_FRAMES, _MOVIE_RATE = 640, 120, 24
_MOVIE_INK = (255, 210, 63)


@dataclass(frozen=True, eq=False)
class Subject:
    """A picture or a video to outline."""

    name: str
    clip: Clip
    truth: Array | None = None
    code: str = ""  # Python that leaves it in `clip`

    @cached_property
    def frames(self) -> list[Array]:
        """Lasting objects, so that the stage knows at once when a frame has not changed."""
        return list(self.clip.frames)

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.clip.frames.shape[1:3]
        return height, width


def built_in(name: str, label: str, truth: Callable[[], Array] | None = None) -> Source[Subject]:
    code = f"from engine.data.pictures import {name}\nclip = {name}()"
    load = Once(lambda: Subject(name, getattr(pictures, name)(), truth() if truth else None, code))
    return Source(label, load, pictures.CREDITS[name], code=code)


@dataclass(frozen=True, eq=False)
class Outlines:
    contours: Sequence[Array]
    closed: Sequence[bool] | bool = True

    @property
    def flags(self) -> list[bool]:
        return np.broadcast_to(self.closed, len(self.contours)).tolist()

    @property
    def paths(self) -> list[Array]:
        pairs = zip(self.contours, self.flags, strict=True)
        return [np.concatenate([points, points[:1]]) if closed else points for points, closed in pairs]

    @property
    def loops(self) -> list[Array]:
        return [points for points, closed in zip(self.contours, self.flags, strict=True) if closed]

    def lines(
        self, colour: Colour = "bright", width: float = 2.5, fill: float = 0, dashed: bool = False
    ) -> Lines:
        return Lines(strokes(self.paths), colour, width, fill, dashed)

    def area(self, subject: Subject) -> float:
        """In the units that `units` names. Holes wind the other way, and so subtract."""
        return abs(sum(map(signed_area, self.loops))) * float(np.prod(subject.clip.spacing or 1))

    def length(self, subject: Subject) -> float:
        return sum(perimeter(path, False, subject.clip.spacing or (1, 1)) for path in self.paths)

    def mask(self, subject: Subject) -> Array:
        return mask_of(self.loops, subject.shape)


def units(subject: Subject) -> str:
    return "mm" if subject.clip.spacing else "px"


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 1000 else f"{value:.4g}"


def measure_names(subject: Subject, reference: Array | None) -> list[str]:
    return [f"Area, {units(subject)}²", f"Perimeter, {units(subject)}", *["Dice"] * (reference is not None)]


def measures(outlines: Outlines, subject: Subject, reference: Array | None) -> list[str]:
    overlap = [] if reference is None else [f"{dice(outlines.mask(subject), reference):.3f}"]
    return [figure(outlines.area(subject)), figure(outlines.length(subject)), *overlap]


def measures_table(outlines: Outlines, subject: Subject, reference: Array | None) -> Table:
    return Table(
        key="measures",
        header=measure_names(subject, reference),
        rows=[measures(outlines, subject, reference)],
    )


def offer_outlines(
    stage: Stage, name: str, outlines: Outlines, subject: Subject, frames: Sequence[int] | None = None
) -> None:
    contours, closed = outlines.contours, outlines.closed
    stage.export(
        "Contours (CSV)", f"{name}.csv", lambda: encode_contours_csv(contours, closed, frames=frames)
    )
    stage.export(
        "Contours (SVG)", f"{name}.svg", lambda: encode_svg(contours, subject.shape, closed, frames=frames)
    )
    stage.export(
        "Contours (GeoJSON)", f"{name}.geojson", lambda: encode_geojson(contours, closed, frames=frames)
    )


def offer_mask(stage: Stage, name: str, outlines: Outlines, subject: Subject) -> None:
    stage.export(
        "Mask (PNG)", f"{name}-mask.png", lambda: encode_png(outlines.mask(subject).astype(np.float32))
    )


def offer_movie(
    stage: Stage,
    name: str,
    moment: Callable[[int], tuple[Array, Outlines]],
    last: int,
    rate: float | None = None,
) -> None:
    """`moment` gives the picture and outlines at a step. A video has a `rate`, and keeps all its frames."""

    def film(encode: Callable[..., bytes]) -> bytes:
        steps: Array = (
            np.arange(last + 1) if rate else np.linspace(0, last, min(last + 1, _MOVIE_FRAMES)).round()
        )
        if not rate:
            steps = np.pad(steps, (0, _MOVIE_RATE // 2), "edge")  # rest on the result before looping
        frames = (_movie_frame(*moment(int(step))) for step in steps)
        return encode(tracked("Making the movie", frames, len(steps)), rate or _MOVIE_RATE)

    stage.export("The evolution (GIF)", f"{name}.gif", lambda: film(encode_gif), holds_work=False)
    stage.export("The evolution (MP4)", f"{name}.mp4", lambda: film(encode_mp4), holds_work=False)


def offer_evolution(
    stage: Stage, name: str, subject: Subject, shown: Outlines, at: Callable[[int], Outlines], last: int
) -> None:
    """All the exports of outlines that evolve on one picture."""
    offer_outlines(stage, name, shown, subject)
    offer_mask(stage, name, shown, subject)
    offer_movie(stage, name, lambda step: (subject.frames[0], at(step)), last)


def _movie_frame(image: Array, outlines: Outlines) -> Array:
    shape = np.maximum(np.rint(np.multiply(image.shape[:2], _MOVIE_SIDE / max(image.shape[:2]))), 1).astype(
        int
    )
    zoom = (shape / image.shape[:2])[::-1]
    paths = [(path + 0.5) * zoom - 0.5 for path in outlines.paths]
    return draw_lines(resize(to_bytes(image), tuple(shape)), paths, _MOVIE_INK, 2)
