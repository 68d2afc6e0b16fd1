"""One cycle of a motion, averaged over its repeats and freed of where it happened and which way it faced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft, ndimage

from engine.arrays import Array
from engine.records.motion.skeleton import Motion, Skeleton, about_axis, nearest_rotations, rotated

SAMPLES = 48  # to a cycle
_PERIODS = (0.3, 4.0)  # seconds
_REPEATS_BELOW = 0.5  # the difference from one period on, as a share of that between unrelated frames
_AS_GOOD = 0.15  # a shorter period wins over a multiple of it that is better by less than this
# The columns that follow the joints' rotations. Lengths are in units of the skeleton's size, and rates by the cycle.
_SIDEWAYS, _FORWARDS, _TURN, _CLEARANCE, _LOG_DURATION = range(-5, 0)
# Speed and tempo are carried along with little say in a signature. Turning is all that sets some actions apart.
_RATE_WEIGHTS, _DURATION_WEIGHT = np.array([0.2, 0.2, 3]), 0.1


@dataclass(frozen=True, eq=False)
class Cycle:
    """`values` is (SAMPLES, 9 joints + 5): each joint's rotation matrix, then the body's travel and tempo."""

    skeleton: Skeleton
    values: Array
    loops: bool  # False for a gesture that is made once

    @property
    def duration(self) -> float:
        """In seconds."""
        return float(np.exp(self.values[:, _LOG_DURATION].mean() / _DURATION_WEIGHT))

    def on_the_spot(self, phases: ArrayLike) -> Motion:
        """The poses at `phases`, counted in cycles, with the hips at the origin and facing +z."""
        rows = self._rows(phases)
        rotations = nearest_rotations(rows[:, :_SIDEWAYS].reshape(len(rows), -1, 3, 3))
        translations = np.tile(self.skeleton.offsets, (len(rows), 1, 1))
        return Motion(self.skeleton, rotations, translations, self.duration / SAMPLES)

    def path(self, phases: ArrayLike) -> tuple[Array, Array]:
        """(n, 3) the place of the body's lowest point, and (n,) its heading in radians."""
        at = np.asarray(phases, float) * SAMPLES
        steps = self.values[np.arange(int(at.max()) + 2) % SAMPLES, _SIDEWAYS:_CLEARANCE] / (
            _RATE_WEIGHTS * SAMPLES
        )
        headings = np.cumsum(steps[:, 2]) - steps[:, 2]
        moves = (steps[:, 1] + 1j * steps[:, 0]) * np.exp(1j * headings)
        places = resampled(np.cumsum(moves) - moves, at)
        clearance = np.maximum(self._rows(phases)[:, _CLEARANCE], 0)
        size = self.skeleton.size
        return size * np.column_stack([places.imag, clearance, places.real]), resampled(headings, at)

    def motion(self, repeats: int = 1, frame_time: float = 1 / 30) -> Motion:
        """The cycle played `repeats` times along its path, on the floor y = 0."""
        phases = np.arange(0, repeats, frame_time / self.duration)
        motion, (places, headings) = self.on_the_spot(phases), self.path(phases)
        places[:, 1] -= _lowest(motion.skeleton, *motion.in_world())
        motion.rotations[:, 0] = about_axis(1, headings) @ motion.rotations[:, 0]
        motion.translations[:, 0] = places
        return replace(motion, frame_time=frame_time)

    def _rows(self, phases: ArrayLike) -> Array:
        return resampled(self.values, np.asarray(phases, float) * SAMPLES)


def resampled(rows: Array, at: Array) -> Array:
    """Linear interpolation along the first axis, whose end is joined to its start."""
    before = np.floor(at).astype(int)
    share = (at - before).reshape(at.shape + (1,) * (rows.ndim - 1))
    return (1 - share) * rows[before % len(rows)] + share * rows[(before + 1) % len(rows)]


def side_axis(motions: Sequence[Motion]) -> Array:
    """The body's left in the frame of its hips. Forwards is the way these motions travel, else +z at their start."""
    up, forwards = np.zeros(3), np.zeros(3)
    for motion in motions:
        positions, orientations = (each[:, motion.skeleton.hips] for each in motion.in_world())
        travel = np.diff(positions, axis=0) * (1, 0, 1) / motion.skeleton.size
        up += orientations[:, 1].mean(0)
        forwards += np.einsum("tij,ti->j", orientations[1:], travel) + 0.1 * orientations[0, 2]
    side = np.cross(up, forwards)
    return side / length if (length := np.linalg.norm(side)) else np.eye(3)[0]


def find_period(poses: Array, frame_time: float) -> float | None:
    """The frames after which (frames, n) `poses` repeat; None if they do not, for two thirds of a period more."""
    count = len(poses)
    # Weighted by their own spread, so that one waving arm outweighs the tremor of the rest.
    centred = (poses - poses.mean(0)) * poses.std(0)
    energies = np.cumsum((centred**2).sum(1))
    longest = min(int(0.6 * count), int(_PERIODS[1] / frame_time))
    if longest < 4 or energies[-1] < 1e-12 * count:
        return None
    length = fft.next_fast_len(count + longest + 1, real=True)
    products = fft.irfft((np.abs(fft.rfft(centred, length, axis=0)) ** 2).sum(1), length)[: longest + 1]
    lags = np.arange(longest + 1)
    overlapping = energies[count - 1 - lags] + energies[-1] - np.append(0, energies[:longest])
    difference = 1 - 2 * products / overlapping
    before, here, after = difference[:-2], difference[1:-1], difference[2:]
    dips = (
        (here < before) & (here <= after) & (here < _REPEATS_BELOW) & (lags[1:-1] * frame_time >= _PERIODS[0])
    )
    dips &= np.maximum.accumulate(here) > 1  # the poses have really been elsewhere in between
    if not dips.any():
        return None
    best = int(np.argmax(dips & (here < here[dips].min() + _AS_GOOD)))
    bend = before[best] - 2 * here[best] + after[best]
    return float(best + 1 + (before[best] - after[best]) / (2 * bend))


