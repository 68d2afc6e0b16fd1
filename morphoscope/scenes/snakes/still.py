"""Snakes on one picture: their evolution, the potential that they feel, and how sure they are."""

from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.deformable.contours import contours_of, signed_area
from engine.deformable.potential import ImageEnergy, Potential
from engine.deformable.snake_model import Curve, Material
from engine.deformable.snakes import Evolution, StopReason, evolve
from engine.formats.images import reduced_shape, resize
from morphoscope.scenes.segmenting import (
    Outlines,
    Subject,
    measure_names,
    measures,
    offer_mask,
    offer_movie,
    offer_outlines,
)
from morphoscope.scenes.snakes.examples import OPENINGS, Opening
from morphoscope.scenes.snakes.hand import HINTS, TOOLS, Hand, SnakesAtHand
from morphoscope.scenes.snakes.physics import choose_physics
from morphoscope.scenes.snakes.scripts import Setup
from morphoscope.scenes.snakes.snake import (
    MOST_SNAKES,
    Snake,
    closed_curve,
    is_snake,
    outlines_of,
    summed_energies,
)
from morphoscope.scenes.snakes.uncertainty import Uncertainty
from morphoscope.stage.drawing import Drawing
from morphoscope.stage.panels import Chart, Colour, Dots, Lines, Mark, Picture, Table
from morphoscope.stage.playback import Playback
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.stage.strokes import Stroke
from morphoscope.widgets.charts import curve_chart, strokes

PREFIX = "snake."
_STEP = f"{PREFIX}step"
_ARROWS = 26  # along the longer side
_SHOWN_PIXELS = 480 * 480


class Still:
    def __init__(self, settings: Settings, hand: Hand) -> None:
        self._settings, self._hand = settings, hand
        self._drawing = Drawing(settings, f"{PREFIX}curves", MOST_SNAKES, resets=(_STEP,))
        self._potential = lru_cache(2)(_potential)
        self._runs = lru_cache(2)(_runs)
        self._field = lru_cache(8)(_field)
        self._uncertainty = Uncertainty()

    def start_from(self, mask: Array) -> None:
        """A snake round each of the mask's largest objects."""
        outlines = sorted(
            (loop for loop in contours_of(mask) if signed_area(loop) > 4), key=signed_area, reverse=True
        )
        self._drawing.replace(
            [Snake(closed_curve(loop, mask.shape[:2])).stroke for loop in outlines[:MOST_SNAKES]]
        )
        self._to_end()

    def _to_end(self) -> None:
        self._settings.forget(_STEP)

    def _commit(self, playback: Playback | None, snakes: list[Snake]) -> None:
        self._drawing.replace([snake.stroke for snake in snakes])
        self._to_end()
        if playback:
            self._settings[_STEP] = 0
            playback.start()

    def draw(self, stage: Stage, subject: Subject, reference: Array | None, *, sampling: bool) -> None:
        opening = OPENINGS.get(subject.name, Opening())
        tool = stage.choice("tool", "", TOOLS, buttons=True)
        stage.buttons("", {"Clear": partial(self._commit, None, [])})
        if sampling:
            self._uncertainty.choose(stage)
        material, energy = choose_physics(stage, PREFIX, opening.material, opening.energy, self._to_end)
        coarse = stage.toggle(
            f"{PREFIX}coarse", "Coarse to fine", opening.coarse_to_fine, on_change=self._to_end
        )
        default = [Snake(closed_curve(loop, subject.shape)).stroke for loop in opening.outlines]
        starts = self._drawing.strokes(default, is_snake)
        potential = self._potential(subject, energy)
        runs = self._runs(potential, starts, material, coarse)
        last = max((len(run.history) - 1 for run in runs), default=0)
        at = (
            last
            if sampling
            else stage.player(
                _STEP, "Evolution", last, last, max(12, last / 3), text=f"Step {{}} of {last}".format
            )
        )

        snakes = [
            Snake(_curve(run, at), Snake.of(start).placed or at >= len(run.history) - 1)
            for start, run in zip(starts, runs, strict=True)
            if at < len(run.history) - 1 or run.stop_reason != StopReason.COLLAPSED
        ]
        commit = partial(self._commit, None if sampling else stage.playback)
        curves, marks, handler = self._hand.draw(
            stage, SnakesAtHand(snakes, subject.shape, lambda: potential, material, commit), tool
        )
        main = partial(Picture, image=subject.frames[0], on_gesture=handler)
        stage.hint = HINTS[tool]
        setup = Setup(subject, starts, material, energy, coarse)
        if sampling:
            self._uncertainty.show(stage, main, marks, setup, potential, runs)
            return

        stage.script = partial(setup.evolution, at)
        stage.lead(_STEP, f"{PREFIX}tension")
        begun = outlines_of([run.curve_at(0) for run in runs]).lines("pale", 1.2, dashed=True)
        caption = "Under your hand" if stage.animating and stage.playback.since is None else _status(runs, at)
        stage.show(
            main(
                key="image",
                title="The snakes, and where they began (dashed)",
                marks=[begun, *marks],
                caption=caption,
            )
        )
        level = int(max((run.levels[min(at, len(run.levels) - 1)] for run in runs), default=0))
        stage.show(self._field_picture(potential, level, outlines_of(curves)), share=1.9, aside=True)
        if runs:
            stage.show(_energy_chart(runs, at, last), aside=True)
        if not stage.presenting:
            stage.show(_measures(subject, curves, reference), share=0, aside=True)
        offer_outlines(stage, "snakes", outlines_of(curves), subject)
        offer_mask(stage, "snakes", outlines_of(curves), subject)
        offer_movie(
            stage,
            "snakes",
            lambda step: (subject.frames[0], outlines_of([_curve(run, step) for run in runs])),
            last,
        )

    def _field_picture(self, potential: Potential, level: int, outlines: Outlines) -> Picture:
        image, zoom, arrows = self._field(potential, level)
        snakes = Lines((outlines.lines().points + 0.5) * zoom - 0.5, "bright", 1.5)
        title = f"Potential, blur {potential.levels[level].blur:.0f} px"
        return Picture(key="potential", title=title, image=image, marks=[*arrows, snakes])


