"""What the hand can move in a recorded view, and the values at which it may be recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from morphoscope.stage.stage import Stage, Turning

Control = dict[str, Any]
Values = tuple[float, ...]

# How many values each axis of a dial has, rung by rung, as a recording can afford more.
_RUNGS: dict[str, list[tuple[int, ...]]] = {
    "slider": [(count,) for count in (3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 121)],
    "player": [(count,) for count in (2, 4, 7, 12, 20, 30, 45, 60, 90, 121)],
    "choice": [(count,) for count in (2, 3, 4, 6, 8, 12)],
    "disc": [(count, count) for count in (3, 3, 5, 5, 7, 7, 9, 9, 11, 13)],
    "place": [(count, count) for count in (2, 3, 4, 5, 6, 8, 10, 12, 14, 16)],
    "turn": [(8, 1), (12, 1), (18, 1), (24, 1), (36, 1), (24, 3), (36, 3), (48, 3), (48, 5), (72, 5)],
}
_KINDS = {"slider": "slider", "player": "player", "disc": "disc"} | dict.fromkeys(
    ("buttons", "menu", "toggle"), "choice"
)
_MOST_VALUES = 1_201
_TILT, _STEEPEST = 40, 85  # degrees


@dataclass(frozen=True)
class Axis:
    start: float
    values: Values  # ascending, with `start` among them
    wraps: bool = False

    @classmethod
    def of(cls, start: float, values: Any, *, wraps: bool = False) -> "Axis":
        start, *others = (float(f"{value:.6g}") for value in (start, *values))
        return cls(start, tuple(sorted({start, *others})), wraps)

    def spread(self, count: int) -> Values:
        """About so many, evenly spaced, with both ends and the start."""
        if count == 1:
            return (self.start,)
        size, first = len(self.values), self.values.index(self.start)
        if self.wraps:
            places = (first + np.arange(count) * size / count).round().astype(int) % size
        else:
            places = np.linspace(0, size - 1, count).round().astype(int)
            nearest = int(np.abs(places - first).argmin())
            places = np.append(np.delete(places, nearest) if 0 < nearest < count - 1 else places, first)
        return tuple(self.values[place] for place in np.unique(places))


@dataclass(frozen=True)
class Dial:
    key: str
    kind: str
    axes: tuple[Axis, ...]
    move: Callable[[Values], object]

    @property
    def start(self) -> Values:
        return tuple(axis.start for axis in self.axes)

    @property
    def ladder(self) -> list[tuple[Values, ...]]:
        """Ever finer values for its axes, from the start alone."""
        counts = [(1,) * len(self.axes), *_RUNGS[self.kind]]
        return [tuple(map(Axis.spread, self.axes, rung)) for rung in counts]


def control_dial(stage: Stage, control: Control) -> Dial | None:
    """None for a button, a menu of data, or a control with one value."""
    key, kind = control["key"], _KINDS.get(control["kind"])
    if not kind or key in stage.ready_data or key not in stage.on_change:
        return None
    change, value = stage.on_change[key], control["value"]
    if kind == "disc":
        axes = tuple(Axis.of(start, np.linspace(-1, 1, 121).round(3)) for start in value)
    elif kind == "choice":
        names = [name for name, _ in control.get("options", ())] or ["0", "1"]
        axis = Axis.of(names.index(str(value)), range(len(names)))
        return Dial(key, kind, (axis,), lambda at: change(names[int(at[0])])) if names[1:] else None
    else:
        low, high, step = control["low"], control["high"], control["step"]
        steps = np.linspace(0, round((high - low) / step), _MOST_VALUES).round()
        axes = (Axis.of(value, np.minimum(low + np.unique(steps) * step, high).round(9)),)
    return Dial(key, kind, axes, partial(_spell, change)) if axes[0].values[1:] else None


def place_dial(stage: Stage, key: str, start: Values, reached: list[Values]) -> Dial:
    """Of a setting of one or two numbers that has no control, and that a click on a panel has given these values."""
    axes = tuple(
        Axis.of(first, column) for first, column in zip(start, zip(*reached, strict=True), strict=True)
    )
    change = partial(stage.settings.__setitem__, key)
    return Dial(key, "place" if axes[1:] else "slider", axes, partial(_spell, change))


def turning_dial(turning: Turning) -> Dial:
    """Its values are degrees from where the camera stands."""
    azimuth, elevation = turning.angles
    tilts = np.arange(-_TILT, _TILT + 1, 5)
    axes = (
        Axis.of(0, np.arange(-180, 180, 2.5), wraps=True),
        Axis.of(0, tilts[np.abs(elevation + tilts) <= _STEEPEST]),
    )

    def move(by: Values) -> None:
        turning.turn_to(((azimuth + by[0] + 180) % 360 - 180, elevation + by[1]))

    return Dial(turning.key, "turn", axes, move)


def _spell(change: Callable[[str], object], values: Values) -> None:
    change("_".join(f"{value:.10g}" for value in values))
