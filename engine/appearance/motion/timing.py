"""Aligning cycles in time, so that a sample means the same moment in each."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.records.motion.cycles import SAMPLES, Cycle, resampled

_ROUNDS = 3
_STIFFNESS = 0.1  # the cost of a step off the diagonal, as a share of the mean cost of a match


def aligned(cycle: Cycle, template: Array) -> Cycle:
    """A loop is started where it best matches the template's values; a gesture is warped in time to them."""
    values = cycle.values
    times = np.arange(SAMPLES) + best_shift(values, template) if cycle.loops else _warp(values, template)
    return replace(cycle, values=resampled(values, times))


def aligned_together(cycles: Sequence[Cycle]) -> Array:
    """(cycles, SAMPLES, n) values, each aligned to the mean of them all."""
    values = cycles[0].values[None]
    for _ in range(_ROUNDS):
        template = values.mean(0)
        values = np.array([aligned(cycle, template).values for cycle in cycles])
    return values


def best_shift(values: Array, template: Array) -> float:
    """In samples, to an eighth of one: the peak of the circular cross-correlation."""
    spectrum = (np.fft.rfft(values, axis=0) * np.fft.rfft(template, axis=0).conj()).sum(1)
    return float(np.argmax(np.fft.irfft(spectrum, 8 * SAMPLES)) / 8)


def _warp(values: Array, template: Array) -> Array:
    """Dynamic time warping: for each sample of the template, the time in `values`, which advances by 0, 1 or 2."""
    ours, theirs = values - values.mean(0), template - template.mean(0)
    costs = (theirs**2).sum(1)[:, None] + (ours**2).sum(1) - 2 * theirs @ ours.T
    penalties = _STIFFNESS * costs.mean() * np.array([[1], [0], [1]])
    totals, advances = np.full(SAMPLES + 2, np.inf), np.zeros((SAMPLES, SAMPLES), int)
    totals[2] = 0
    for row in range(1, SAMPLES):
        options = np.array([totals[2:], totals[1:-1], totals[:-2]]) + penalties
        advances[row], totals[2:] = options.argmin(0), options.min(0) + costs[row]
    times = np.full(SAMPLES, SAMPLES - 1)
    for row in range(SAMPLES - 1, 0, -1):
        times[row - 1] = times[row] - advances[row, times[row]]
    steady = np.arange(SAMPLES)
    return np.clip(steady + ndimage.gaussian_filter1d(times - steady, 1.5, output=float), 0, SAMPLES - 1)
