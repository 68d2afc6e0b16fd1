"""Lagrangian and Eulerian contours, side by side from one start."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache, partial
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.deformable.contours import signed_area
from engine.deformable.level_sets.level_set import Model, level_set
from engine.deformable.potential import Potential
from engine.deformable.snake_model import Material
from engine.deformable.snakes import evolve
from engine.deformable.t_snakes.t_snake import t_snake
from engine.image.framing import window_round
from engine.wording import counted
from morphoscope.scenes.segmenting import (
    Outlines,
    Subject,
    measure_names,
    measures,
    offer_mask,
    offer_movie,
    offer_outlines,
)
from morphoscope.scenes.snakes.snake import MOST_SNAKES, closed_curve, summed_energies
from morphoscope.scenes.topology.scripts import comparison_script
from morphoscope.scenes.topology.starts import GROW, SHRINK, Opening, Start, Starts
from morphoscope.stage.panels import Chart, Colour, Picture, Table
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart, rectangle

_MODES = {GROW: "Grow", SHRINK: "Shrink-wrap"}
_OPENINGS = {
    "coins": Opening(SHRINK, loops=[rectangle(128, 92, 306, 228)[:-1]]),
    "brain_slice": Opening(GROW, [(140, 150)]),
    "cell": Opening(GROW, [(428, 372)]),
    "u_shape": Opening(GROW, [(120, 140), (264, 140)]),
}
_METHODS: dict[str, tuple[str, Colour]] = {
    "snake": ("Snake", "baseline"),
    "t-snake": ("T-snake", "fourth"),
    "geodesic": ("Geodesic level set", "method"),
    "chan-vese": ("Chan–Vese level set", "third"),
}
_SNAKE_BALLOON = 0.15
_MOMENTS = 100


@dataclass(frozen=True, eq=False)
class _Run:
    contours_at: Callable[[int], Sequence[Array]]
    last: int
    energies: Array | None
    stop_reason: StrEnum

    def at(self, moment: int) -> Outlines:
        """The methods' steps are not alike, so each is shown at the same share of its own run."""
        return Outlines(self.contours_at(round(moment / _MOMENTS * self.last)))


class Comparing:
    def __init__(self, starts: Starts) -> None:
        self.starts = starts
        self._snakes, self._t_snake, self._level_set = (
            lru_cache(1)(_snakes),
            lru_cache(1)(_t_snake),
            lru_cache(2)(_level_set),
        )

    def draw(self, stage: Stage, subject: Subject, reference: Array | None) -> None:
        starts, prefix = self.starts, self.starts.prefix
        start = starts.choose(stage, subject, _MODES, _OPENINGS.get(subject.name, Opening()))
        smoothness = stage.slider(
            f"{prefix}smoothness", "Level sets: smoothness", 1.5, 0, 5, 0.1, on_change=starts.to_end
        )
        edges = stage.slider(
            f"{prefix}edges", "Geodesic: edge threshold", 0.2, 0.03, 0.8, on_change=starts.to_end
        )
        merge = stage.toggle(f"{prefix}merge", "Merge where contours meet", True, on_change=starts.to_end)
        chosen = stage.choice(
            f"{prefix}export",
            "Export the result of",
            {key: name for key, (name, _) in _METHODS.items()},
            "chan-vese",
        )
        stage.hint = (
            "press play. A plain snake stays one loop; the other three split and merge, by different means."
        )
        handler, image = starts.handler(stage, start), subject.frames[0]
        if not start.mask.any():
            caption = "Click inside something, or draw a loop."
            stage.show(
                Picture(
                    key="snake",
                    title="The start",
                    image=image,
                    marks=starts.marks(start),
                    caption=caption,
                    on_gesture=handler,
                )
            )
            return
        runs = {
            "snake": self._snakes(start),
            "t-snake": self._t_snake(start, merge),
            "geodesic": self._level_set(
                start,
                model=Model.GEODESIC,
                smoothness=smoothness,
                merge=merge,
                edge_threshold=edges,
            ),
            "chan-vese": self._level_set(start, model=Model.CHAN_VESE, smoothness=smoothness, merge=merge),
        }
        moment = stage.player(
            starts.step_key, "Evolution", _MOMENTS, _MOMENTS, 25, text="{}% of each run".format
        )
        stage.lead(starts.step_key, f"{prefix}smoothness")
        stage.script = partial(
            comparison_script, start, moment / _MOMENTS, _balloon(start), smoothness, edges, merge
        )
        outlines = {key: run.at(moment) for key, run in runs.items()}
        # Nothing leaves a loop that shrinks, so a lecture hall can have it larger.
        closes_in = stage.presenting and start.mode == SHRINK
        window = window_round(np.concatenate(start.outlines), subject.shape, 0.55) if closes_in else None
        pictures = [
            Picture(
                key=key,
                title=f"{name if stage.presenting else _short_name(key)}: "
                + counted(len(outlines[key].contours), "loop"),
                image=image,
                marks=[outlines[key].lines(width=2), *starts.marks(start)],
                on_gesture=handler,
                window=window,
            )
            for key, (name, _) in _METHODS.items()
        ]
        if stage.presenting:
            stage.show(*pictures)
        else:
            stage.show(*pictures[:2])
            stage.show(*pictures[2:])
            stage.show(_energy_chart(runs, moment), aside=True)
            stage.show(_measures(runs, outlines, subject, reference), share=0, aside=True)
        offer_outlines(stage, chosen, outlines[chosen], subject)
        offer_mask(stage, chosen, outlines[chosen], subject)
        offer_movie(stage, chosen, lambda at: (image, runs[chosen].at(at)), _MOMENTS)


