"""The surface reconstruction scene: points on a map, and the plate that passes through them."""

from functools import cache, lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.data import depth_examples
from engine.data.depth_examples import Survey, sampled
from engine.deformable.plate.spline import PlateResult
from engine.formats.depth_files import DEPTH_SUFFIXES, read_depth, read_heights
from engine.formats.files import NamedFile
from ui.charts import curve_chart
from ui.scenes.surface_reconstruction import views
from ui.scenes.surface_reconstruction.editing import POINT, TOOLS, Editor, height_range
from ui.scenes.surface_reconstruction.solving import Problem, Solution, Solver
from ui.solid import Solid
from ui.sources import Source, SourceMenu
from ui.stage.panels import Dots, Handler, Mark, Panel, Picture
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage

# A table of points awaits its grid. A survey with a truth is sampled afresh; any other is taken as it stands.
Ground = Survey | Array


def _example(
    label: str, name: str, credit: str = "Synthetic: heights made by Morphoscope."
) -> Source[Ground]:
    """`name` is that of a function that gives a survey, or the truth at every pixel."""

    @cache
    def load() -> Survey:
        made = getattr(depth_examples, name)()
        return made if isinstance(made, Survey) else sampled(made, 1)

    return Source(label, load, credit, code=f"from engine.data.depth_examples import {name}\ndata = {name}()")


_SOURCES = {
    "steps": _example("A stepped shape", "stepped_shape"),
    "few": _example("Twelve points", "few_points"),
    "motorcycle": _example(
        "A motorcycle's disparity",
        "motorcycle_disparity",
        "Measured: Middlebury 2014 stereo set (Scharstein et al.), from scikit-image, at half size.",
    ),
}
_READING = "from engine.data.depth_examples import Survey\nfrom engine.formats.depth_files import "
_HINTS = {
    "height": "Drag a point on the map up or down to lift it; press on bare ground to add one. Play shows the grids.",
    "move": "Drag a point across the map; press on bare ground to add one.",
    "crease": "Draw a line on the map along which the surface may fold.",
    "jump": "Draw a line on the map along which the surface may tear.",
    "erase": "Click a point, or a line that you drew.",
}
_FEW, _MOST_DOTS = 60, 6000
_MESH_SIDE, _MOVING_MESH_SIDE = 190, 130


