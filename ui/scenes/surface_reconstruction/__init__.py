"""The surface reconstruction scene: points on a map, and the plate that passes through them."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.data import depth_examples
from engine.data.depth_examples import Survey, sampled
from engine.deformable.plate.breaks import Breaks, find_breaks
from engine.deformable.plate.spline import PlateResult, thin_plate
from engine.formats.depth_files import DEPTH_SUFFIXES, read_depth, read_heights
from engine.formats.files import NamedFile
from ui.charts import curve_chart
from ui.scenes.surface_reconstruction import views
from ui.scenes.surface_reconstruction.editing import POINT, TOOLS, Editor, edited, height_range, painted
from ui.solid import Solid
from ui.sources import Source, SourceMenu
from ui.stage.panels import Dots, Mark, Panel, Picture
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage
from ui.stage.strokes import Stroke

# A table of points awaits its grid. A survey with a truth is sampled afresh; any other is taken as it stands.
Ground = Survey | Array

_SOURCES: dict[str, Source[Ground]] = {
    "steps": Source(
        "A stepped shape", cache(lambda: sampled(depth_examples.stepped_shape(), 1)), "Synthetic heights."
    ),
    "few": Source("Twelve points", cache(depth_examples.few_points), "Synthetic heights."),
    "motorcycle": Source(
        "A motorcycle's disparity",
        cache(lambda: sampled(depth_examples.motorcycle_disparity(), 1)),
        "Measured: Middlebury 2014 stereo set (Scharstein et al.), from scikit-image, at half size.",
    ),
}
_HINTS = {
    "height": "Drag a point on the map up or down to lift it; press on bare ground to add one. Play shows the grids.",
    "move": "Drag a point across the map; press on bare ground to add one.",
    "crease": "Draw a line on the map along which the surface may fold.",
    "jump": "Draw a line on the map along which the surface may tear.",
    "erase": "Click a point, or a line that you drew.",
}
_FEW, _MOST_DOTS = 60, 6000
_MESH_SIDE = 190


class SurfaceScene:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._editor = settings, Editor(settings)
        self._menu = SourceMenu(
            settings, _SOURCES, "heights", "Your own points or depths", on_switch=self._forget
        )
        self._solid = Solid(settings, angles=(-18, 46), radius=0.82)
        self._sampled, self._edited = lru_cache(1)(_sampled), lru_cache(1)(edited)
        self._found, self._breaks = lru_cache(1)(_found), lru_cache(1)(_breaks)
        self._solved, self._smooth = lru_cache(1)(_solved), lru_cache(1)(_solved)
        self._gridded = lru_cache(1)(self._grid_table)

    def slots(self) -> dict[str, Slot]:
        return {"heights": Slot(single(self.receive))}

    def receive(self, file: NamedFile) -> None:
        if file.name.lower().endswith(DEPTH_SUFFIXES):
            self._menu.receive(Survey.of_image(read_depth(file)))
            return
        table = read_heights(file)
        Survey.of_table(table, 2)  # refuses a useless table before it replaces what is on screen
        self._gridded.cache_clear()
        self._menu.receive(table)

    def _grid_table(self, side: int) -> Survey:
        assert isinstance(self._menu.own, np.ndarray)
        return Survey.of_table(self._menu.own, side)

    def _forget(self) -> None:
        self._editor.drawing.forget()
        self._settings.keep_only("data")

    def _survey(self, stage: Stage) -> Survey | None:
        ground, forget = self._menu.choose(stage, "Data"), self._editor.drawing.forget
        if isinstance(ground, np.ndarray):
            sides = {str(side): f"{side} nodes across" for side in (128, 256, 512, 1024)}
            return self._gridded(int(stage.choice("grid", "Grid", sides, "256", on_change=forget)))
        if ground is None or ground.truth is None:
            return ground
        percent = stage.count("percent", "Pixels sampled", 15, 1, 40, text="{}%".format, on_change=forget)
        return self._sampled(ground, percent)

    def draw(self, stage: Stage) -> None:
        given = self._survey(stage)
        if given is None:
            return
        tool, drawing = stage.choice("tool", "On the map", TOOLS, buttons=True), self._editor.drawing
        stage.hint, strokes = _HINTS[tool], self._editor.strokes(given)
        # The right end is the plate; the cube spreads out the last stretch, where a little tension does much.
        stiffness = stage.slider(
            "plate", "Membrane to plate", 0.7 if given.truth is not None else 1, 0, 1, text=_tension
        )
        detects = stage.toggle("detect", "Detect jumps and creases", given.truth is not None)
        clear = partial(drawing.replace, []) if strokes else None
        stage.buttons("", {"Undo": drawing.undo if drawing.can_undo else None, "Clear edits": clear})
        with stage.placed("More"):
            rigidity = 10 ** stage.slider(
                "rigidity", "Rigidity", 0, -2, 3, 0.1, text=lambda power: f"{10**power:.3g}"
            )
            least = stage.count("least", "Smallest jump detected", 6, 1, 30, text="{}% of the range".format)
        survey = self._edited(given, strokes)
        breaks = self._breaks(self._found(given, least / 100) if detects else None, strokes, given.shape)
        physics = (1 - stiffness) ** 3, rigidity, stage.moving
        result = self._solved(survey, breaks, *physics)
        last = len(result.levels)
        step = stage.player("step", "Relaxation", last, last, 1.2, text=partial(_step_name, result))
        surface = result.levels[step] if step < last else result.surface
        low, spread = height_range(given)
        shares, placed = (surface - low) / spread, sum(stroke.tags[0] == POINT for stroke in strokes)
        shown = len(survey.values) if len(survey.values) <= _FEW else placed
        handles = survey.points[len(survey.points) - shown :]
        spacing = max(2 ** max(last - 1 - step, 0), -(-max(survey.shape) // _MESH_SIDE))
        lifted = views.in_space(
            handles, (survey.values[len(survey.values) - shown :] - low) / spread, survey.shape
        )
        small = [Dots(survey.points, "pale", 2)] if _FEW < len(survey.values) <= _MOST_DOTS else []
        marks: list[Mark] = [*small, Dots(handles, "bright", 10), *self._editor.sketch.marks]
        stage.show(
            Picture(
                key="map",
                title="From above",
                caption=f"{len(survey.values):,} points; jumps are red and creases orange",
                image=views.height_map(shares, breaks),
                marks=marks,
                on_gesture=partial(self._editor.handle, tool, given, result.surface),
            ),
            self._solid.panel(
                stage,
                [views.surface_mesh(shares, spacing)],
                marks=[Dots(lifted, "bright", 10)] if shown else [],
                title="The surface",
                caption=f"Heights from {surface.min():.4g} to {surface.max():.4g}",
            ),
            share=2.1,
        )
        errors: list[Panel] = []
        if given.truth is not None:
            smooth = self._smooth(survey, None, *physics).surface
            errors = [
                _error_panel("error", "Error", surface - given.truth, spread),
                _error_panel("smooth", "If unbroken", smooth - given.truth, spread),
            ]
        stage.show(*errors, _residual_chart(result, step))
        views.offer_exports(stage, survey, surface)


def _sampled(whole: Survey, percent: int) -> Survey:
    assert whole.truth is not None
    return sampled(whole.truth, percent / 100)


def _found(survey: Survey, least: float) -> Breaks:
    return find_breaks(survey.points, survey.values, survey.shape, least=least)


def _breaks(found: Breaks | None, strokes: Sequence[Stroke], shape: tuple[int, int]) -> Breaks:
    drawn = painted(strokes, shape)
    return Breaks(drawn.jumps | found.jumps, drawn.creases | found.creases) if found else drawn


def _solved(
    survey: Survey, breaks: Breaks | None, tension: float, rigidity: float, rough: bool
) -> PlateResult:
    tensions, rigidities = breaks.maps(tension, rigidity) if breaks else (tension, rigidity)
    solve = partial(
        thin_plate, survey.points, survey.values, survey.shape, tension=tensions, rigidity=rigidities
    )
    return solve(tolerance=1e-5, max_steps=25) if rough else solve()


def _tension(stiffness: float) -> str:
    return {0.0: "membrane", 1.0: "plate"}.get(stiffness, f"tension {(1 - stiffness) ** 3:.2g}")


def _step_name(result: PlateResult, step: int) -> str:
    count = len(result.levels)
    return f"grid {step + 1} of {count}" if step < count else result.stop_reason


def _error_panel(key: str, title: str, error: Array, spread: float) -> Picture:
    caption = f"mean {np.nanmean(np.abs(error)):.3f}, RMS {np.sqrt(np.nanmean(error**2)):.2f}"
    return Picture(key=key, title=title, caption=caption, image=views.error_map(error / spread))


def _residual_chart(result: PlateResult, step: int) -> Panel:
    count = len(result.levels)
    curve = np.column_stack([np.arange(len(result.residuals)) + 1, np.log10(result.residuals + 1e-16)])
    return curve_chart(
        {"residual": ("method", curve)},
        "step",
        at=step + 1 if step < count else len(curve),
        key="residual",
        title="Residual, in powers of ten",
        caption=f"{count} grids, then {result.steps} cycles: {result.stop_reason}",
        share=1.3,
    )