def _short_name(method: str) -> str:
    return _METHODS[method][0].split()[0]


def _energy_chart(runs: dict[str, _Run], moment: int) -> Chart:
    curves = {
        _short_name(key): (_METHODS[key][1], _falling(run.energies))
        for key, run in runs.items()
        if run.energies is not None
    }
    return curve_chart(curves, "percent", at=moment, key="energy", title="Energy")


def _measures(
    runs: dict[str, _Run], outlines: dict[str, Outlines], subject: Subject, reference: Array | None
) -> Table:
    rows = [[_short_name(key), *measures(outlines[key], subject, reference)] for key in runs]
    troubles = [
        f"{_short_name(key)}: {run.stop_reason}"
        for key, run in runs.items()
        if run.stop_reason.name not in ("SETTLED", "AT_REST")
    ]
    header, caption = (
        ["Method", *measure_names(subject, reference)],
        " ".join(troubles) or "All four come to rest.",
    )
    return Table(key="measures", header=header, rows=rows, caption=caption)


def _balloon(start: Start) -> float:
    return -_SNAKE_BALLOON if start.mode == SHRINK else _SNAKE_BALLOON


def _falling(energies: Array) -> Array:
    """Each method's energy over its own range, against the share of its run."""
    return np.column_stack(
        [np.linspace(0, _MOMENTS, len(energies)), (energies - energies.min()) / (np.ptp(energies) or 1)]
    )


def _level_set(start: Start, **settings: Any) -> _Run:
    result = level_set(start.subject.frames[0], start.mask, **settings)
    return _Run(result.contours_at, result.steps - 1, result.energies, result.stop_reason)


def _t_snake(start: Start, merge: bool) -> _Run:
    result = t_snake(start.subject.frames[0], start.mask, shrink=start.mode == SHRINK, merge=merge)
    return _Run(result.contours_at, result.steps, None, result.stop_reason)


def _snakes(start: Start) -> _Run:
    potential = Potential(start.subject.frames[0])
    material = Material(balloon=_balloon(start))
    largest = sorted(start.outlines, key=lambda loop: -abs(signed_area(loop)))[:MOST_SNAKES]
    runs = [evolve(potential, closed_curve(loop, start.subject.shape), material) for loop in largest]
    last = max(len(run.history) for run in runs) - 1
    return _Run(
        lambda step: [run.history[min(step, len(run.history) - 1)] for run in runs],
        last,
        summed_energies(runs).sum(1),
        runs[0].stop_reason,
    )
