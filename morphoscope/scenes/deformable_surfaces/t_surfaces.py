"""T-surfaces: through the brain, along vessels, and round an object with holes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from engine.arrays import Array
from engine.data.volumes import CREDITS, holed_object, mni_brain, nifti_examples, vessel_phantom
from engine.deformable.surfaces.t_surface_examples import EXAMPLES
from engine.deformable.t_surfaces.band import suggest_band
from engine.deformable.t_surfaces.evolution import TSurfaceResult
from engine.deformable.t_surfaces.t_surface import t_surface
from engine.records.volume import Volume
from engine.shape.mesh_measures import genus, pieces
from engine.units import Unit
from engine.wording import counted
from morphoscope.kinds.solids import VOLUME
from morphoscope.scenes.deformable_surfaces.reading import volume_code
from morphoscope.scenes.deformable_surfaces.slices import Ball, Slices, Surface, customary
from morphoscope.scripts import keywords, literal, script
from morphoscope.stage.controls import Action
from morphoscope.stage.drawing import Drawing
from morphoscope.stage.in_common import in_common
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Message
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.stage.strokes import Stroke, encode_strokes
from morphoscope.widgets.charts import curve_chart, numbered
from morphoscope.widgets.refined import Refined
from morphoscope.widgets.solid import Solid
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.sources import Source, SourceMenu

_MODES = {"grow": "Inflate", "shrink": "Shrink-wrap"}
_MOST_SEEDS = 100
_IN_VOXELS = (1,)  # a seed's tags. One with none is in mm, of which a link keeps only eighths.
_CELLS_ACROSS = 110  # of the opening grid, for the visitor's own volume
_DRAFT_CELL = 1.6  # times the chosen one

Seeds = tuple[tuple[float, ...], ...]  # in the volume's own unit; by value, so that equal views share a run


@dataclass(frozen=True, eq=False)
class _Case:
    volume: Volume
    seeds: Array  # (n, 3) mm
    shrink: bool = False
    band: tuple[float, float] | None = None
    cell: float | None = None
    smoothness: float = 0.2
    outer: float | None = None  # where the brain's wider band begins

    @cached_property
    def opening(self) -> TSurfaceResult:
        """Visitors share an example's run."""
        seeds = None if self.shrink else self.seeds
        return t_surface(
            self.volume, seeds, shrink=self.shrink, band=self.band, cell=self.cell, smoothness=self.smoothness
        )


def _source(name: str, label: str, load: Callable[[], Volume], code: str = "") -> Source[_Case]:
    example = EXAMPLES[name]
    outer = example.wider_band[0] if example.wider_band else None
    case = partial(_Case, seeds=np.reshape(example.seeds, (-1, 3)), shrink=example.shrink, band=example.band)
    return Source(
        label,
        Once(lambda: case(load(), cell=example.cell, smoothness=example.smoothness, outer=outer)),
        CREDITS[name],
        code=code or f"from engine.data.volumes import {name}\nvolume = {name}()",
    )


_SOURCES = {
    "brain": _source("mni_brain", "The MNI brain", mni_brain),
    "vessels": _source("vessel_phantom", "A tree of vessels", vessel_phantom),
    "rings": _source("holed_object", "An object with holes", holed_object),
    "vessel-ct": replace(
        _source(
            "vessel_ct",
            "Vessels in CT",
            lambda: nifti_examples()["vessel_ct"](),
            'from engine.data.volumes import nifti_examples\nvolume = nifti_examples()["vessel_ct"]()',
        ),
        is_local=True,
    ),
}


def _sources() -> dict[str, Source[_Case]]:
    return {
        name: source
        for name, source in _SOURCES.items()
        if name != "vessel-ct" or "vessel_ct" in nifti_examples()
    }


def _own_case(volume: Volume) -> _Case:
    return _Case(volume, np.empty((0, 3)))


@dataclass(frozen=True)
class _Setup:
    """All that decides a run."""

    case: _Case
    seeds: Seeds
    shrink: bool
    band: tuple[float, float]
    cell: float  # in the volume's own unit
    smoothness: float


