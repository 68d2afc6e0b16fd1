"""Which positions of the dials to record, within a size and a time.

Each dial gets a fine line of its own, with the others at rest. What is left goes to one coarser grid of all of them.
"""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median_low
from typing import Any, NamedTuple

from engine.progress import report
from morphoscope.recording.dials import Dial, Values
from morphoscope.recording.packing import write_packs
from morphoscope.recording.recorder import Position, Recorded

Block = tuple[tuple[Values, ...], ...]  # each dial's values along each axis, in all their combinations
Rungs = tuple[int, ...]  # how far up its ladder each dial is

_FOR_LINES = 0.35  # at first; they also get what the grid leaves
_FOR_GRIDS = (0.12, 0.45, 0.9)  # each shows what a frame truly costs, and gives way to a finer one
_MOST_FRAMES = 4_000  # of a grid, whose index comes before the first picture
_LAGS = (0, 0, 1, 3)  # rungs by which lesser dials trail


class Budget(NamedTuple):
    size: float  # bytes
    seconds: float = math.inf


@dataclass
class _Chosen:
    rungs: Rungs
    is_line: bool


class Plan:
    def __init__(
        self,
        dials: Sequence[Dial],
        take: Callable[[Position], Recorded],
        anchor: Position,
        index: dict[str, Any],
        task: str,
    ) -> None:
        """`anchor` is where the other dials rest along a line: a run is worth turning once it has finished."""
        self._dials, self._take, self._anchor, self._index, self._task = dials, take, anchor, index, task
        self._ladders = [dial.ladder for dial in dials]
        self._frames: dict[Position, Recorded] = {}
        self._costs: list[Budget] = []  # of one more frame along each dial
        self._chosen = [_Chosen((0,) * len(dials), False)]

    def record(self, budget: Budget) -> dict[str, bytes]:
        """Gives the packs. They pass the size only if the opening frame alone does."""
        self._packs()
        ends, dials = time.monotonic() + budget.seconds, range(len(self._dials))

        def left(share: float) -> Budget:
            return Budget((budget.size - _size(self._packs())) * share, (ends - time.monotonic()) * share)

        self._costs = [self._measure(at) for at in dials]
        rungs = tuple(max(rung, 1) for rung in self._climb(self._cost_of_lines, left(_FOR_LINES)))
        self._set_lines(rungs, 0)
        if dials[1:]:
            self._add_grid(left)
        size, seconds = left(0.95)
        finer = self._climb(self._cost_of_lines, Budget(size + self._cost_of_lines(rungs).size, seconds))
        self._set_lines(tuple(map(max, rungs, finer)), 0.7)
        while _size(packs := self._packs()) > budget.size and self._chosen[1:]:
            self._thin()
        report(self._task, 1)
        return packs

    def _set_lines(self, rungs: Rungs, done: float) -> None:
        lines = [_Chosen(self._only(at, rung), True) for at, rung in enumerate(rungs)]
        for at, line in enumerate(lines):
            self._draw(line, done + 0.3 * at / len(lines), 0.3 / len(lines))
        self._chosen[1 : 1 + len(lines)] = lines

    def _add_grid(self, left: Callable[[float], Budget]) -> None:
        before, grid, errors = _size(self._packs()), None, Budget(1, 1)
        for number, share in enumerate(_FOR_GRIDS):
            size, seconds = left(share)
            rungs = self._climb(self._cost_of_grid, Budget(size / errors.size, seconds / errors.seconds))
            if _richness(rungs) <= (_richness(grid.rungs) if grid else (1, math.inf)):
                continue
            grid, known, began = _Chosen(rungs, False), len(self._frames), time.monotonic()
            self._draw(grid, 0.3 + 0.13 * number, 0.13)
            if new := (len(self._frames) - known) / _frames_in(self._block(grid)):
                taken, guess = time.monotonic() - began, self._cost_of_grid(rungs)
                added = _size(self._packs(grid)) - before
                errors = Budget(max(added / new / guess.size, 0.01), max(taken / new / guess.seconds, 0.01))
        self._chosen += [grid] if grid else []

    def _only(self, at: int, rung: int) -> Rungs:
        return tuple(rung * (other == at) for other in range(len(self._dials)))

    def _block(self, chosen: _Chosen) -> Block:
        return tuple(
            tuple((value,) for value in resting) if chosen.is_line and not rung else ladder[rung]
            for ladder, rung, resting in zip(self._ladders, chosen.rungs, self._anchor, strict=True)
        )

    def _measure(self, at: int) -> Budget:
        others = [
            each for each in _positions(self._block(_Chosen(self._only(at, 3), True))) if each != self._anchor
        ]
        frames, seconds = [self._frame(self._anchor)], []
        for position in others[len(others) // 8 :: math.ceil(len(others) / 4)]:
            report(self._task, 0)
            began = time.monotonic()
            frames.append(self._frame(position))
            seconds.append(time.monotonic() - began)
        added = _size(write_packs(frames, {})) - _size(write_packs(frames[:1], {}))
        return Budget(added / len(seconds), max(median_low(seconds), 1e-4))

    def _cost_of_lines(self, rungs: Rungs) -> Budget:
        counts = list(zip(map(_count, self._block(_Chosen(rungs, False))), self._costs, strict=True))
        return Budget(sum(n * cost.size for n, cost in counts), sum(n * cost.seconds for n, cost in counts))

    def _cost_of_grid(self, rungs: Rungs) -> Budget:
        counts, frames, seconds, dearest = [*map(_count, self._block(_Chosen(rungs, False)))], 1, 0.0, 1.0
        for at in filter(rungs.__getitem__, self._slowest_first()):
            frames *= counts[at]
            seconds, dearest = seconds + frames * self._costs[at].seconds, max(dearest, self._costs[at].size)
        return Budget(frames * dearest if frames <= _MOST_FRAMES else math.inf, seconds)

    def _climb(self, cost_of: Callable[[Rungs], Budget], budget: Budget) -> Rungs:
        """The dial that is lowest on its ladder goes up, for as long as any can."""
        rungs, free = (0,) * len(self._dials), [*range(len(self._dials))]
        while free:
            at = min(free, key=lambda at: rungs[at] + _LAGS[min(at, len(_LAGS) - 1)])
            higher = (*rungs[:at], rungs[at] + 1, *rungs[at + 1 :])
            cost = cost_of(higher) if higher[at] < len(self._ladders[at]) else None
            if cost and cost.size <= budget.size and cost.seconds <= budget.seconds:
                rungs = higher
            else:
                free.remove(at)
        return rungs

    def _slowest_first(self) -> list[int]:
        """So that a solver runs once for all the frames that show its result."""
        kinds = [dial.kind for dial in self._dials]
        return sorted(
            range(len(kinds)),
            key=lambda at: (kinds[at] == "turn", kinds[at] == "player", -self._costs[at].seconds),
        )

    def _draw(self, chosen: _Chosen, done: float, share: float) -> None:
        order = self._slowest_first()
        positions = sorted(
            _positions(self._block(chosen)), key=lambda position: [position[at] for at in order]
        )
        for number, position in enumerate(positions):
            report(self._task, done + share * number / len(positions))
            self._frame(position)

    def _thin(self) -> None:
        """Where the estimate fell short, the largest block comes one rung down."""
        largest = max(self._chosen[1:], key=lambda chosen: _frames_in(self._block(chosen)))
        at = largest.rungs.index(max(largest.rungs))
        largest.rungs = (*largest.rungs[:at], largest.rungs[at] - 1, *largest.rungs[at + 1 :])
        if not any(largest.rungs):
            self._chosen.pop(self._chosen.index(largest, 1))

    def _frame(self, position: Position) -> Recorded:
        if position not in self._frames:
            self._frames[position] = self._take(position)
        return self._frames[position]

    def _packs(self, *more: _Chosen) -> dict[str, bytes]:
        positions, described = index_of(self._dials, [*map(self._block, [*self._chosen, *more])])
        return write_packs([*map(self._frame, positions)], self._index | described)


def index_of(dials: Sequence[Dial], blocks: Sequence[Block]) -> tuple[list[Position], dict[str, Any]]:
    """The positions of the frames, in the order of their numbers, and what the browser finds them by."""
    numbers: dict[Position, int] = {}
    listed = [
        {
            "values": [values for axes in block for values in axes],
            "frames": [numbers.setdefault(position, len(numbers)) for position in _positions(block)],
        }
        for block in blocks
    ]
    described = [
        {
            "key": dial.key,
            "kind": dial.kind,
            "axes": [(a.start, a.values[0], a.values[-1]) for a in dial.axes],
        }
        for dial in dials
    ]
    return [*numbers], {"dials": described, "blocks": listed}


def _positions(block: Block) -> Iterator[Position]:
    return product(*(product(*axes) for axes in block))


def _count(axes: tuple[Values, ...]) -> int:
    return math.prod(map(len, axes))


def _richness(rungs: Rungs) -> tuple[int, float]:
    return sum(map(bool, rungs)), sum(rungs)


def _frames_in(block: Block) -> int:
    return math.prod(map(_count, block))


def _size(packs: dict[str, bytes]) -> int:
    return sum(map(len, packs.values()))
