"""One view or slide as a recording: its dials, what the pointer does, and what moves by itself on arrival."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.errors import InputError
from morphoscope.contents import PAGES, TOURS
from morphoscope.recording.dials import Dial, control_dial, place_dial, turning_dial
from morphoscope.recording.planning import Budget, Plan
from morphoscope.recording.pointing import COLUMNS, Clickable, pointed_settings
from morphoscope.recording.recorder import Position, Recorded, Recorder
from morphoscope.stage.panels import Message, Picture, Space
from morphoscope.stage.playback import Playback
from morphoscope.stage.sight import Screen
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.tours.stop import Stop
from morphoscope.tours.sweeping import control_of, value_at
from morphoscope.widgets.lesson import STEP
from morphoscope.widgets.orbit import DEGREES_A_PIXEL

_ROOM = (620, 1500)  # pixels for the panels, as on a laptop's screen
_MOST_RENDERED = 450_000  # pixels
_MOST_CONTROLS = 4  # in the row under the panels, where a player takes the room of two
_SWEEP_STEPS = 120
_FOR_EXACTNESS = 0.04  # of the size, for each picture that a lone view opens on


@dataclass(frozen=True)
class Reel:
    label: str
    open: Callable[[], View]  # a view that the recorder may move
    stop: Stop  # for its words, and whether it plays or sweeps
    guided: bool = False  # by a tour


@dataclass(frozen=True)
class Reeled:
    packs: dict[str, bytes]  # the first is the one to open
    needs_plotly: bool
    tabs: Sequence[str] = field(default_factory=list)


class _StoppedClock(Playback):
    """It notes how many steps a second the page would play."""

    rate = 0.0

    def steps_due(self, rate: float) -> int:
        self.rate = rate or self.rate
        return 0


def record(reel: Reel, budget: Budget, task: str, *, with_links: bool) -> Reeled:
    view, stop, clock, sizes = reel.open(), reel.stop, _StoppedClock(), dict[str, tuple[int, int]]()

    def draw() -> Stage:
        stage = Stage(view.settings, clock, presenting=True, guided=reel.guided, recording=True)
        stage.screen = Screen(sizes)
        view.draw(stage)
        if stage.restricted:
            refusal = (
                f"The terms of “{stage.restricted[0]}” do not allow passing it on, so it cannot be recorded."
            )
            if not reel.guided:
                raise InputError(refusal)
            stage = Stage(view.settings, presenting=True)
            stage.show(Message(key="restricted", paragraphs=[refusal]))
        stage.drop_diagnostics()
        if stop.kind == "view":
            stage.heading = stop.title or stage.heading or PAGES.get(view.page, TOURS).title
        stage.caption = stop.caption
        stage.credit = " ".join([stage.credit, *dict.fromkeys(stage.terms)]).strip()
        return stage

    sizes |= _sizes(draw())
    first = draw()
    dials, gestures = _dials(view, first, stop)
    recorder = Recorder(view, draw, dials, exact_bytes=0 if reel.guided else budget.size * _FOR_EXACTNESS)
    start = tuple(dial.start for dial in dials)

    def take(position: Position) -> Recorded:
        frame = recorder.take(position, fine=position == start)
        return frame | {"link": f"{view.page}?{frame['link']}" if with_links and stop.kind == "view" else ""}

    index = {
        "gestures": gestures,
        "live_only": [
            panel.key for panel in first.panels if panel.key in first.on_gesture.keys() - gestures.keys()
        ],
        "columns": COLUMNS,
        "hint": first.hint[:1].lower() + first.hint[1:] if _is_lesson(first) and not reel.guided else "",
        "rate": clock.rate,
        "loops": any(control.get("loops") for control in first.controls),
        "plays": stop.play,
        "sweep": _sweep(first, stop),
    }
    anchor = tuple(
        (dial.axes[0].values[-1],) if dial.kind == "player" and stop.play else dial.start for dial in dials
    )
    packs = Plan(dials, take, anchor, index, task).record(budget)
    tabs = [name for each in first.controls if each["key"] == "tab" for name, _ in each["options"]]
    return Reeled(packs, any(isinstance(panel, Space) for panel in first.panels), tabs)


def _is_lesson(stage: Stage) -> bool:
    return STEP in stage.on_change


def _dials(view: View, stage: Stage, stop: Stop) -> tuple[list[Dial], dict[str, Any]]:
    """The weightiest first, and by panel what a gesture does to them."""
    controls = {
        each["key"]: each for each in stage.controls if each["place"] not in ("tabs", "tools", "steps")
    }
    dials: dict[str, Dial] = {}
    gestures: dict[str, Any] = {}

    def add(key: str) -> bool:
        if key in controls and key not in dials and (dial := control_dial(stage, controls[key])):
            dials[key] = dial
        return key in dials

    def has_room(*keys: str) -> bool:
        shown = (controls[key] for key in controls.keys() & {*dials, *keys})
        return sum(1 + (control["kind"] == "player") for control in shown) <= _MOST_CONTROLS

    leads = [*([stop.sweep.control] if stop.sweep else ()), *(each["key"] for each in stage.leads)]
    # A run is worth turning at any step, and two sliders are worth more together than either with the camera.
    for key in leads[: 1 if any(each["kind"] == "player" for each in stage.leads) else 2]:
        add(key)
    shown = {panel.key for panel in stage.panels}
    dials |= {each.key: turning_dial(each) for key, each in stage.turnings.items() if key in shown}
    for key in leads:
        add(key)
    for panel in stage.panels:
        if turning := stage.turnings.get(panel.key):
            gestures[panel.key] = {"turns": turning.key, "degrees": DEGREES_A_PIXEL}
        elif isinstance(panel, Clickable) and panel.on_gesture:
            found = pointed_settings(view, panel)
            for key, pointed in found.items() if has_room(*found) else ():
                if not add(key):
                    dials[key] = place_dial(stage, key, pointed.start, pointed.cells)
                if dials[key].kind != "choice":
                    cells = np.round(pointed.cells, 3).tolist()
                    gestures.setdefault(panel.key, {"sets": {}})["sets"][key] = cells
    for key in controls if _is_lesson(stage) else ():
        if has_room(key):
            add(key)
    return [*dials.values()], gestures


def _sweep(stage: Stage, stop: Stop) -> dict[str, Any] | None:
    if not stop.sweep or not (control := control_of(stop.sweep, stage)):
        return None
    values = [value_at(stop.sweep, control, progress) for progress in np.linspace(0, 1, _SWEEP_STEPS + 1)]
    path = [[*map(float, text.split("_"))] for text in values]
    return {"key": stop.sweep.control, "seconds": stop.sweep.seconds, "path": path}


def _sizes(stage: Stage) -> dict[str, tuple[int, int]]:
    """Roughly as a browser would lay out the pictures."""
    sizes = {}
    aside = 0.35 * any(row.aside for row in stage.rows)
    for row in stage.rows:
        shares = sum(other.share or 0.25 for other in stage.rows if other.aside == row.aside)
        height, room = _ROOM[0] * (row.share or 0.25) / shares, _ROOM[1] * (aside if row.aside else 1 - aside)
        for panel in row.panels:
            if isinstance(panel, Picture):
                width = room * panel.share / sum(each.share for each in row.panels)
                sight = stage.sights[panel.key]
                widest = 1.3 if panel.key in stage.turnings else 2.3
                aspect = (
                    np.clip(width / height, 0.7, widest) if sight.fills else np.divide(*sight.home.size[::-1])
                )
                high = min(
                    height, width / aspect, np.sqrt(_MOST_RENDERED / aspect) if panel.sight else height
                )
                sizes[panel.key] = max(round(high), 1), max(round(high * aspect), 1)
    return sizes