class TSurfaces:
    def __init__(self, settings: Settings, opens: Action) -> None:
        self._settings = settings.under("flow.")
        self._slices, key = Slices(self._settings), self._settings.key
        own = Own(VOLUME, from_value(_own_case), partial(volume_code, "volume"), opens)
        self.menu = SourceMenu(settings, _sources(), "Your own volume", own, owns=(key("*"),))
        self._seeds = Drawing(
            settings, key("seeds"), _MOST_SEEDS, resets=(key("step"),), at=self._slices.keys
        )
        # A first seed or another mode finds the band anew, so Undo has to bring the old one back too.
        for name in ("low", "high", "mode"):
            settings.desk.by_hand(key(name), resets=(key("step"),))
        self._band, self._run = in_common(_band), Refined(in_common(_run), _draft)
        self._continued, self._surface = in_common(_continued), in_common(_surface)
        self._topology = in_common(_topology)
        self._view = Solid(settings, key("camera"), angles=(50, 25))
        self._to_end = partial(self._settings.forget, "step")
        self._find_band_again = partial(self._settings.forget, "step", "low", "high")

    def draw(self, stage: Stage) -> None:
        if case := self.menu.choose(stage, "Volume"):
            with stage.under(self._settings.prefix):
                self._draw_case(stage, case)

    def _draw_case(self, stage: Stage, case: _Case) -> None:
        seeds, shrink, on_click = self._choose_seeds(stage, case)
        middle = (
            case.seeds[0] if len(case.seeds) and not case.outer else case.volume.extent * (0.42, 0.5, 0.5)
        )
        unit = case.volume.length_unit
        dots = np.reshape(() if shrink else seeds, (-1, 3)) * unit.millimetres
        show_slices = partial(self._slices.show, stage, case.volume, dots=dots, on_click=on_click)
        if not seeds and not shrink:
            stage.show(
                Message(
                    key="seed",
                    paragraphs=[
                        "Click what you want on a slice. The wheel zooms, and with Shift goes through the slices."
                    ],
                )
            )
            show_slices(None, middle, None)
            return
        setup, runs = self._evolve(stage, case, seeds, shrink)
        last = sum(run.steps for run in runs)
        at = stage.run("step", "Evolution", last, max(10, last / 7))
        begun, step = (runs[:1], at) if at <= runs[0].steps else (runs, at - runs[0].steps)
        surface = self._show_surface(stage, begun[-1], step, is_finished=at == last)
        name, size = customary(unit, 3)
        volumes = numbered(np.concatenate([runs[0].volumes, *(run.volumes[1:] for run in runs[1:])]) / size)
        chart = curve_chart(
            {"volume": ("method", volumes)}, "step", at=at, key="volume", title=f"Volume, {name}"
        )
        show_slices(surface, middle, chart)
        stage.lead("step", "low")
        stage.script = partial(_script, self.menu.code, setup, begun, step)
        stage.hint = "press play and turn the surface. On a slice the wheel zooms, and with Shift goes through the slices."

    def _choose_seeds(self, stage: Stage, case: _Case) -> tuple[Seeds, bool, Callable[[Array], None] | None]:
        """The seeds, whether to shrink-wrap instead, and what a click on a slice does besides moving them."""
        usual = "shrink" if case.shrink else "grow"
        mode = stage.choice("mode", "", _MODES, usual, buttons=True, on_change=self._find_band_again)
        strokes = self._seeds.strokes([*map(_stroke, case.seeds)], partial(_fits, case.volume))
        seeds = tuple(_seed(case.volume, stroke) for stroke in strokes)
        if mode == "shrink":
            return seeds, True, None
        seeding = stage.toggle("seeding", "A click on a slice adds a seed", not len(case.seeds))
        stage.buttons("", {"Clear seeds": partial(self._seeds.replace, []) if seeds else None})

        def add_seed(point: Array) -> None:
            self._seeds.replace([*strokes, _stroke(point / case.volume.spacing, _IN_VOXELS)])
            if not seeds:
                self._find_band_again()
            self._settings["step"] = 0
            stage.playback.start()

        return seeds, False, add_seed if seeding or not seeds else None

    def _evolve(
        self, stage: Stage, case: _Case, seeds: Seeds, shrink: bool
    ) -> tuple[_Setup, list[TSurfaceResult]]:
        """The run that the controls ask for, and any that goes on from it."""
        slider = partial(stage.slider, on_change=self._to_end)
        is_opening = self._settings.holds("seeds", encode_strokes([*map(_stroke, case.seeds)]))
        usual_band = case.band if shrink == case.shrink and (shrink or is_opening) else None
        low, high = usual_band or self._band(case, seeds, shrink)
        low = slider("low", "Darkest inside", round(max(low, 0), 3), 0, 1, 0.005)
        high = slider("high", "Brightest inside", round(min(high, 1), 3), 0, 1, 0.005)
        with stage.placed("Grid and smoothness"):
            cell = self._choose_cell(stage, case)
            smoothness = slider("smoothness", "Smoothness", case.smoothness, 0, 1)
        setup = _Setup(case, seeds, shrink, (min(low, high - 0.005), high), cell, smoothness)
        runs = [self._run(stage, setup)]
        if (
            case.outer
            and not shrink
            and stage.toggle("outer", "Go on to the outer cortex", on_change=self._to_end)
        ):
            runs.append(self._continued(runs[0], min(case.outer, low), smoothness))
        return setup, runs

    def _choose_cell(self, stage: Stage, case: _Case) -> float:
        """In the volume's own unit; the link holds mm."""
        volume, unit = case.volume, case.volume.length_unit
        side, largest = float(volume.extent.max()), float((volume.extent + volume.spacing).min()) / 2.1
        finest = min(side / 300, largest / 2)
        digits = 2 if 0.01 <= finest < 10 else 1 - int(np.floor(np.log10(finest)))
        finest, usual = (
            round(finest, digits),
            case.cell or max(side / _CELLS_ACROSS, float(volume.spacing.min())),
        )
        cell = stage.slider(
            "cell",
            f"Cell, {unit.name}",
            round(usual, digits),
            finest,
            min(10 * finest, largest),
            10.0**-digits,
            text=lambda cell: f"{unit.of(cell):g}",
            on_change=self._to_end,
        )
        return _in_unit(unit, cell)

    def _show_surface(self, stage: Stage, run: TSurfaceResult, step: int, *, is_finished: bool) -> Surface:
        surface = self._surface(run, step)
        if not len(surface.triangles):
            stage.show(Message(key="vanished", paragraphs=[run.stop_reason]))
            return surface
        rests = not (stage.moving or stage.animating or self._run.is_draft)
        caption = (
            f"{surface.describe(run.volume)}. {self._topology(surface)}"
            if rests
            else "Measured once it rests"
        )
        title = run.stop_reason if is_finished else f"{run.moving[step]:,} nodes are moving"
        title = "A draft, on a coarser grid" if self._run.is_draft else title
        stage.show(self._view.panel(stage, [surface.mesh], title=title, caption=caption))
        surface.offer(stage, run.volume)
        return surface


