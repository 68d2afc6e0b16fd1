"""A dynamic sheet, tube or balloon, drawn to a volume or to points, and pulled by hand."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.deformable.surfaces import grids
from engine.deformable.surfaces.attraction import Target
from engine.deformable.surfaces.dynamic import Material, Springs, SurfaceFit, fit_surface, step
from engine.deformable.surfaces.dynamic_examples import EXAMPLES, Example
from engine.records.volume import Volume
from engine.units import Unit
from morphoscope.kinds.solids import POINT_CLOUD, VOLUME
from morphoscope.scenes.deformable_surfaces.reading import point_cloud_code, volume_code
from morphoscope.scenes.deformable_surfaces.slices import Ball, Slices, Surface
from morphoscope.scripts import keywords, literal, script
from morphoscope.stage.controls import Action
from morphoscope.stage.drawing import Drawing
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Dots, Handler
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.stage.strokes import Stroke
from morphoscope.widgets.charts import curve_chart, numbered
from morphoscope.widgets.refined import Refined
from morphoscope.widgets.solid import Grip, Solid
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.scopes import Scope, Subject
from morphoscope.workspace.sources import Source, SourceMenu

_LABELS = {
    "balloon": "A balloon in a noisy organ",
    "sheet": "A sheet on scattered heights",
    "tube": "A tube on a vase's points",
}
_SHOWN_POINTS, _MOST_PULLS = 1200, 30
_PARTS = 10_000  # of the data's size, in which a pull's place is stored
_STEPS_A_FRAME = 4
_ENDINGS = {"at rest": "The surface came to rest.", "step limit": "Still moving at the step limit."}


@dataclass(frozen=True, eq=False)
class _Case:
    data: Volume | Array
    example: Example | None = None

    @property
    def volume(self) -> Volume | None:
        return self.data if isinstance(self.data, Volume) else None

    @cached_property
    def target(self) -> Target:
        return Target.of(self.data)

    @cached_property
    def box(self) -> tuple[Array, Array]:
        """Its lowest corner and its sides."""
        if isinstance(self.data, Volume):
            return np.zeros(3), self.data.extent
        sides = np.ptp(self.data, axis=0)
        return self.data.min(0), np.maximum(sides, 0.05 * sides.max())

    @cached_property
    def ball(self) -> Ball:
        corner, sides = self.box
        return Ball(tuple(corner + sides / 2), float(sides.max()) * (0.45 if self.volume else 0.65))

    def pull(self, stroke: Stroke) -> tuple[int, Array]:
        return stroke.tags[0], self.box[0] + np.array(stroke.tags[1:]) * self.box[1].max() / _PARTS

    def stroke(self, vertex: int, anchor: Array) -> Stroke:
        return Stroke(
            np.zeros((1, 2)),
            (vertex, *np.rint((anchor - self.box[0]) * _PARTS / self.box[1].max()).astype(int).tolist()),
        )


def _source(example: Example) -> Source[_Case]:
    name = example.load.__name__
    code = f"from {example.load.__module__} import {name}\ndata = {name}()"
    return Source(
        _LABELS[example.kind], Once(lambda: _Case(example.load(), example)), example.credit, code=code
    )


_SOURCES: dict[str, Source[_Case]] = {kind: _source(EXAMPLES[kind]) for kind in sorted(EXAMPLES)}


def _own_case(data: Volume | Array) -> _Case:
    case = _Case(data)
    case.target  # noqa: B018  # made now, so that it is weighed with the item and bad points are refused
    return case


@dataclass
class _Pull:
    start: grids.Surface
    grip: Grip
    anchor: Array
    surface: grids.Surface


class Dynamic:
    def __init__(self, settings: Settings, volume_opens: Action) -> None:
        self._settings = settings.under("dynamic.")
        self._slices, key = Slices(self._settings), self._settings.key
        self._pulls = Drawing(settings, key("pulls"), _MOST_PULLS, resets=(key("step"),))
        self.menu = SourceMenu(
            settings,
            _SOURCES,
            "Your own volume or points",
            Own(VOLUME, from_value(_own_case), partial(volume_code, "data"), volume_opens),
            Own(POINT_CLOUD, from_value(_own_case), partial(point_cloud_code, "data"), self._show_tab),
            key="target",
            owns=(key("*"),),
        )
        Scope(settings.desk, key("kind"), self._surface_chosen, (key("pulls"), key("step")))
        self._start = lru_cache(1)(grids.start_surface)
        self._fit = Refined(_fit, _moved_on)
        self._view = Solid(settings, key("camera"), angles=(30, 28))
        self._pull: _Pull | None = None

    def _show_tab(self) -> None:
        self._settings.whole["tab"] = "dynamic"

    def _surface_chosen(self) -> Subject:
        """A pull names a vertex, so each kind of surface has its own."""
        return self.menu.subject() + Subject(detail=self._settings.text("kind") or "balloon")

    def _hold(self, pulls: Sequence[Stroke]) -> None:
        self._pulls.replace(pulls)
        self._settings.forget("step")

    def _slider(self, stage: Stage, key: str, label: str, default: float, low: float, high: float) -> float:
        to_end = partial(self._settings.forget, "step")
        text = partial(np.format_float_positional, precision=3, fractional=False, trim="-")
        return stage.slider(key, label, default, low, high, (high - low) / 200, text=text, on_change=to_end)

    def _choose_start(self, stage: Stage, case: _Case) -> dict[str, Any]:
        """The arguments of `start_surface`. An example has its own; any other is placed in shares of the data's box."""
        if case.example:
            return {"kind": case.example.kind, "centre": case.example.centre, "size": case.example.size}
        kinds: dict[str, str] = {kind: kind.capitalize() for kind in grids.KINDS}
        kind = stage.choice("kind", "", kinds, "balloon", buttons=True)
        with stage.placed("The start"):
            size = self._slider(stage, "size", "Size", 0.3 if case.volume else 1, 0.03, 1.5)
            centre = [self._slider(stage, axis, f"Centre, {axis}", 0.5, 0, 1) for axis in "xyz"]
            axis = stage.choice(
                "axis", "Axis of a sheet or tube", {axis: axis for axis in "xyz"}, "z", buttons=True
            )
        corner, sides = case.box
        place = {"centre": tuple(corner + sides * centre), "size": tuple(sides * size)}
        return {"kind": kind, **place, "axis": "xyz".index(axis)}

    def _choose_material(self, stage: Stage, case: _Case) -> Material:
        usual, slider = case.example.material if case.example else Material(), partial(self._slider, stage)
        tension = slider("tension", "Tension", usual.tension, 0, 0.05)
        rigidity = slider("rigidity", "Rigidity", usual.rigidity, 0, 0.002)
        pressure = slider("pressure", "Pressure", usual.pressure, -0.6, 0.6)
        with stage.placed("Mass and damping"):
            mass = slider("mass", "Mass", usual.mass, 0, 5)
            damping = slider("damping", "Damping", usual.damping, 0.1, 3)
        return Material(tension, rigidity, mass, damping, pressure)

    def draw(self, stage: Stage) -> None:
        if case := self.menu.choose(stage, "Volume or points"):
            with stage.under(self._settings.prefix):
                self._draw_case(stage, case)

    def _draw_case(self, stage: Stage, case: _Case) -> None:
        tool = stage.choice("tool", "", {"look": "Look around", "pull": "Pull"}, buttons=True)
        placing, material = self._choose_start(stage, case), self._choose_material(stage, case)
        start = self._start(**placing)
        pulls = self._pulls.strokes(
            [], lambda stroke: len(stroke.tags) == 4 and 0 <= stroke.tags[0] < len(start.vertices)
        )
        stage.buttons("", {"Let go of all": partial(self._hold, []) if pulls else None})
        fit, springs = self._fit(stage, case, start, material, pulls), [*map(case.pull, pulls)]
        last = len(fit.history) - 1
        at = stage.run("step", "Evolution", last, max(15, last / 4))
        stage.lead("step", "tool")
        stage.script = partial(_script, self.menu.code, case.volume, placing, material, springs, at)
        stage.hint = "press play, or choose Pull and drag the surface: it stays held where you leave it."

        vertices, title = fit.history[at], _ENDINGS[fit.stop_reason] if at == last else "On its way"
        if self._pull and self._pull.start is not start:
            self._pull = None
        if self._pull:
            springs = [*springs, (self._pull.grip.vertex, self._pull.anchor)]
            self._pull.surface = _stepped(case, self._pull.surface, material, springs)
            vertices, stage.animating = self._pull.surface.vertices, True
        surface = Surface(vertices, fit.triangles, case.ball, closed=not start.grid.rim.any())
        drag = partial(self._drag, stage, case, start, surface, pulls) if tool == "pull" else None
        self._show_surface(
            stage,
            case,
            surface,
            springs,
            "Under your hand" if self._pull or self._fit.is_draft else title,
            drag,
        )
        chart = curve_chart(
            {"energy": ("method", numbered(fit.energies))},
            "step",
            at=at,
            key="energy",
            title="Energy",
            diagnostic=True,
        )
        if case.volume:
            self._slices.show(stage, case.volume, surface, start.vertices.mean(0), chart)
        else:
            stage.show(chart, aside=True)
        surface.offer(stage, case.volume)

    def _show_surface(
        self, stage: Stage, case: _Case, surface: Surface, springs: Springs, title: str, drag: Handler | None
    ) -> None:
        marks = [
            Dots(case.ball.to_view(np.reshape([anchor for _, anchor in springs], (-1, 3))), "bright", 12)
        ]
        if not isinstance(case.data, Volume):
            marks.append(
                Dots(case.ball.to_view(case.data[:: -(-len(case.data) // _SHOWN_POINTS)]), "cool", 2.5)
            )
        view, caption = self._view, surface.describe(case.volume)
        stage.show(
            view.panel(stage, [surface.mesh], handles=marks, on_gesture=drag, title=title, caption=caption)
        )

    def _drag(
        self,
        stage: Stage,
        case: _Case,
        start: grids.Surface,
        shown: Surface,
        pulls: Sequence[Stroke],
        gesture: Gesture,
    ) -> None:
        view, vertices = self._view, shown.vertices
        if gesture.phase == "down":
            grip = view.grip(shown.mesh.vertices, gesture)
            self._pull = _Pull(start, grip, vertices[grip.vertex], start.placed(vertices)) if grip else None
            stage.playback.stop()
        if self._pull is None:
            view.turn(gesture)
            return
        self._pull.anchor = case.ball.from_view(self._pull.grip.anchor(gesture))
        if gesture.phase == "up":
            stroke, self._pull = case.stroke(self._pull.grip.vertex, self._pull.anchor), None
            self._hold([*pulls, stroke])


def _stepped(case: _Case, surface: grids.Surface, material: Material, springs: Springs) -> grids.Surface:
    """One frame later."""
    for _ in range(_STEPS_A_FRAME):
        surface = step(case.target, surface, material, springs)
    return surface


def _fit(case: _Case, start: grids.Surface, material: Material, pulls: Sequence[Stroke]) -> SurfaceFit:
    return fit_surface(case.target, start, material, [*map(case.pull, pulls)])


def _moved_on(
    last: SurfaceFit, case: _Case, start: grids.Surface, material: Material, pulls: Sequence[Stroke]
) -> SurfaceFit | None:
    """While a slider moves, the surface answers from where it lies."""
    if not np.array_equal(last.history[0], start.vertices):
        return None
    surface = _stepped(case, last.surface, material, [*map(case.pull, pulls)])
    history = np.concatenate([last.history[:-1], surface.vertices[None]])
    return replace(last, surface=surface, history=history)


def _script(
    data: str, volume: Volume | None, placing: dict[str, Any], material: Material, springs: Springs, at: int
) -> str:
    unit = volume.length_unit if volume else Unit("")
    scaled = unit.millimetres != 1
    fitting = f"""
        from engine.deformable.surfaces.attraction import Target
        from engine.deformable.surfaces.dynamic import Material, fit_surface
        from engine.deformable.surfaces.grids import start_surface
        from engine.shape.mesh_measures import area
        start = start_surface({keywords(**placing)}){"  # the engine works in mm" * scaled}
        material = {material}
        springs = {literal(springs)}  # each a vertex, and where it is pulled to
        fit = fit_surface(Target.of(data), start, material, springs)
        vertices = fit.history[{at}]  # -1 is the last step
        result = vertices{f" / {unit.millimetres}" * scaled}, fit.triangles{f"  # in {unit.name}" * scaled}
        print(f"Area {{area(*result):.4g}}{f" {unit.symbol(2)}" if volume else ""}")
        """
    return script(data, fitting)
