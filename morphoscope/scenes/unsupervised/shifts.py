"""The tab of hidden shifts: Frey and Jojic's EM, pass by pass, beside the same EM without transformations."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from typing import cast

import numpy as np

from engine.alignment.transformed.mixture import TransformedMixture
from engine.alignment.transformed.starts import Start
from engine.arrays import Array
from engine.formats.images import encode_png
from engine.formats.tabular.tables import encode_csv
from engine.metrics import adjusted_rand_index
from engine.records.clip import Clip
from engine.units import Unit
from morphoscope.kinds.pictures import CLIP
from morphoscope.kinds.unlabelled import is_project
from morphoscope.scenes.unsupervised.shifts_data import (
    SHEET,
    SOURCES,
    MixtureSetup,
    Pictures,
    ScatteredSet,
    example_pictures,
    fit_example,
    opening_of,
    own_code,
    own_pictures,
    whole_means,
)
from morphoscope.stage.in_common import in_common
from morphoscope.stage.panels import Chart, Colour, Dots, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart
from morphoscope.widgets.mode_controls import deviations_slider
from morphoscope.widgets.mosaic import Mosaic
from morphoscope.widgets.refined import Refined
from morphoscope.widgets.window import WindowControl
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.sources import SourceMenu

_MOST_CLUSTERS, _MOST_COMPONENTS, _SEEDS = 8, 3, 9
_TURNS = {"0": "None", "20": "Up to 20°", "40": "Up to 40°"}
_STARTS: dict[str, str] = {
    "search": "The best of a search",
    "groups": "Plain means of searched groups",
    "mean": "The plain mean of all",
}
# By whether there are several clusters, and components: the method's name and its baseline's.
_NAMES = {
    (False, False): ("Resilient average", "Plain mean"),
    (False, True): ("Transformed component analysis", "Plain mean and PCA"),
    (True, False): ("Transformed mixture of Gaussians", "Plain mixture of Gaussians"),
    (True, True): ("Mixture of transformed components", "Plain mixture of components"),
}

_Fits = tuple[TransformedMixture, TransformedMixture]  # with transformations, and without


class ShiftsTab:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings.under("em.")
        own: Own[ScatteredSet | Pictures] = Own(
            CLIP, from_value(own_pictures), own_code, self._show_tab, fits=lambda files: not is_project(files)
        )
        self._menu = SourceMenu(settings, SOURCES, "Your own pictures", own, key="em.data", owns=("em.*",))
        self._fits = Refined(partial(_fits, in_common(MixtureSetup.fit, 2)), _unfitted)
        self._after = lru_cache(2)(TransformedMixture.after)
        self._window = WindowControl()
        self._posterior = lru_cache(1)(_posterior)

    def _show_tab(self) -> None:
        self._settings.whole["tab"] = "shifts"

    def draw(self, stage: Stage) -> None:
        source = self._menu.choose(stage, "Pictures")
        if source is None:
            return
        with stage.under(self._settings.prefix):
            self._draw_fit(stage, source)

    def _draw_fit(self, stage: Stage, source: ScatteredSet | Pictures) -> None:
        setup = self._choose_setup(stage, source)
        whole, plain_whole = self._fits(stage, source, setup)
        step = stage.run("pass", "EM", max(len(whole.history), len(plain_whole.history)) - 1, 4, "Pass")
        model, plain = self._after(whole, step), self._after(plain_whole, step)
        index = stage.count("image", "Picture", 1, 1, len(setup.pictures.images)) - 1
        component = (
            stage.count("component", "Component", 1, 1, setup.components) - 1 if setup.components > 1 else 0
        )
        amount = deviations_slider(stage, "amount", "Add the component") if setup.components else 0
        spread = stage.toggle("spread", "Show standard deviations")
        if self._fits.is_draft:
            stage.note("EM is running. Until it ends, these are the plain means.")
        elif model is whole:
            stage.note(f"Stopped at pass {len(whole.history) - 1}: {whole.stop_reason}.")

        def means(key: str, title: str, fitted: TransformedMixture) -> Picture:
            tiles = fitted.means + amount * fitted.components[:, component] if amount else fitted.means
            mosaic = _square(tiles)
            chosen = divmod(int(model.labels[index]), mosaic.columns)
            marks = [mosaic.outline(*chosen)] if fitted is model and setup.clusters > 1 else []
            return mosaic.picture(
                key=key,
                title=title,
                caption="Not fitted yet" if self._fits.is_draft else _caption(setup, fitted),
                marks=marks,
                aspect=setup.pictures.aspect,
            )

        name, plain_name = _NAMES[setup.clusters > 1, setup.components > 0]
        inputs = self._inputs(setup.pictures, index)
        stage.show(inputs, means("em.plain", plain_name, plain), means("em.means", name, model), share=1.9)
        if not stage.presenting:
            chosen, chart = self._one_picture(setup, model, index), self._chart(whole, plain_whole, step)
            if spread or setup.components:
                chosen = [
                    *chosen[1:],
                    _details("em.plain-details", "Plain", plain, spread, component),
                    _details("em.details", "With shifts", model, spread, component),
                ]
            stage.show(*chosen, chart)
        stage.lead("pass", "amount")
        stage.script = partial(setup.script, self._menu.code, step)
        stage.hint = "pick a picture to see where EM thinks it lies. " + (
            "To watch the means sharpen, start from plain means."
            if setup.start == "search"
            else "Press play to watch the means sharpen."
        )
        stage.export(
            "The means",
            "means.png",
            lambda: encode_png(self._window.toned(whole_means(setup.pictures, model))),
        )
        stage.export("Labels and shifts", "labels-and-shifts.csv", partial(_table, setup.pictures, model))
        clip = setup.pictures.clip or Clip(setup.pictures.images)
        sheets = ["em.inputs", "em.plain", "em.means"]
        self._window.cover(stage, clip.values, ["em.picture", "em.aligned"], sheets, clip.window, clip.unit)

    def _choose_setup(self, stage: Stage, source: ScatteredSet | Pictures) -> MixtureSetup:
        rewind = partial(self._settings.forget, "pass")
        example = source if isinstance(source, ScatteredSet) else None
        count = len(source.images) if isinstance(source, Pictures) else _MOST_CLUSTERS

        def menu(key: str, label: str, default: int, low: int, high: int) -> int:
            """Not a slider, since each value is a new fit."""
            options = {str(number): str(number) for number in range(low, high + 1)}
            return int(stage.choice(key, label, options, str(default), on_change=rewind))

        clusters = menu(
            "clusters", "Clusters", example.clusters if example else 1, 1, min(count, _MOST_CLUSTERS)
        )
        most = min(count - 1, _MOST_COMPONENTS)
        components = menu("components", "Components", example.components if example else 0, 0, most)
        with stage.placed("Rotations, noise and the start"):
            turn = int(stage.choice("turn", "Rotations", _TURNS, on_change=rewind))
            if isinstance(source, ScatteredSet):
                levels = {f"{level:g}": f"{level:.0%} of white" for level in (0.05, 0.1, 0.15, 0.25, 0.4)}
                noise = stage.choice("noise", "Noise", levels, f"{source.noise:g}", on_change=rewind)
                source = example_pictures(source, float(noise), turn)
            start = stage.choice(
                "start", "Start from", _STARTS, example.start if example else "search", on_change=rewind
            )
            seed = self._settings.whole.integer(self._settings.key("seed"), 1, 1, _SEEDS)

            def reseed() -> None:
                self._settings["seed"] = seed % _SEEDS + 1
                rewind()

            stage.buttons(f"Random start {seed} of {_SEEDS}", {"Try the next": reseed}, key="em.seed")
        return MixtureSetup(source, clusters, components, turn, cast(Start, start), seed)

    def _inputs(self, pictures: Pictures, index: int) -> Picture:
        first, sheet, count = index // SHEET * SHEET, pictures.sheets[index // SHEET], len(pictures.images)

        def pick(row: int, column: int) -> None:
            self._settings["image"] = min(first + row * sheet.columns + column + 1, count)

        title = f"Pictures {first + 1} to {min(first + SHEET, count)} of {count}"
        marks = [sheet.outline(*divmod(index - first, sheet.columns))]
        return sheet.picture(
            on_pick=pick,
            key="em.inputs",
            title=title,
            caption="As given",
            marks=marks,
            aspect=pictures.aspect,
        )

    def _chart(self, model: TransformedMixture, plain: TransformedMixture, step: int) -> Chart:
        def scrub(gesture: Gesture) -> None:
            self._settings["pass"] = min(max(round(gesture.x), 0), len(passes) - 1)

        # A run that has stopped stays where it is.
        passes = np.arange(max(len(model.history), len(plain.history)))
        curves: dict[str, tuple[Colour, Array]] = {
            "Shifts": ("method", np.column_stack([passes, model.history.take(passes, mode="clip")])),
            "Plain": ("baseline", np.column_stack([passes, plain.history.take(passes, mode="clip")])),
        }
        title = "Log-likelihood"
        return curve_chart(
            curves, "pass", at=step, key="em.likelihood", title=title, on_gesture=scrub, share=2
        )

    def _one_picture(self, setup: MixtureSetup, model: TransformedMixture, index: int) -> list[Picture]:
        shades, chance = self._posterior(model, index)
        x, y = model.shifts[index]
        across, down = model.shifts[index] * setup.pictures.scale
        peak = Dots(np.array([[x + shades.shape[1] // 2, y + shades.shape[0] // 2]]), "bright", 6)
        turned = f", {model.angles[index]:+.0f}°" if setup.turn else ""
        return [
            Picture(
                key="em.picture",
                title=f"Picture {setup.pictures.numbers[index]}",
                image=setup.pictures.images[index],
                aspect=setup.pictures.aspect,
                caption="As given",
            ),
            Picture(
                key="em.posterior",
                title="Its likely shift",
                caption=f"({across:+.0f}, {down:+.0f}): {chance:.0%}",
                image=shades,
                marks=[peak],
            ),
            Picture(
                key="em.aligned",
                title="Moved back",
                image=model.aligned(index),
                aspect=setup.pictures.aspect,
                caption=f"Cluster {model.labels[index] + 1}{turned}",
            ),
        ]


def _fits(
    fit_own: Callable[[MixtureSetup], _Fits], source: ScatteredSet | Pictures, setup: MixtureSetup
) -> _Fits:
    return fit_example(source, setup) if isinstance(source, ScatteredSet) else fit_own(setup)


def _unfitted(_last: _Fits, source: ScatteredSet | Pictures, setup: MixtureSetup) -> _Fits | None:
    """The model before its first pass. An example's opening fit is kept, and needs no stand-in."""
    if isinstance(source, ScatteredSet) and setup == opening_of(source):
        return None
    start = TransformedMixture.fit(
        setup.pictures.images,
        setup.clusters,
        components=setup.components,
        wrap=True,  # the smaller canvas
        start="mean",
        passes=0,
    )
    return start, start


