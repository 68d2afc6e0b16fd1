"""What a click on each part of a panel sets, as a table, found by clicking there."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from engine.errors import InputError
from morphoscope.recording.dials import Values
from morphoscope.stage.panels import Chart, Diagram, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.view import View

COLUMNS, ROWS = 48, 32
_TRIALS = [(x, y) for x in (0.13, 0.46, 0.88) for y in (0.17, 0.55, 0.86)]
_TINY = 1e-6  # of a screen pixel, so that no click falls within reach of a handle

Clickable = Picture | Chart | Diagram


@dataclass(frozen=True)
class Pointed:
    start: Values
    cells: list[Values]  # row by row, from the top left


def pointed_settings(view: View, panel: Clickable) -> dict[str, Pointed]:
    """By setting. Nothing where a click does nothing, or is hand work, for which no table could stand in."""
    before = view.settings.all()
    with suppress(InputError, ValueError, KeyError):
        trials = [_after_click(view, panel, x, y) for x, y in _TRIALS]
        keys = [key for key in before if any(trial.get(key) != before[key] for trial in trials)]
        starts = {key: _numbers(before[key]) for key in keys}
        if keys and not any(view.desk.is_by_hand(key) or start[2:] for key, start in starts.items()):
            spots = (((x + 0.5) / COLUMNS, (y + 0.5) / ROWS) for y in range(ROWS) for x in range(COLUMNS))
            cells = [_after_click(view, panel, *spot) for spot in spots]
            return {key: Pointed(starts[key], [_numbers(cell[key]) for cell in cells]) for key in keys}
    return {}


def _after_click(view: View, panel: Clickable, across: float, down: float) -> dict[str, str]:
    if isinstance(panel, Picture):
        x_range, y_range = (panel.home.left, panel.home.right), (panel.home.bottom, panel.home.top)
        if panel.sight:
            seen = panel.sight.crop
            x_range, y_range = (seen.left, seen.right), (seen.bottom, seen.top)
    else:
        x_range, y_range = panel.x_range, panel.y_range
    x, y = float(np.interp(across, (0, 1), x_range)), float(np.interp(down, (0, 1), y_range[::-1]))
    desk = view.desk
    with view.settings.put_back():
        try:
            with desk.acting():
                for phase in ("down", "up") if panel.on_gesture else ():
                    panel.on_gesture(Gesture(panel.key, phase, x, y, _TINY))  # type: ignore[misc]
            if desk.can_turn(back=True):
                raise InputError("It is hand work.")
            return view.settings.all()
        finally:
            if desk.can_turn(back=True):
                desk.turn(back=True)


def _numbers(text: str) -> Values:
    return tuple(map(float, text.split("_")))
