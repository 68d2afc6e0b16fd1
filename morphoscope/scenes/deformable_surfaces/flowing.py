"""T-surfaces: through the brain, along vessels, and round an object with holes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.data.volumes import CREDITS, holed_object, mni_brain, nifti_examples, vessel_phantom
from engine.deformable.surfaces.t_surface_examples import EXAMPLES
from engine.deformable.t_surfaces.band import suggest_band
from engine.deformable.t_surfaces.evolution import TSurfaceResult
from engine.deformable.t_surfaces.t_surface import t_surface
from engine.records.volume import Volume
from engine.shape.mesh_measures import genus, pieces
from engine.wording import counted
from morphoscope.kinds.solids import VOLUME
from morphoscope.scenes.deformable_surfaces.reading import volume_code
from morphoscope.scenes.deformable_surfaces.slices import UPRIGHT, Slices, Surface
from morphoscope.scripts import keywords, literal, script
from morphoscope.stage.drawing import Drawing
from morphoscope.stage.in_common import in_common
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Message
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Action, Stage
from morphoscope.stage.strokes import Stroke, encode_strokes
from morphoscope.widgets.charts import curve_chart
from morphoscope.widgets.refined import Refined
from morphoscope.widgets.solid import Solid
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.sources import Source, SourceMenu

_PREFIX = "flow."
_STEP = f"{_PREFIX}step"
_MOST_SEEDS = 100
_CELLS_ACROSS = 110  # of the opening grid, for the visitor's own volume
_DRAFT_CELL = 1.6  # times the chosen one

Seeds = tuple[tuple[float, ...], ...]  # in mm; by value, so that equal views share a run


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
    "vessel-ct": _source(
        "vessel_ct",
        "Vessels in CT",
        lambda: nifti_examples()["vessel_ct"](),
        'from engine.data.volumes import nifti_examples\nvolume = nifti_examples()["vessel_ct"]()',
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


class Flowing:
    def __init__(self, settings: Settings, opens: Action) -> None:
        self._settings, self._slices = settings, Slices(settings, _PREFIX)
        own = Own(VOLUME, from_value(_own_case), partial(volume_code, "volume"), opens)
        self.menu = SourceMenu(settings, _sources(), "Your own volume", own, owns=(f"{_PREFIX}*",))
        self._seeds = Drawing(settings, f"{_PREFIX}seeds", _MOST_SEEDS, resets=(_STEP,), at=self._slices.keys)
        # A first seed or another mode finds the band anew, so Undo has to bring the old one back too.
        for name in ("low", "high", "mode"):
            settings.desk.by_hand(_PREFIX + name, resets=(_STEP,))
        self._band, self._run = in_common(_band), Refined(in_common(_run), _draft)
        self._continued, self._surface = in_common(_continued), in_common(_surface)
        self._topology = in_common(_topology)
        self._view = lru_cache(1)(partial(_view, settings))

    def _to_end(self) -> None:
        self._settings.forget(_STEP)

    def _find_band_again(self) -> None:
        self._settings.forget(_STEP, f"{_PREFIX}low", f"{_PREFIX}high")

    def _evolve(
        self, stage: Stage, case: _Case, seeds: Seeds, shrink: bool
    ) -> tuple[list[TSurfaceResult], float]:
        """The run that the controls ask for, and any that goes on from it; and their smoothness."""
        volume, slider = case.volume, partial(stage.slider, on_change=self._to_end)
        is_opening = self._settings.holds(f"{_PREFIX}seeds", encode_strokes([*map(_stroke, case.seeds)]))
        usual_band = case.band if shrink == case.shrink and (shrink or is_opening) else None
        low, high = usual_band or self._band(case, seeds, shrink)
        low = slider(f"{_PREFIX}low", "Darkest inside", round(max(low, 0), 3), 0, 1, 0.005)
        high = slider(f"{_PREFIX}high", "Brightest inside", round(min(high, 1), 3), 0, 1, 0.005)
        with stage.placed("Grid and smoothness"):
            side = float(volume.extent.max())
            finest, usual = (
                round(side / 300, 2),
                case.cell or max(side / _CELLS_ACROSS, float(volume.spacing.min())),
            )
            cell = slider(f"{_PREFIX}cell", "Cell, mm", round(usual, 2), finest, 10 * finest)
            smoothness = slider(f"{_PREFIX}smoothness", "Smoothness", case.smoothness, 0, 1)
        runs = [self._run(stage, case, seeds, shrink, (min(low, high - 0.005), high), cell, smoothness)]
        if (
            case.outer
            and not shrink
            and stage.toggle(f"{_PREFIX}outer", "Go on to the outer cortex", on_change=self._to_end)
        ):
            runs.append(self._continued(runs[0], min(case.outer, low), smoothness))
        return runs, smoothness

    def draw(self, stage: Stage) -> None:
        case = self.menu.choose(stage, "Volume")
        if case is None:
            return
        volume = case.volume
        modes = {"grow": "Inflate", "shrink": "Shrink-wrap"}
        usual = "shrink" if case.shrink else "grow"
        shrink = (
            stage.choice(f"{_PREFIX}mode", "", modes, usual, buttons=True, on_change=self._find_band_again)
            == "shrink"
        )
        strokes = self._seeds.strokes(
            [_stroke(seed) for seed in case.seeds], lambda stroke: len(stroke.points) == 2
        )
        seeds = tuple(tuple(stroke.points.ravel()[:3].tolist()) for stroke in strokes)
        seeding = not shrink and stage.toggle(
            f"{_PREFIX}seeding", "A click on a slice adds a seed", not len(case.seeds)
        )
        if not shrink:
            stage.buttons("", {"Clear seeds": partial(self._seeds.replace, []) if seeds else None})

        def add_seed(point: Array) -> None:
            self._seeds.replace([*strokes, _stroke(point)])
            if not seeds:
                self._find_band_again()
            self._settings[_STEP] = 0
            stage.playback.start()

        middle = case.seeds[0] if len(case.seeds) and not case.outer else volume.extent * (0.42, 0.5, 0.5)
        show_slices = partial(
            self._slices.show,
            stage,
            volume,
            dots=_points(seeds, shrink),
            on_click=add_seed if seeding or not (seeds or shrink) else None,
        )
        if not seeds and not shrink:
            stage.show(
                Message(key="seed", paragraphs=["Scroll a slice to what you want, and click inside it."])
            )
            show_slices(None, middle, None)
            return
        runs, smoothness = self._evolve(stage, case, seeds, shrink)
        last = sum(run.steps for run in runs)
        at = stage.player(
            _STEP, "Evolution", last, last, max(10, last / 7), text=f"Step {{}} of {last}".format
        )
        if self._run.is_draft:  # the exact run will have another length
            self._to_end()
        run, step = (runs[0], at) if at <= runs[0].steps else (runs[1], at - runs[0].steps)
        stage.lead(_STEP, f"{_PREFIX}low")
        stage.script = partial(
            _script, self.menu.code, _points(seeds, shrink), runs[: runs.index(run) + 1], smoothness, step
        )
        surface = self._surface(run, step)
        if len(surface.triangles):
            caption = (
                "Measured once it rests"
                if stage.moving or stage.animating
                else f"{surface.describe()}. {self._topology(surface)}"
            )
            title = run.stop_reason if at == last else f"{run.moving[step]:,} nodes are moving"
            stage.show(self._view(volume).panel(stage, [surface.mesh], title=title, caption=caption))
            surface.offer(stage, volume)
        else:
            stage.show(Message(key="vanished", paragraphs=[run.stop_reason]))
        volumes = np.concatenate([runs[0].volumes, *(run.volumes[1:] for run in runs[1:])]) / 1000
        curve = np.column_stack([np.arange(last + 1), volumes])
        show_slices(
            surface,
            middle,
            curve_chart({"volume": ("method", curve)}, "step", at=at, key="volume", title="Volume, ml"),
        )
        stage.hint = "press play, turn the surface, and scroll the slices to see where it has stopped."


def _stroke(point: Array) -> Stroke:
    return Stroke(np.array([point[:2], (point[2], 0)]))


def _points(seeds: Seeds, shrink: bool) -> Array | None:
    return None if shrink else np.reshape(seeds, (-1, 3))


def _band(case: _Case, seeds: Seeds, shrink: bool) -> tuple[float, float]:
    return suggest_band(case.volume, _points(seeds, shrink), shrink)


def _run(
    case: _Case,
    seeds: Seeds,
    shrink: bool,
    band: tuple[float, float],
    cell: float,
    smoothness: float,
) -> TSurfaceResult:
    points = _points(seeds, shrink)
    as_it_opens = (shrink, band, cell, smoothness) == (case.shrink, case.band, case.cell, case.smoothness)
    if as_it_opens and (points is None or np.array_equal(points, case.seeds)):
        return case.opening
    return t_surface(case.volume, points, shrink=shrink, band=band, cell=cell, smoothness=smoothness)


def _draft(
    _: TSurfaceResult,
    case: _Case,
    seeds: Seeds,
    shrink: bool,
    band: tuple[float, float],
    cell: float,
    smoothness: float,
) -> TSurfaceResult:
    coarse = min(_DRAFT_CELL * cell, max(cell, float(case.volume.extent.min()) / 20))
    return _run(case, seeds, shrink, band, coarse, smoothness)


def _script(
    volume: str, seeds: Array | None, runs: list[TSurfaceResult], smoothness: float, step: int
) -> str:
    settings = [
        keywords(shrink=run.shrink, band=run.band, cell=run.cell, smoothness=smoothness) for run in runs
    ]
    lines = [
        f"seeds = {literal(seeds)}  # in millimetres from the first voxel",
        f"run = engine.t_surface(volume, seeds, {settings[0]})",
        *(f"run = engine.t_surface(volume, run, {wider})  # on from the first" for wider in settings[1:]),
        f"result = run.mesh_at({step})  # vertices and triangles",
        "from engine.shape.mesh_measures import enclosed_volume",
        'print(f"Volume {enclosed_volume(*result) / 1000:.4g} ml")',
    ]
    return script(volume, "\n".join(lines))


def _continued(inner: TSurfaceResult, low: float, smoothness: float) -> TSurfaceResult:
    return t_surface(inner.volume, inner, band=(low, inner.band[1]), cell=inner.cell, smoothness=smoothness)


def _surface(run: TSurfaceResult, step: int) -> Surface:
    return Surface(*run.mesh_at(step))


def _topology(surface: Surface) -> str:
    return f"{counted(pieces(surface.triangles), 'piece')}, genus {genus(surface.triangles)}."


def _view(settings: Settings, volume: Volume) -> Solid:
    return Solid(
        settings, f"{_PREFIX}camera", UPRIGHT @ volume.extent / 2, 0.44 * float(volume.extent.max()), (50, 25)
    )
