"""One snake tracked through a video, corrected by hand at any frame."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.deformable.potential import ImageEnergy, Potential
from engine.deformable.snake_model import Material
from engine.deformable.snakes import evolve
from engine.deformable.tracking import Track, track
from engine.formats.rasters.mask_stacks import encode_mask_stack
from engine.records.clip import MAX_FRAMES
from morphoscope.scenes.segmenting import (
    Subject,
    measure_names,
    measures,
    offer_mask,
    offer_movie,
    offer_outlines,
    units,
)
from morphoscope.scenes.snakes.examples import OPENINGS, Opening
from morphoscope.scenes.snakes.hand import TOOLS, Hand, SnakesAtHand
from morphoscope.scenes.snakes.physics import choose_physics
from morphoscope.scenes.snakes.scripts import Setup
from morphoscope.scenes.snakes.snake import Snake, closed_curve, is_snake, outlines_of
from morphoscope.stage.drawing import Drawing
from morphoscope.stage.panels import Chart, Colour, Dots, Picture, Table
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.stage.strokes import Stroke
from morphoscope.widgets.charts import curve_chart

PREFIX = "track."
_FRAME = f"{PREFIX}frame"
_MOST_CORRECTIONS = 60


class Video:
    def __init__(self, settings: Settings, hand: Hand) -> None:
        self._settings, self._hand = settings, hand
        self._drawing = Drawing(settings, f"{PREFIX}curves", _MOST_CORRECTIONS, at=(_FRAME,))
        self._track = lru_cache(2)(_track)
        self._potential = lru_cache(2)(
            lambda subject, frame, energy: Potential(subject.frames[frame], energy)
        )

    def start_from(self, mask: Array) -> None:
        frame = self._settings.integer(_FRAME, 0, 0, MAX_FRAMES)
        self._drawing.replace([Snake(closed_curve(mask, mask.shape[:2]), frame=frame).stroke])

    def draw(self, stage: Stage, subject: Subject, reference: Array | None) -> None:
        opening, last = OPENINGS.get(subject.name, Opening()), len(subject.frames) - 1
        tool = stage.choice(
            f"{PREFIX}tool", "", {name: TOOLS[name] for name in ("pull", "volcano")}, buttons=True
        )
        stage.buttons("", {"Clear": partial(self._drawing.replace, [])})
        material, energy = choose_physics(stage, PREFIX, opening.material, opening.energy, None)
        default = [Snake(closed_curve(loop, subject.shape)).stroke for loop in opening.outlines]
        keys = self._drawing.strokes(default, lambda stroke: is_snake(stroke) and stroke.tags[0] <= last)
        tracked, areas = self._track(subject, keys, energy, material) if keys else (None, np.empty(0))
        rate = min(subject.clip.frame_rate or 12, 30)
        frame = stage.player(_FRAME, "Video", 0, last, rate, text=lambda at: f"Frame {at + 1} of {last + 1}")

        def correct(snakes: list[Snake]) -> None:
            corrected = Snake(snakes[-1].curve, snakes[-1].placed, frame).stroke
            self._drawing.replace([*(key for key in keys if key.tags[0] != frame), corrected])

        snakes = [Snake(tracked.curves[frame], placed=True)] if tracked else []
        potential = partial(self._potential, subject, frame, energy)
        curves, marks, handler = self._hand.draw(
            stage, SnakesAtHand(snakes, subject.shape, potential, material, correct, corrects=True), tool
        )
        caption = _status(tracked, keys, frame)
        stage.show(
            Picture(
                key="frame",
                title="The tracked snake",
                image=subject.frames[frame],
                marks=marks,
                caption=caption,
                on_gesture=handler,
            )
        )
        stage.hint = (
            "press play. Pause on any frame and pull the snake into place: the frames after it follow."
        )
        stage.lead(_FRAME)
        if tracked:
            stage.script = Setup(subject, keys, material, energy).tracking
            stage.show(self._area_chart(subject, areas, keys, frame), aside=True)
            energies: dict[str, tuple[Colour, Array]] = {
                "internal": ("method", _by_frame(tracked.energies[:, 0])),
                "image": ("third", _by_frame(tracked.energies[:, 1])),
            }
            stage.show(curve_chart(energies, "frame", at=frame + 1, key="energy", title="Energy"), aside=True)
            row = measures(outlines_of(curves), subject, reference)
            stage.show(
                Table(key="measures", header=measure_names(subject, reference), rows=[row]),
                share=0,
                aside=True,
            )
            _offer_exports(stage, subject, tracked, frame, rate)

    def _area_chart(self, subject: Subject, areas: Array, keys: Sequence[Stroke], frame: int) -> Chart:
        def scrub(gesture: Gesture) -> None:
            self._settings[_FRAME] = min(max(round(gesture.x) - 1, 0), len(areas) - 1)

        curve, title = _by_frame(areas), f"Area, {units(subject)}², dotted where outlined"
        given = Dots(curve[[key.tags[0] for key in keys]], "baseline", 7)
        return curve_chart(
            {"area": ("method", curve)},
            "frame",
            at=frame + 1,
            more=[given],
            key="area",
            title=title,
            on_gesture=scrub,
        )


def _by_frame(values: Array) -> Array:
    return np.column_stack([np.arange(len(values)) + 1, values])


def _track(
    subject: Subject, keys: Sequence[Stroke], energy: ImageEnergy, material: Material
) -> tuple[Track, Array]:
    """The track and its areas. A rough outline first finds its object; a correction stays as it is."""
    keyframes = {
        snake.frame: snake.curve
        if snake.placed
        else evolve(Potential(subject.frames[snake.frame], energy), snake.curve, material).curve
        for snake in map(Snake.of, keys)
    }
    tracked = track(subject.frames, keyframes, energy, material)
    return tracked, np.array([outlines_of([curve]).area(subject) for curve in tracked.curves])


def _status(tracked: Track | None, keys: Sequence[Stroke], frame: int) -> str:
    if tracked is None:
        return "Draw a rough loop round the object, on any frame."
    return (
        "Outlined on this frame"
        if any(key.tags[0] == frame for key in keys)
        else "Carried from its neighbour"
    )


def _offer_exports(stage: Stage, subject: Subject, tracked: Track, frame: int, rate: float) -> None:
    curves = tracked.curves
    offer_outlines(stage, "track", outlines_of(curves), subject, range(len(curves)))
    offer_mask(stage, "frame", outlines_of([curves[frame]]), subject)
    masks = partial(map, lambda curve: outlines_of([curve]).mask(subject), curves)
    stage.export("Every frame's mask (TIFF)", "track-masks.tif", lambda: encode_mask_stack(masks()))
    offer_movie(
        stage, "track", lambda at: (subject.frames[at], outlines_of([curves[at]])), len(curves) - 1, rate
    )
