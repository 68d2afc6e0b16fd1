"""A pair of images with what has been worked out about it."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np

from engine.alignment.flow import SMOOTHNESS, FlowLevel, flow_levels, grey_pair
from engine.alignment.flow_fields import enlarge, lengths
from engine.alignment.lucas_kanade import single_scale_flow
from engine.arrays import Array
from engine.data.flow_pairs import FlowPair
from engine.formats.images import reduced_shape, resize
from engine.pixels import to_bytes

SHOWN_PIXELS = 600_000  # larger frames are reduced for the screen, and exported at full size

Result = TypeVar("Result")


class Study:
    def __init__(self, original: FlowPair, first_window: tuple[int, int] | None = None) -> None:
        self.original, self.first_window = original, first_window
        self.pair = _reduced(original)
        self.first, self.second = grey_pair(self.pair.first, self.pair.second)
        self.pictures = to_bytes(self.pair.first), to_bytes(self.pair.second)
        self._other_levels = lru_cache(2)(self._solve)
        self._recall = lru_cache(24)(lambda work, *arguments: work(self, *arguments))

    def recall(self, work: Callable[..., Result], *arguments: Any) -> Result:
        """`work(self, *arguments)`, remembered no longer than this study lives."""
        return self._recall(work, *arguments)

    def levels(self, smoothness: float) -> tuple[FlowLevel, ...]:
        return self._usual_levels if smoothness == SMOOTHNESS else self._other_levels(smoothness)

    def flow(self, smoothness: float, index: int = -1) -> Array:
        """That level's flow, at the size of the images."""
        level = self.levels(smoothness)[index]
        return level.flow if level.scale == 1 else enlarge(level.flow, self.first.shape, level.scale)

    def _solve(self, smoothness: float) -> tuple[FlowLevel, ...]:
        return flow_levels(self.first, self.second, smoothness=smoothness)

    @cached_property
    def _usual_levels(self) -> tuple[FlowLevel, ...]:
        return self._solve(SMOOTHNESS)

    def code(self, pair_code: str) -> str:
        """Python that gives `first` and `second` as they are here, from Python that gives them as they came."""
        lines = [pair_code, "from engine.alignment.flow import grey_pair"]
        if self.pair is not self.original:
            shape = self.first.shape
            lines += ["from engine.formats.images import resize"]
            lines += [f"first, second = resize(first, {shape}), resize(second, {shape})  # as on screen"]
        return "\n".join([*lines, "first, second = grey_pair(first, second)"])

    @cached_property
    def baseline(self) -> Array:
        return single_scale_flow(self.first, self.second)

    @cached_property
    def fastest(self) -> float:
        """The speed that gets full colour."""
        flow = self.flow(SMOOTHNESS) if self.pair.truth is None else self.pair.truth
        return max(float(np.nanpercentile(lengths(flow), 99)), 0.5)


def _reduced(pair: FlowPair) -> FlowPair:
    height, width = pair.first.shape[:2]
    if height * width <= SHOWN_PIXELS:
        return pair
    shape = reduced_shape((height, width), SHOWN_PIXELS)
    truth = pair.truth
    if truth is not None:
        rows, columns = (
            ((np.arange(new) + 0.5) * old / new).astype(int)
            for new, old in zip(shape, (height, width), strict=True)
        )
        truth = truth[np.ix_(rows, columns)] * np.array([shape[1] / width, shape[0] / height], np.float32)
    return FlowPair(resize(pair.first, shape), resize(pair.second, shape), truth)
