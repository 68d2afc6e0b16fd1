"""How landmark searches are scored: on people left out of training, from the mean shape in a jittered box."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Array
from engine.shape.shape_model import ShapeModel

FOLDS = 5
TUNING_FOLD = 0
REPORTED_FOLDS = (1, 2, 3, 4)
JITTER = 0.04
GOOD = 0.05


def split(subjects: Array, fold: int) -> tuple[Array, Array]:
    """Indices of the training and the test images; every fifth person is tested."""
    tested = np.unique(subjects, return_inverse=True)[1] % FOLDS == fold
    return np.flatnonzero(~tested), np.flatnonzero(tested)


def jittered_box(truth: Array, seed: int | tuple[int, ...]) -> Array:
    """The true (left, top, right, bottom) with Gaussian errors in x, y and scale, of 4% of its mean edge."""
    low, high = truth.min(axis=0), truth.max(axis=0)
    noise = np.random.default_rng(seed).normal(0, JITTER, 3)
    centre = (low + high) / 2 + noise[:2] * (high - low).mean()
    half = (high - low) / 2 * (1 + noise[2])
    return np.r_[centre - half, centre + half]


def starts(model: ShapeModel, shapes: Array, tested: Array, repeats: int = 1) -> Iterator[tuple[int, Array]]:
    """Each tested image's index with a (k, 2) start, `repeats` times; the same boxes for every method."""
    for index in map(int, tested):
        for repeat in range(repeats):
            yield index, model.in_box(jittered_box(shapes[index], (index, repeat)))


def error(points: Array, truth: Array) -> float:
    """The mean distance between points, over the mean edge of the true box."""
    return float(np.linalg.norm(points - truth, axis=1).mean() / np.ptp(truth, axis=0).mean())


def summary(errors: list[float] | Array) -> tuple[str, str]:
    """The share of errors under 0.05, and their median."""
    return f"{np.mean(np.less(errors, GOOD)):.0%}", f"{np.median(errors):.4f}"
