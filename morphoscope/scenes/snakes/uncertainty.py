"""Contours drawn at random from the snake's prior, and from its posterior given the image."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from engine.deformable.potential import Potential
from engine.deformable.sampling import TEMPERATURE, sample_posterior, sample_prior, uncertainty_band
from engine.deformable.snake_model import Material
from engine.deformable.snakes import Evolution, StopReason
from engine.image.framing import window_round
from morphoscope.scenes.segmenting import Outlines, Subject, units
from morphoscope.scenes.snakes.scripts import Setup
from morphoscope.stage.panels import Lines, Mark, Picture
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import strokes

_SAMPLES, _SHOWN = 40, 5


class Uncertainty:
    def __init__(self) -> None:
        self._sampled = lru_cache(2)(_sampled)

    def choose(self, stage: Stage) -> None:
        self._heat = stage.slider(
            "heat", "Temperature", 0.5, -1, 1.5, text=lambda heat: f"{TEMPERATURE * 10**heat:.2g}"
        )
        self._seed = stage.count("seed", "Random seed", 1, 1, 50)

    def show(
        self,
        stage: Stage,
        picture: Callable[..., Picture],
        snakes: Sequence[Mark],
        setup: Setup,
        potential: Potential,
        runs: Sequence[Evolution],
    ) -> None:
        subject, temperature = setup.subject, TEMPERATURE * 10**self._heat
        # A band is only a few pixels wide, so the view closes in.
        window = window_round(np.concatenate([run.points for run in runs]), subject.shape) if runs else None
        runs = (
            () if stage.animating else tuple(run for run in runs if run.stop_reason != StopReason.COLLAPSED)
        )
        panels = []
        for key, title in (
            ("prior", "Prior: tension and rigidity alone"),
            ("image", "Posterior: with the image"),
        ):
            given = potential if key == "image" else None
            marks, caption = self._sampled(subject, given, runs, setup.material, temperature, self._seed)
            panels.append(
                picture(
                    key=key,
                    title=title,
                    marks=[*marks, *(() if runs else snakes)],
                    caption=caption,
                    window=window,
                )
            )
        stage.show(*panels)
        stage.script = partial(setup.samples, _SAMPLES, self._seed, temperature)
        stage.lead("heat", "seed")
        stage.hint = "raise the temperature. The band widens first where the edge is weak."


def _sampled(
    subject: Subject,
    potential: Potential | None,
    runs: Sequence[Evolution],
    material: Material,
    temperature: float,
    seed: int,
) -> tuple[list[Mark], str]:
    bands, drawn, widths = [], [], []
    for curve in (run.curve for run in runs):
        settings = (curve, material, _SAMPLES, seed, temperature)
        samples = sample_posterior(potential, *settings) if potential else sample_prior(*settings)
        inner, outer = uncertainty_band(curve, samples)
        sides = Outlines([inner, outer], curve.closed).paths
        bands.append(Lines(np.concatenate([sides[0], sides[1][::-1]]), "cool", 0, fill=0.45))
        drawn += Outlines(list(samples[:: _SAMPLES // _SHOWN]), curve.closed).paths
        widths.append(np.hypot(*((outer - inner) * (subject.clip.spacing or 1)).T))
    width = f"{np.concatenate(widths).mean():.2g}" if widths else ""
    caption = (
        f"The 95% band is {width} {units(subject)} wide on average"
        if widths
        else "Draw a snake, or let go of it"
    )
    return [*bands, Lines(strokes(drawn), "bright", 1)], caption