def _posterior(model: TransformedMixture, index: int) -> tuple[Array, float]:
    """A picture of the log posterior over shifts, and the likeliest shift's probability."""
    logs = model.log_posterior(index)
    peaks = logs.max((0, 1))
    logs = peaks + np.log(np.exp(np.maximum(logs - peaks, -50)).sum((0, 1)))
    low = np.percentile(logs, 20)
    return ((logs - low) / (logs.max() - low or 1)).clip(0, 1) ** 2, float(np.exp(logs.max()))


def _stretched(modes: Array) -> Array:
    """Zero is mid-grey."""
    return 0.5 + 0.5 * modes / (np.percentile(np.abs(modes), 99.8) or 1)


def _square(tiles: Array) -> Mosaic:
    return Mosaic.of([*tiles], math.ceil(math.sqrt(len(tiles))))


def _deviations(model: TransformedMixture) -> Array:
    """Shaped like the means, with the noise alone dark."""
    greys = model.deviations / (max(model.deviations.max(), 3 * model.noise) or 1)
    return np.repeat(greys[..., None], 3, 3) if model.means.ndim == 4 else greys


def _details(key: str, title: str, model: TransformedMixture, spread: bool, component: int) -> Picture:
    tiles = _deviations(model) if spread else _stretched(model.components[:, component])
    caption = "Deviations" if spread else f"Component {component + 1}"
    return _square(tiles).picture(key=key, title=title, caption=caption)


def _caption(setup: MixtureSetup, model: TransformedMixture) -> str:
    if setup.clusters == 1:
        return f"The mean of {len(model.labels)} pictures"
    truth = setup.pictures.truth
    if truth is None or not truth.any():
        return "Pictures in each: " + ", ".join(map(str, np.bincount(model.labels, minlength=setup.clusters)))
    return f"Match with the true groups {round(adjusted_rand_index(truth, model.labels), 2) + 0:.2f}"


def _table(pictures: Pictures, model: TransformedMixture) -> bytes:
    header, shifts = ["picture", "cluster", "shift x", "shift y", "angle"], model.shifts * pictures.scale
    columns = [pictures.numbers, model.labels + 1, *shifts.round(2).T, model.angles]
    if spacing := pictures.clip and pictures.clip.spacing:
        unit = Unit.for_step(min(spacing))
        header += [f"shift x, {unit.name}", f"shift y, {unit.name}"]
        columns += [*(shifts * [*map(unit.of, spacing)]).round(4).T]
    return encode_csv(header, zip(*columns, strict=True))