class SurfaceScene:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._editor = settings, Editor(settings)
        self._menu = SourceMenu(
            settings, _SOURCES, "heights", "Your own points or depths", on_switch=self._forget
        )
        self._solid = Solid(settings, angles=(-18, 46), radius=0.82)
        self._sampled, self._solver = lru_cache(1)(_sampled), Solver()
        self._gridded = lru_cache(1)(self._grid_table)

    def slots(self) -> dict[str, Slot]:
        return {"heights": Slot(single(self.receive))}

    def receive(self, file: NamedFile) -> None:
        if file.name.lower().endswith(DEPTH_SUFFIXES):
            self._menu.receive(Survey.of_image(read_depth(file)))
            suffix = next(each for each in DEPTH_SUFFIXES if file.name.lower().endswith(each))
            self._menu.own_code = (
                f'{_READING}read_depth\ndata = Survey.of_image(read_depth("your-depths{suffix}"))'
            )
            return
        table = read_heights(file)
        Survey.of_table(table, 2)  # refuses a useless table before it replaces what is on screen
        self._gridded.cache_clear()
        self._menu.receive(table)
        self._menu.own_code = f'{_READING}read_heights\ndata = read_heights("your-points.csv")'

    def _grid_table(self, side: int) -> Survey:
        assert isinstance(self._menu.own, np.ndarray)
        return Survey.of_table(self._menu.own, side)

    def _forget(self) -> None:
        self._editor.drawing.forget()
        self._settings.keep_only("data")

    def _survey(self, stage: Stage) -> tuple[Survey | None, str]:
        """The survey, and the Python that makes it of the data."""
        ground, forget = self._menu.choose(stage, "Heights"), self._editor.drawing.forget
        if isinstance(ground, np.ndarray):
            sides = {str(side): f"{side} nodes across" for side in (128, 256, 512, 1024)}
            side = int(stage.choice("grid", "Grid", sides, "256", on_change=forget))
            return self._gridded(side), f"survey = Survey.of_table(data, {side})"
        if ground is None or ground.truth is None:
            return ground, "survey = data"
        percent = stage.count("percent", "Pixels sampled", 15, 1, 40, text="{}%".format, on_change=forget)
        code = f"from engine.data.depth_examples import sampled\nsurvey = sampled(data, {percent / 100})"
        return self._sampled(ground, percent), code

    def draw(self, stage: Stage) -> None:
        given, code = self._survey(stage)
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
        with stage.placed("Rigidity and detection"):
            rigidity = 10 ** stage.slider(
                "rigidity", "Rigidity", 0, -2, 3, 0.1, text=lambda power: f"{10**power:.3g}"
            )
            least = stage.count("least", "Smallest jump", 6, 1, 30, text="{}% of the range".format)
        problem = Problem(given, strokes, (1 - stiffness) ** 3, rigidity, least / 100 if detects else None)
        stage.moving |= self._editor.holds_a_point  # an exact solve would stall the drag at each pause
        solution = self._solver.solve(stage, problem)
        if solution.surface is not solution.result.surface:  # a draft has no coarse grids to show
            self._settings.forget("step")
        result, last = solution.result, len(solution.result.levels)
        step = stage.player("step", "Relaxation", last, last, 1.2, text=partial(_step_name, result))
        surface = result.levels[step] if step < last else solution.surface
        stage.lead("plate", "step")
        stage.script = partial(problem.script, f"{self._menu.code}\n{code}", step if step < last else None)
        spacing = 2 ** max(last - 1 - step, 0)
        self._show_surface(
            stage,
            problem,
            solution,
            surface,
            spacing,
            partial(self._editor.handle, tool, given, solution.surface),
        )
        views.offer_exports(stage, solution.survey, surface)
        if stage.presenting:
            return
        errors: list[Panel] = []
        if given.truth is not None:
            spread, (unbroken, current) = height_range(given)[1], self._solver.unbroken(stage, problem)
            errors = [
                _error_panel("error", "Error", surface - given.truth, spread),
                _error_panel(
                    "smooth", "If unbroken" + ", as it was" * (not current), unbroken - given.truth, spread
                ),
            ]
        stage.show(*errors, _residual_chart(result, step))

    def _show_surface(
        self,
        stage: Stage,
        problem: Problem,
        solution: Solution,
        surface: Array,
        spacing: int,
        handler: Handler,
    ) -> None:
        survey, (low, spread) = solution.survey, height_range(problem.given)
        count, shares = len(survey.values), (surface - low) / spread
        placed = sum(stroke.tags[0] == POINT for stroke in problem.strokes)
        handles = np.s_[0 if count <= _FEW else count - placed :]
        lifted = views.in_space(survey.points[handles], (survey.values[handles] - low) / spread, survey.shape)
        small = [Dots(survey.points, "pale", 2)] if _FEW < count <= _MOST_DOTS else []
        marks: list[Mark] = [*small, Dots(survey.points[handles], "bright", 10), *self._editor.sketch.marks]
        if not self._settings.texts(self._solid.key):
            self._solid.magnify(0.8)  # the plate's corners reach beyond the ball
        side = _MOVING_MESH_SIDE if stage.moving else _MESH_SIDE
        stage.show(
            Picture(
                key="map",
                title="From above",
                caption=f"{count:,} points; jumps are red and creases orange",
                image=views.height_map(shares, solution.breaks),
                marks=marks,
                on_gesture=handler,
            ),
            self._solid.panel(
                stage,
                [views.surface_mesh(shares, max(spacing, -(-max(survey.shape) // side)))],
                marks=[Dots(lifted, "bright", 10)] if len(lifted) else [],
                title="The surface",
                caption=f"Heights from {surface.min():.4g} to {surface.max():.4g}",
            ),
            share=1.8,
        )


def _sampled(whole: Survey, percent: int) -> Survey:
    assert whole.truth is not None
    return sampled(whole.truth, percent / 100)


def _tension(stiffness: float) -> str:
    return {0.0: "membrane", 1.0: "plate"}.get(stiffness, f"tension {(1 - stiffness) ** 3:.2g}")


def _step_name(result: PlateResult, step: int) -> str:
    count = len(result.levels)
    return f"Grid {step + 1} of {count}" if step < count else result.stop_reason.capitalize()


def _error_panel(key: str, title: str, error: Array, spread: float) -> Picture:
    caption = f"Mean {np.nanmean(np.abs(error)):.3f}, RMS {np.sqrt(np.nanmean(error**2)):.2f}"
    return Picture(key=key, title=title, caption=caption, image=views.error_map(error / spread))


def _residual_chart(result: PlateResult, step: int) -> Panel:
    count = len(result.levels)
    curve = np.column_stack([np.arange(len(result.residuals)) + 1, np.log10(result.residuals + 1e-16)])
    return curve_chart(
        {"residual": ("method", curve)},
        "step",
        at=step + 1 if step < count else len(curve),
        key="residual",
        title="Residual (log₁₀)",
        caption=f"{count} grids, then {result.steps} cycles: {result.stop_reason}",
        share=1.3,
    )
