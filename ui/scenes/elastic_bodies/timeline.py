"""A run of the simulation as a log of what the visitor did and when, which a link replays exactly."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from engine.deformable.elastic.conditions import Conditions
from engine.deformable.elastic.motion import step
from engine.deformable.elastic.world import State, World
from engine.progress import report
from ui.stage.strokes import Stroke, decode_strokes, encode_strokes

SET, GRAB, RELEASE = 0, 1, 2
UNIT = 1e-3  # of a logged number: a millimetre, or a thousandth of a setting
LAST_STEP = 1200
FIELDS = ("stretch", "bend", "twist", "damping", "gravity", "wind", "friction", "self_collision")


class Deed(NamedTuple):
    """It acts from the step after `step`."""

    step: int
    kind: int
    subject: int = 0  # the index of a field or of a vertex
    x: int = 0  # a field's value, or the hand's place
    y: int = 0
    z: int = 0


def encode_log(log: Sequence[Deed]) -> str:
    columns = np.diff(np.reshape(np.array(log, int), (-1, 6)), axis=0, prepend=0).T
    return encode_strokes([Stroke(np.zeros((1, 2)), tuple(columns.ravel().tolist()))])


def decode_log(text: str) -> tuple[Deed, ...]:
    (stroke,) = decode_strokes(text)
    return tuple(Deed(*row) for row in np.reshape(np.array(stroke.tags, int), (6, -1)).T.cumsum(0).tolist())


def conditions_at(start: Conditions, log: Sequence[Deed], at: int) -> Conditions:
    values = {FIELDS[deed.subject]: deed.x * UNIT for deed in log if deed.kind == SET and deed.step <= at}
    return replace(start, **{name: type(getattr(start, name))(value) for name, value in values.items()})


def held_at(log: Sequence[Deed], at: int) -> Deed | None:
    latest = next((deed for deed in reversed(log) if deed.kind != SET and deed.step <= at), None)
    return latest if latest and latest.kind == GRAB else None


class Timeline:
    """Keeps the states so far, and takes only those steps again that a change of the log affects."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._log: Sequence[Deed] = ()
        self._states = [world.start]

    def states(self, log: Sequence[Deed], until: int) -> list[State]:
        changed = next((pair for pair in zip_longest(self._log, log) if pair[0] != pair[1]), None)
        if changed:
            del self._states[min(deed.step for deed in changed if deed) + 1 :]
        self._log, known = log, len(self._states) - 1
        for at in range(known, until):
            report("Simulating", (at - known) / (until - known))
            held = held_at(log, at)
            grabs = ((held.subject, np.array(held[3:]) * UNIT),) if held else ()
            conditions = conditions_at(self.world.conditions, log, at)
            self._states.append(step(self.world, self._states[-1], conditions, grabs))
        return self._states