def find_cycle(motion: Motion, side: Array) -> Cycle:
    """The mean of the motion's repeats, or all of a gesture that is made once. `side` is from `side_axis`."""
    skeleton, count = motion.skeleton, len(motion.rotations)
    offsets = np.median(motion.translations, axis=0)
    offsets[: skeleton.hips + 1] = 0
    skeleton = replace(skeleton, offsets=offsets)
    limbs = motion.rotations[:, skeleton.hips + 1 :].reshape(count, -1)
    period = find_period(limbs, motion.frame_time)
    rows = _body_rows(motion, side, period or count, skeleton.size)
    if period:
        values, period = _mean_repeat(rows, *_phases(limbs, period))
    else:
        values = resampled(rows, np.linspace(0, count - 1, SAMPLES))
    values[:, _SIDEWAYS:_CLEARANCE] *= _RATE_WEIGHTS * (period or count)
    values[:, _LOG_DURATION] = _DURATION_WEIGHT * np.log((period or count) * motion.frame_time)
    return Cycle(skeleton, values, period is not None)


def _lowest(skeleton: Skeleton, positions: Array, orientations: Array) -> Array:
    tips = positions + rotated(orientations, skeleton.tips)
    return np.minimum(positions, tips)[:, skeleton.hips :, 1].min(1)


def _body_rows(motion: Motion, side: Array, period: float, size: float) -> Array:
    """A row of `Cycle.values` for each frame, with travel counted by the frame."""
    hips, window = motion.skeleton.hips, max(round(period), 1)
    positions, orientations = motion.in_world()
    left = orientations[:, hips] @ side
    # Averaged over a period, so that the swing of the pelvis stays in the pose and only the course is removed.
    headings = ndimage.uniform_filter1d(
        np.unwrap(np.arctan2(-left[:, 2], left[:, 0])), window, mode="reflect"
    )
    unturn = about_axis(1, -headings)
    rotations = motion.rotations.copy()
    rotations[:, :hips] = np.eye(3)
    rotations[:, hips] = unturn @ orientations[:, hips]
    lowest = _lowest(motion.skeleton, positions, orientations)
    rows = np.column_stack([rotations.reshape(len(rotations), -1), np.zeros((len(rotations), -_SIDEWAYS))])
    rows[:, [_SIDEWAYS, _FORWARDS]] = rotated(unturn, np.gradient(positions[:, hips], axis=0))[:, ::2] / size
    rows[:, _TURN] = np.gradient(headings).mean()
    rows[:, _CLEARANCE] = (lowest - ndimage.grey_opening(lowest, window)) / size
    return rows


def _phases(poses: Array, period: float) -> tuple[Array, Array]:
    """Each frame's phase in cycles, and the strength of the rhythm there, by demodulating the fundamental.

    This follows a tempo that drifts, which cutting at multiples of the period would not.
    """
    window, steady = round(period), np.arange(len(poses)) / period
    carrier = np.exp(-2j * np.pi * steady)[:, None]
    swings = (poses - poses.mean(0)) * carrier
    sums = np.cumsum(np.vstack([np.zeros_like(swings[:1]), swings]), axis=0)
    fundamentals = sums[window:] - sums[:-window]
    typical = np.argmax(ndimage.minimum_filter1d(np.linalg.norm(fundamentals, axis=1), window))
    rhythm = np.pad(fundamentals @ fundamentals[typical].conj(), (window // 2, (window - 1) // 2), "edge")
    return np.maximum.accumulate(steady + np.unwrap(np.angle(rhythm)) / (2 * np.pi)), np.abs(rhythm)


def _mean_repeat(rows: Array, phases: Array, strengths: Array) -> tuple[Array, float]:
    """The mean cycle and its frames. Standing still before or after counts for little, and both ends fade out."""
    wanted = phases[0] + np.arange(int((phases[-1] - phases[0]) * SAMPLES) + 1) / SAMPLES
    frames = np.interp(wanted, phases, np.arange(len(rows)))
    fade = np.clip(4 * np.minimum(wanted - phases[0], phases[-1] - wanted), 1e-3, 1)
    weights = fade * resampled(strengths / (strengths.max() or 1), frames) ** 2 + 1e-9
    sums, totals = np.tile(1e-12 * rows.mean(0), (SAMPLES, 1)), np.full(SAMPLES, 1e-12)
    places = np.arange(len(wanted)) % SAMPLES
    np.add.at(sums, places, weights[:, None] * resampled(rows, frames))
    np.add.at(totals, places, weights)
    return sums / totals[:, None], float(SAMPLES * np.average(np.gradient(frames), weights=weights))
