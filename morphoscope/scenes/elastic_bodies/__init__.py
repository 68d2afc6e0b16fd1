"""The elastic bodies scene: a simulation that can be played, scrubbed, changed on the way, and grabbed."""

import time
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.conditions import APPLIES, RANGES, Conditions
from engine.deformable.elastic.timeline import (
    FIELDS,
    GRAB,
    RELEASE,
    SET,
    UNIT,
    Deed,
    Moment,
    Timeline,
    conditions_at,
    held_at,
)
from engine.deformable.elastic.world import World
from engine.formats.mesh_files import encode_mesh
from engine.render.mesh import Mesh
from engine.render.shading import to_display
from morphoscope.scenes.elastic_bodies.log import decode_log, encode_log, opening_log, run_script
from morphoscope.scenes.elastic_bodies.worlds import Worlds
from morphoscope.stage.panels import Chart, Colour, Dots
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart
from morphoscope.widgets.solid import Grip, Solid

_LABELS = {
    "wind": "Wind, m/s",
    "stretch": "Against stretching",
    "bend": "Against bending",
    "twist": "Against twisting",
    "gravity": "Gravity, m/s²",
    "damping": "Damping, per second",
    "friction": "Friction",
    "self_collision": "The cloth collides with itself",
}
_STIFFNESSES = ("stretch", "bend", "twist")
_RATE, _LAST_STEP = 60, 1200
_SECONDS_A_FRAME, _GRACE_IN_PLAY = 0.025, 0.5


class ElasticBodiesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._worlds = settings, Worlds(settings)
        settings.desk.by_hand("log", at=("step",))  # Undo goes back to the moment before the deed
        self._timeline = lru_cache(1)(Timeline.copy)  # all visitors share the original
        self._view = lru_cache(1)(
            lambda world: Solid(settings, centre=world.centre, radius=world.radius, angles=(20, 14))
        )
        self._decode = lru_cache(1)(decode_log)
        self._grip: Grip | None = None

    def draw(self, stage: Stage) -> None:
        if not (chosen := self._worlds.choose(stage)):
            return
        timeline = self._timeline(chosen.run)
        world = timeline.world
        tool = stage.choice("tool", "", {"grab": "Grab", "look": "Look around"}, buttons=True)
        at = stage.player("step", "Time", world.opening_step, _LAST_STEP, _RATE, text=_seconds, most=2)
        log = self._log(world)
        self._choose_conditions(stage, world, conditions_at(world.conditions, log, at), at)
        by_strain = stage.toggle("strain", f"Colour by strain, up to {world.strain_scale:.0%}")
        stage.buttons("", {"Start again": partial(self._start_again, stage, self._view(world))})

        moments, view = timeline.run(log, at, _has_run_enough(stage)), self._view(world)
        wanted, at = at, len(moments) - 1
        stage.is_draft |= at < wanted
        stage.animating |= at < wanted
        positions = moments[at].positions.astype(float)
        body, held = world.mesh(positions, by_strain), held_at(log, at)
        handles = [Dots(np.array([held[3:]]) * UNIT, "bright", 12)] if held else []
        grab = (
            partial(self._grab, stage, world, view, positions, at)
            if tool == "grab" and at == wanted
            else None
        )
        title = "The recording ends here. Reset to play it again." if at == _LAST_STEP else chosen.title
        title = f"Simulating: {_seconds(at)} of {_seconds(wanted)}" if at < wanted else title
        stage.show(view.panel(stage, [body, *world.props], handles=handles, on_gesture=grab, title=title))
        stage.show(_energy_chart(moments), aside=True)
        stage.lead("step", "wind" if self._settings.holds("scene", "flag") else "stretch")
        stage.script = partial(run_script, chosen.code, log, wanted)
        _offer_exports(stage, body)
        stage.hint = "grab it and pull, or press play and change the wind. Drag the background to turn."

    def _start_again(self, stage: Stage, view: Solid) -> None:
        stage.playback.stop()
        self._settings.forget("log", "step", *view.keys)

    def _log(self, world: World) -> Sequence[Deed]:
        def fits(deed: Deed) -> bool:
            if deed.kind == SET and 0 <= deed.subject < len(FIELDS):
                low, high = RANGES.get(FIELDS[deed.subject], (0, 1))
                return low - UNIT <= deed.x * UNIT <= high + UNIT
            near = max(map(abs, deed[3:])) * UNIT < 100
            return deed.kind in (GRAB, RELEASE) and 0 <= deed.subject < len(world.body.rest) and near

        def parse(text: str) -> Sequence[Deed] | None:
            log = self._decode(text)
            return log if all(deed.step >= 0 and fits(deed) for deed in log) else None

        return self._settings.read("log", encode_log(opening_log(world)), parse)

    def _record(self, stage: Stage, world: World, deed: Deed) -> None:
        """What was done later than this is undone, and the run goes on from here."""
        kept = [
            old
            for old in self._log(world)
            if old.step < deed.step
            or (old.step == deed.step and (old.kind, old.subject) != (deed.kind, deed.subject))
        ]
        self._settings["log"] = encode_log([*kept, deed])
        if stage.playback.since is None:
            stage.playback.start()

    def _choose_conditions(self, stage: Stage, world: World, now: Conditions, at: int) -> None:
        def changed(name: str) -> None:
            value = self._settings.number(name, getattr(now, name), *RANGES.get(name, (0, 1)))
            self._record(stage, world, Deed(at, SET, FIELDS.index(name), round(value / UNIT)))

        for name in (name for name in _LABELS if name in APPLIES[world.body.kind]):
            value = self._settings[name] = float(getattr(now, name))
            with stage.placed("side" if name in ("wind", *_STIFFNESSES) else "Gravity, damping and contact"):
                label, on_change = _LABELS[name], partial(changed, name)
                if name == "self_collision":
                    stage.toggle(name, label, bool(value), on_change=on_change)
                else:
                    text = (lambda power: f"× {10**power:.3g}") if name in _STIFFNESSES else "{:g}".format
                    stage.slider(name, label, value, *RANGES[name], 0.05, text=text, on_change=on_change)

    def _grab(
        self, stage: Stage, world: World, view: Solid, positions: Array, at: int, gesture: Gesture
    ) -> None:
        if gesture.phase == "down":
            self._grip = view.grip(positions, gesture)
        if self._grip is None:
            view.turn(gesture)
        elif gesture.phase == "up":
            self._grip = None
            self._record(stage, world, Deed(at, RELEASE))
        else:
            anchor = np.rint(self._grip.anchor(gesture) / UNIT).astype(int).tolist()
            self._record(stage, world, Deed(at, GRAB, self._grip.vertex, *anchor))


def _has_run_enough(stage: Stage) -> Callable[[], bool]:
    """After a leap ahead, the body is seen to run there. Play takes few steps a frame, and never falls behind."""
    due = time.monotonic() + _SECONDS_A_FRAME
    if stage.playback.since is not None:
        due += _GRACE_IN_PLAY
    return (lambda: time.monotonic() > due) if stage.takes_drafts else stage.is_superseded


def _seconds(step: int) -> str:
    return f"{step / _RATE:.2f} s"


def _offer_exports(stage: Stage, body: Mesh) -> None:
    for format in ("glb", "obj", "ply"):
        make = partial(encode_mesh, body.vertices, body.triangles, format, to_display(body.colours))
        stage.export(f"The mesh ({format.upper()})", f"elastic-body.{format}", make)


def _energy_chart(moments: Sequence[Moment]) -> Chart:
    recent = moments[-5 * _RATE :: 2]
    times = [moment.time for moment in recent]
    parts: dict[str, tuple[Colour, list[float]]] = {
        "Strain": ("method", [moment.strain for moment in recent]),
        "Kinetic": ("fourth", [moment.kinetic for moment in recent]),
        "Height": ("third", [moment.gravitational - moments[0].gravitational for moment in recent]),
    }
    curves = {name: (colour, np.column_stack([times, values])) for name, (colour, values) in parts.items()}
    return curve_chart(curves, "seconds", key="energy", title="Energy, J", caption="Seconds", diagnostic=True)
