"""Pictures of a few things, each shifted at random and drowned in noise, with the truth."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.synthetic_faces import stranger
from engine.formats.images import resize
from engine.late_imports import IMPORTING_SCIKIT_LEARN
from engine.pixels import to_float

_DIGITS = (0, 2, 4, 7)
_PEOPLE = (1, 2, 3, 4)
_LIGHTS = (-50, -25, 0, 25, 50)  # azimuths


@dataclass(frozen=True, eq=False)
class Scattered:
    images: Array  # (n, h, w[, 3]) float32
    labels: Array  # (n,)
    shifts: Array  # (n, 2) of (x, y)


def scatter(
    pictures: Array,
    labels: Array,
    reach: int,
    noise: float,
    seed: int,
    mode: str = "grid-wrap",
    turn: float = 0,
) -> Scattered:
    """Each picture turned by up to `turn` degrees, shifted by up to `reach` pixels each way, and given Gaussian noise.

    mode: what comes in at the edge, as in scipy.ndimage: "grid-wrap", "nearest" or "constant" (black).
    """
    random = np.random.default_rng(seed)
    shifts = random.integers(-reach, reach + 1, (len(pictures), 2))
    images = to_float(pictures).copy()
    for image, (x, y) in zip(images, shifts, strict=True):
        if turn:
            image[:] = ndimage.rotate(
                image, random.uniform(-turn, turn), reshape=False, order=1, mode="nearest"
            )
        image[:] = ndimage.shift(image, (y, x, 0)[: image.ndim], order=0, mode=mode)
    return Scattered(images + noise * random.standard_normal(images.shape, np.float32), labels, shifts)


def scattered_digits(noise: float, turn: float = 0) -> Scattered:
    """40 different handwritten examples each of four digits, enlarged from 8 x 8, in frames of 36 x 36."""

    def build() -> dict[str, Array]:
        with IMPORTING_SCIKIT_LEARN:
            from sklearn.datasets import load_digits
        digits = load_digits()
        chosen = np.column_stack([np.flatnonzero(digits.target == digit)[:40] for digit in _DIGITS]).ravel()
        return {"pictures": np.stack([np.pad(resize(digits.images[at] / 16, (20, 20)), 8) for at in chosen])}

    pictures = cached_arrays("scattered-digits", build)["pictures"]
    return scatter(pictures, np.arange(len(pictures)) % len(_DIGITS), 7, noise, 0, turn=turn)


def scattered_faces(noise: float, turn: float = 0) -> Scattered:
    """30 pictures each of four synthetic people, 48 x 48 RGB."""
    labels = np.arange(120) % len(_PEOPLE)
    return scatter(_portraits()[labels, _LIGHTS.index(0)], labels, 9, noise, 0, "nearest", turn)


def scattered_lights(noise: float, turn: float = 0) -> Scattered:
    """100 pictures of one synthetic person, lit from five sides."""
    lights = np.arange(100) % len(_LIGHTS)
    return scatter(_portraits()[0, lights], np.zeros_like(lights), 9, noise, 0, "nearest", turn)


def _portraits() -> Array:
    """(people, lights, 48, 48, 3) uint8."""

    def build() -> dict[str, Array]:
        photos = [
            [resize(stranger(person, (azimuth, 15), size=(96, 96)), (48, 48)) for azimuth in _LIGHTS]
            for person in _PEOPLE
        ]
        return {"pictures": np.array(photos)}

    return cached_arrays("scattered-faces", build)["pictures"]