def _stroke(point: Array, tags: tuple[int, ...] = ()) -> Stroke:
    return Stroke(np.array([point[:2], (point[2], 0)]), tags)


def _voxel(volume: Volume, stroke: Stroke) -> Array:
    return stroke.points.ravel()[:3] / (1 if stroke.tags else volume.spacing)


def _fits(volume: Volume, stroke: Stroke) -> bool:
    if len(stroke.points) != 2:
        return False
    voxel = _voxel(volume, stroke)
    return bool(((voxel >= -0.5) & (voxel + 0.5 <= volume.values.shape)).all())


def _seed(volume: Volume, stroke: Stroke) -> tuple[float, ...]:
    return tuple(_in_unit(volume.length_unit, at) for at in _voxel(volume, stroke) * volume.spacing)


def _in_unit(unit: Unit, millimetres: float) -> float:
    """Rounded, so that a script can spell it."""
    return float(f"{unit.of(millimetres):.7g}")


def _points(volume: Volume, seeds: Seeds, shrink: bool) -> Array | None:
    return None if shrink else np.reshape(seeds, (-1, 3)) * volume.length_unit.millimetres


def _band(case: _Case, seeds: Seeds, shrink: bool) -> tuple[float, float]:
    return suggest_band(case.volume, _points(case.volume, seeds, shrink), shrink)


def _run(setup: _Setup) -> TSurfaceResult:
    case, points = setup.case, _points(setup.case.volume, setup.seeds, setup.shrink)
    chosen = {name: getattr(setup, name) for name in ("shrink", "band", "cell", "smoothness")}
    chosen["cell"] *= case.volume.length_unit.millimetres
    as_it_opens = all(value == getattr(case, name) for name, value in chosen.items())
    if as_it_opens and (points is None or np.array_equal(points, case.seeds)):
        return case.opening
    return t_surface(case.volume, points, **chosen)


def _draft(_last: TSurfaceResult, setup: _Setup) -> TSurfaceResult:
    volume = setup.case.volume
    coarsest = max(setup.cell, volume.length_unit.of(float(volume.extent.min())) / 20)
    return _run(replace(setup, cell=min(_DRAFT_CELL * setup.cell, coarsest)))


def _script(volume: str, setup: _Setup, runs: list[TSurfaceResult], step: int) -> str:
    unit = setup.case.volume.length_unit
    scaled, name = unit.millimetres != 1, customary(unit, 3)[0]
    content = "enclosed_volume(*result)" + " / 1000" * (name == "ml")
    times = " * unit" * scaled
    settings = [
        f"{keywords(shrink=run.shrink, band=run.band, smoothness=setup.smoothness)}, "
        f"cell={_in_unit(unit, run.cell)}{times}"
        for run in runs
    ]
    seeds = "None" if setup.shrink else literal(np.reshape(setup.seeds, (-1, 3))) + times
    lines = [
        *[f"unit = {unit.millimetres}  # one {unit.name}; the engine works in mm"] * scaled,
        f"seeds = {seeds}  # in {unit.name} from the first voxel",
        f"run = engine.t_surface(volume, seeds, {settings[0]})",
        *(f"run = engine.t_surface(volume, run, {wider})  # on from the first" for wider in settings[1:]),
        f"result = run.mesh_at({step})  # vertices and triangles",
        *[f"result = result[0] / unit, result[1]  # in {unit.name}"] * scaled,
        "from engine.shape.mesh_measures import enclosed_volume",
        f'print(f"Volume {{{content}:.4g}} {name}")',
    ]
    return script(volume, "\n".join(lines))


def _continued(inner: TSurfaceResult, low: float, smoothness: float) -> TSurfaceResult:
    return t_surface(inner.volume, inner, band=(low, inner.band[1]), cell=inner.cell, smoothness=smoothness)


def _surface(run: TSurfaceResult, step: int) -> Surface:
    extent = run.volume.extent
    return Surface(*run.mesh_at(step), Ball(tuple(extent / 2), 0.44 * float(extent.max())))


def _topology(surface: Surface) -> str:
    return f"{counted(pieces(surface.triangles), 'piece')}, genus {genus(surface.triangles)}."
