"""A run of the simulation as a log of what was done and when, which can be replayed exactly."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.conditions import Conditions
from engine.deformable.elastic.motion import step
from engine.deformable.elastic.world import State, World
from engine.progress import report

SET, GRAB, RELEASE = 0, 1, 2
UNIT = 1e-3  # of a logged number: a millimetre, or a thousandth of a setting
FIELDS = ("stretch", "bend", "twist", "damping", "gravity", "wind", "friction", "self_collision")
_RESUMABLE_EVERY = 20  # steps


class Deed(NamedTuple):
    """It acts from the step after `step`."""

    step: int
    kind: int
    subject: int = 0  # the index of a field or of a vertex
    x: int = 0  # a field's value, or the hand's place
    y: int = 0
    z: int = 0


def conditions_at(start: Conditions, log: Sequence[Deed], at: int) -> Conditions:
    values = {FIELDS[deed.subject]: deed.x * UNIT for deed in log if deed.kind == SET and deed.step <= at}
    return replace(start, **{name: type(getattr(start, name))(value) for name, value in values.items()})


def held_at(log: Sequence[Deed], at: int) -> Deed | None:
    latest = next((deed for deed in reversed(log) if deed.kind != SET and deed.step <= at), None)
    return latest if latest and latest.kind == GRAB else None


class Moment(NamedTuple):
    """What is shown of a `State`, in a sixth of its memory."""

    positions: Array  # (n, 3) float32
    time: float
    strain: float
    kinetic: float
    gravitational: float

    @classmethod
    def of(cls, state: State) -> "Moment":
        return cls(
            state.positions.astype(np.float32), state.time, state.strain, state.kinetic, state.gravitational
        )


class Timeline:
    """Keeps the run so far, and takes few steps again beyond those that a change of the log affects."""

    def __init__(self, world: World) -> None:
        self.world = world
        self._log: Sequence[Deed] = ()
        self._moments = [Moment.of(world.start)]
        self._states = {0: world.start}  # every so many, and the latest few

    def copy(self) -> "Timeline":
        other = Timeline(self.world)
        other._log, other._moments, other._states = self._log, self._moments.copy(), self._states.copy()
        return other

    def run(self, log: Sequence[Deed], until: int, enough: Callable[[], bool] = bool) -> list[Moment]:
        """The start, and the moment after each of `until` steps; or of fewer, once `enough` says so."""
        changed = next((pair for pair in zip_longest(self._log, log) if pair[0] != pair[1]), None)
        if changed:
            first = min(deed.step for deed in changed if deed)
            self._states = {at: state for at, state in self._states.items() if at <= first}
            del self._moments[max(self._states) + 1 :]
        self._log, known = log, len(self._moments) - 1
        for at in range(known, until):
            report("Simulating", (at - known) / (until - known))
            held = held_at(log, at)
            grabs = ((held.subject, np.array(held[3:]) * UNIT),) if held else ()
            conditions = conditions_at(self.world.conditions, log, at)
            self._states[at + 1] = step(self.world, self._states[at], conditions, grabs)
            self._moments.append(Moment.of(self._states[at + 1]))
            if at % _RESUMABLE_EVERY:
                self._states.pop(at - _RESUMABLE_EVERY, None)
            if enough():
                break
        return self._moments[: until + 1]