def _potential(subject: Subject, energy: ImageEnergy) -> Potential:
    return Potential(subject.frames[0], energy)


def _runs(
    potential: Potential, starts: Sequence[Stroke], material: Material, coarse: bool
) -> list[Evolution]:
    snakes = map(Snake.of, starts)
    return [
        evolve(potential, snake.curve, material, coarse_to_fine=coarse and not snake.placed)
        for snake in snakes
    ]


def _curve(run: Evolution, step: int) -> Curve:
    return run.curve_at(min(step, len(run.history) - 1))


def _status(runs: Sequence[Evolution], at: int) -> str:
    if not runs:
        return "No snake yet: draw a rough loop round an object."
    if any(at < len(run.history) - 1 for run in runs):
        return "On its way"
    unsettled = (run.stop_reason for run in runs if run.stop_reason != StopReason.SETTLED)
    return next(unsettled, "The snakes came to rest." if len(runs) > 1 else StopReason.SETTLED)


def _field(potential: Potential, level: int) -> tuple[Array, Array, list[Mark]]:
    """The potential at a size for the side panel, that size over the image's, and the forces as pins."""
    height, width = potential.shape
    image = resize(potential.picture(level), reduced_shape(potential.shape, _SHOWN_PIXELS))
    zoom, gap = np.divide(image.shape[1::-1], (width, height)), max(height, width) / _ARROWS
    tails = np.stack(
        np.meshgrid(np.arange(gap / 2, width, gap), np.arange(gap / 2, height, gap)), -1
    ).reshape(-1, 2)
    forces = potential.forces(tails, level)
    strength = np.hypot(*forces.T)
    felt = strength > 0.08
    tips = tails[felt] + 0.8 * gap * forces[felt] / np.maximum(strength[felt], 0.25)[:, None]
    shafts = (np.stack([tails[felt], tips], 1) + 0.5) * zoom - 0.5
    return image, zoom, [Lines(strokes(list(shafts)), "warm", 1), Dots(shafts[:, 1], "warm", 3)]


def _energy_chart(runs: Sequence[Evolution], at: int, last: int) -> Chart:
    energies = summed_energies(runs)
    steps = np.arange(last + 1)
    curves: dict[str, tuple[Colour, Array]] = {
        "internal": ("method", np.column_stack([steps, energies[:, 0]])),
        "image": ("third", np.column_stack([steps, energies[:, 1]])),
    }
    return curve_chart(curves, "step", at=at, key="energy", title="Energy")


def _measures(subject: Subject, curves: Sequence[Curve], reference: Array | None) -> Table:
    rows = [
        [str(number), *measures(outlines_of([curve]), subject, None)]
        for number, curve in enumerate(curves, 1)
    ]
    caption = (
        ""
        if reference is None
        else f"Dice to the reference: {measures(outlines_of(curves), subject, reference)[-1]}"
    )
    return Table(key="measures", header=["Snake", *measure_names(subject, None)], rows=rows, caption=caption)
