"""Measured values: which of them are missing, what range they truly have, and how they are shown."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.pixels import is_colour

_NO_DATA = (-9999, -32768, -32767, -99999, -999999)
_FLOAT_NO_DATA = -1e30  # GIS programs write the lowest float32, give or take a digit
_SAMPLE = 16_384
# Steps of the golden ratio fall in with no row's length, as a stride might.
_PLACES = np.sort(np.arange(_SAMPLE) * 0.6180339887498949 % 1)
_TAIL = 0.005  # the share of the values, at each end, that may be faults
_SPECK = 32  # values; a blob no larger is dust or a cosmic ray
_DIM = 0.25  # of a type's range


def measured(values: ArrayLike, no_data: float | None = None) -> Array:
    """The values with NaN for all that is missing, in floats; the array itself if that changes nothing.

    Missing is what is masked, infinite or equal to `no_data`. Where none is stated, it is one of the
    customary codes, such as -9999, if that lies far below all other values.
    """
    array, hidden = np.ma.getdata(values), np.ma.getmask(values)
    if no_data is not None:
        hidden = hidden | (array == no_data)
    if array.dtype.kind in "if" and array.size:
        lowest, highest = _extremes(array)
        if np.isinf(lowest) or np.isinf(highest):
            hidden = hidden | np.isinf(array)
            lowest = float(array.min(where=np.isfinite(array), initial=np.inf))
        if no_data is None and (lowest in _NO_DATA or lowest < _FLOAT_NO_DATA):
            hidden = hidden | _if_far_below(array, lowest)
    if not np.any(hidden):
        return array
    known = array.astype(np.result_type(array.dtype, np.float32))
    if array.dtype == np.uint8:  # floats have their white at 1
        known /= 255
    known[np.broadcast_to(hidden, array.shape)] = np.nan
    return known


def _if_far_below(array: Array, code: float) -> Array:
    """A signal that clips at -32768, or a sea floor at -9999, has other values close by."""
    rest = (array > code) & np.isfinite(array)
    if not rest.any():
        return rest
    start = array.flat[rest.argmax()]
    low, high = float(array.min(where=rest, initial=start)), float(array.max(where=rest, initial=start))
    return (array == code) & (low - code > min(high - low, abs(code)) / 100)


def true_range(values: Array) -> tuple[float, float]:
    """The least and greatest value of pictures or a volume, without NaN and without a sensor's faults.

    A fault is rare, lies beyond the bulk of the values by more than the bulk's whole span, and is alone, a
    speck, or stuck at one value. So a small bright object counts, and clean data gives its exact ends.
    """
    if not values.size or np.isnan(ends := _extremes(values)).any():
        return 0.0, 0.0
    sample = sampled(values)
    if not sample.size:
        return ends
    tail = int(_TAIL * len(sample))
    sample.sort()  # faster than a partition at two places
    low, high = float(sample[tail]), float(sample[-1 - tail])
    if high == ends[1] and _is_strewn(values, sample, high):
        return true_range(np.where(values == high, np.nan, values))
    span = high - low
    if span == 0:  # a drawing on a flat ground
        return ends
    return (
        ends[0] if ends[0] >= low - span else _true_end(values, low, low - span),
        ends[1] if ends[1] <= high + span else _true_end(values, high, high + span),
    )


def _is_strewn(values: Array, sample: Array, top: float) -> bool:
    """Whether the top value is far above all others, in scattered pixels: more hot ones than the tail holds."""
    rest = sample[sample < top]
    if values.ndim < 2 or len(rest) < 0.9 * len(sample) or not 0 < 4 * np.ptp(rest) < top - rest.max():
        return False
    stuck = (values == top).any(axis=-1) if is_colour(values) else values == top
    touching = (stuck[..., 1:] & stuck[..., :-1]).sum() + (stuck[..., 1:, :] & stuck[..., :-1, :]).sum()
    return bool(touching < stuck.sum() / 2)


def sampled(values: Array) -> Array:
    """A new flat array of the finite ones among some thousands of the values, the same each time."""
    if values.size > _SAMPLE:
        flat = values.reshape(-1) if values.flags.c_contiguous else values.flat
        values = flat[(_PLACES * values.size).astype(np.intp)]
    return values[np.isfinite(values)].astype(np.float64)


def _extremes(values: Array) -> tuple[float, float]:
    return float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))


def _true_end(values: Array, bulk: float, fence: float) -> float:
    """The farthest true value on the side where `fence` lies beyond the `bulk`."""
    sign = 1 if fence > bulk else -1
    beyond = values > fence if sign > 0 else values < fence
    farthest = np.fmax if sign > 0 else np.fmin
    within = float(farthest.reduce(values, None, where=~beyond, initial=values.dtype.type(bulk)))
    places = np.nonzero(beyond)
    heights = sign * (values[places].astype(np.float64) - bulk)
    held = np.isfinite(heights)
    for axis in range(values.ndim - is_colour(values))[-2:]:
        beside = np.zeros(len(heights))
        for step in (-1, 1):
            moved = places[axis] + step
            moved[(moved < 0) | (moved == values.shape[axis])] -= 2 * step * (values.shape[axis] > 1)
            moved = moved.clip(0, values.shape[axis] - 1)
            neighbours = values[(*places[:axis], moved, *places[axis + 1 :])].astype(np.float64)
            beside = np.fmax(beside, sign * (neighbours - bulk))
        held &= beside > heights / 4  # optics spread a true peak along both axes
    true = heights[held]
    if len(true) <= _SPECK or true.min() == true.max():
        return within
    return float(sign * (sign * values[places][held].astype(np.float64)).max())


@dataclass(frozen=True)
class Window:
    """Which values are shown black and white. For a negative, such as a radiograph, `black` is the greater."""

    black: float = 0.0
    white: float = 1.0
    tones: tuple[float, ...] = ()  # at even steps from one to the other, where they do not rise evenly

    @classmethod
    def of(cls, values: Array) -> "Window":
        """One window for all the values: their true range, from zero unless that would waste half the tones."""
        if values.dtype == np.uint8:
            return cls(0, 255)
        low, high = true_range(values)
        black = 0.0 if 0 <= low <= high / 2 or 0 < low == high else low
        return cls(black, high if high > black else black + max(1.0, abs(black)))

    @classmethod
    def as_stored(cls, values: Array) -> "Window":
        """As a viewer shows photos: the type's own range. Values that leave it, or stay dim in it, get `of`."""
        white = np.iinfo(values.dtype).max if values.dtype in (np.uint8, np.uint16) else 1
        own = cls.of(values)
        return cls(0, white) if own.black >= 0 and _DIM * white < own.white <= white else own

    def apply(self, values: Array) -> Array:
        """New float32 values in [0, 1]. What is missing stays NaN."""
        shown = np.subtract(values, self.black, dtype=np.result_type(values, np.float32), order="C")
        shown /= self.white - self.black
        np.clip(shown, 0, 1, out=shown)
        if self.tones:
            shown = np.interp(shown, np.linspace(0, 1, len(self.tones)), self.tones)
        return shown.astype(np.float32, copy=False)

    def shown(self, values: Array) -> Array:
        """`apply`, but bytes that it would not change stay bytes."""
        return values if values.dtype == np.uint8 and self == Window(0, 255) else self.apply(values)

    def value_at(self, share: float) -> float:
        return self.black + share * (self.white - self.black)

    def between(self, start: float, stop: float) -> "Window":
        """The window from one share of this one to another; 0 and 1 give the same."""
        return (
            self if (start, stop) == (0, 1) else Window(self.value_at(start), self.value_at(stop), self.tones)
        )
