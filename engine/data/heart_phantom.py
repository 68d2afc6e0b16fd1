"""A synthetic short-axis cine with bright blood, whose left ventricle is known exactly."""

import numpy as np

from engine.arrays import Array
from engine.image.filters import gaussian
from engine.records.cardiac_study import CardiacStudy

_FIELD, _GAP = 180.0, 10.0  # mm: the picture's side, and between slices
_RADIUS, _WALL = 27.0, 8.0  # mm, at the base of the full ventricle
_BLOOD, _MUSCLE, _FAT, _LUNG, _LIVER = 0.8, 0.2, 0.66, 0.04, 0.34
_SYSTOLE = 0.38  # of the beat


def heart_phantom(
    contraction: float = 0.36,
    noise: float = 0.035,
    *,
    slices: int = 8,
    phases: int = 16,
    size: int = 128,
    seed: int = 0,
) -> tuple[CardiacStudy, Array]:
    """The study, base first, and the (slices, t, h, w) bool masks of its cavity, papillary muscles included.

    contraction: the share of its radius that the cavity loses. One part of the wall is weak, and moves less.
    noise: the deviation of the Rician noise. The middle of every picture lies in the cavity.
    """
    random = np.random.default_rng(seed)
    pixel = _FIELD / size
    y, x = (np.mgrid[:size, :size].astype(np.float32) - (size - 1) / 2) * pixel
    frames = np.empty((slices, phases, size, size), np.float32)
    masks = np.empty(frames.shape, bool)
    for index in range(slices):
        depth = index / (slices - 0.45)
        grain = gaussian(random.standard_normal((size, size)).astype(np.float32), 2 / pixel)
        chest = _chest(x, y, depth, grain / grain.std())
        for phase in range(phases):
            squeeze = contraction * _emptying(phase / phases)
            picture, masks[index, phase] = _with_heart(chest, x, y, depth, squeeze)
            picture = gaussian(picture, 0.6) * (1 - (x + y) / 900) * (1 + 0.02 * grain / grain.std())
            real, imaginary = noise * random.standard_normal((2, size, size), np.float32)
            frames[index, phase] = np.minimum(np.hypot(picture + real, imaginary), 1)
    return CardiacStudy(frames, (pixel, pixel), _GAP * np.arange(slices)), masks


def _emptying(time: float) -> float:
    """0 when full and 1 when empty: ejection, fast filling, and the atrium's last push."""
    if time < _SYSTOLE:
        return float(np.sin(np.pi / 2 * time / _SYSTOLE) ** 2)
    late = (time - _SYSTOLE) / (1 - _SYSTOLE)
    return float(0.78 * np.cos(np.pi / 2 * min(late / 0.6, 1)) ** 2 + 0.22 * (1 - late**5))


def _painted(picture: Array, inside: Array, tone: float | Array) -> Array:
    """`inside` is in mm from the region's edge."""
    return picture + np.clip(inside / 1.2 + 0.5, 0, 1) * (tone - picture)


def _oval(x: Array, y: Array, across: float, down: float) -> Array:
    return (1 - np.hypot(x / across, y / down)) * min(across, down)


def _chest(x: Array, y: Array, depth: float, grain: Array) -> Array:
    body = _oval(x - 22, y - 34, 122, 118)
    picture = _painted(np.zeros_like(x), body, _FAT + 0.04 * grain)
    picture = _painted(picture, body - 7 + 0.5 * grain, _MUSCLE + 0.02 * grain)
    picture = _painted(picture, body - 19, _LUNG + 0.25 * np.clip(grain - 1.7, 0, 1))
    liver = np.minimum(_oval(x + 32, y - 82 + 12 * depth, 72, 42), body - 19)
    picture = _painted(picture, liver + 2.5, 0.8 * _FAT)
    picture = _painted(picture, liver, _LIVER + 0.025 * grain)
    return _painted(picture, _oval(x - 60, y - 68, 20, 25), 0.45 + 0.04 * grain)


def _with_heart(chest: Array, x: Array, y: Array, depth: float, squeeze: float) -> tuple[Array, Array]:
    x, y = x - 3 * depth, y + 2 * depth
    distance, angle = np.hypot(x, y), np.arctan2(y, x)
    taper = float(np.sqrt(1 - depth**2.6))
    full = _RADIUS * taper * (1 + 0.04 * np.cos(2 * angle + 1 + depth) + 0.02 * np.cos(3 * angle))
    weakness = 0.75 * np.exp(2.5 * (np.cos(angle - 0.5) - 1) - ((depth - 0.5) / 0.35) ** 2)
    inner = full * (1 - squeeze * (1.1 - weakness))
    outer = np.sqrt(inner**2 + (full + _WALL) ** 2 - full**2)  # muscle keeps its volume, and so thickens
    scale = taper * (1 - 0.55 * squeeze)
    right = _oval(x + 25 * scale, y - 2, 33 * scale, 35 * scale)
    picture = _painted(chest, np.maximum(outer - distance, right + 3) + 1.8 + np.sin(2 * angle), 0.8 * _FAT)
    picture = _painted(picture, right + 3, _MUSCLE)
    picture = _painted(picture, right, 0.92 * _BLOOD)
    picture = _painted(picture, outer - distance, _MUSCLE)
    picture = _painted(picture, inner - distance, _BLOOD)
    if 0.15 < depth < 0.75:
        for turn in (-0.6, 1.3):
            reach = 0.72 * float(inner.flat[np.abs(angle - turn).argmin()])
            papillary = 3.6 * taper - np.hypot(x - reach * np.cos(turn), y - reach * np.sin(turn))
            picture = _painted(picture, papillary, 1.3 * _MUSCLE)
    return picture.astype(np.float32), distance < inner
