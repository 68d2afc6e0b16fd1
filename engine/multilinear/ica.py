"""FastICA (Hyvarinen 1999), and multilinear ICA (Vasilescu and Terzopoulos 2005)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.multilinear import als
from engine.multilinear.bases import eigenpairs, signs
from engine.multilinear.modes import largest_magnitude, unfold
from engine.multilinear.ranks import checked_complete, checked_factor_ranks, checked_ranks
from engine.parallel import parallel_map
from engine.progress import report
from engine.stopping import Convergence

TOLERANCE = 1e-4
MAX_STEPS = 200
SAMPLES = 40_000
_BLOCK = 1 << 15  # numbers: a block and its responses stay in a core's cache
_SHARE = 10  # blocks: fewer are not worth another thread
_SINGLE_RANGE = 1e4  # of deviations: within it, whitening in float32 keeps three digits of the weakest
_RESOLVED = 1e-12  # of the strongest direction's energy


@dataclass(frozen=True, eq=False)
class ICA:
    """signals = mixing @ sources, where the sources have unit variance. The strongest come first."""

    mixing: Array  # (signals, components)
    unmixing: Array  # (components, signals)
    history: tuple[float, ...]  # 1 - cosine of the largest turn that a component made, at each step
    stop_reason: Convergence


@dataclass(frozen=True, eq=False)
class MICA:
    core: Array  # S: (*ranks, pixels)
    modes: tuple[ICA, ...]

    @property
    def factors(self) -> tuple[Array, ...]:
        """C_n = U_n W_n^-1: (levels, rank), not orthogonal."""
        return tuple(mode.mixing for mode in self.modes)

    def reconstruct(self) -> Array:
        return als.expand(self.core, dict(enumerate(self.factors)))


def ica(signals: ArrayLike, components: int) -> ICA:
    """Independent components of (signals, samples), inside their leading principal subspace.

    components: fewer come back if the signals vary in fewer directions.
    """
    array = checked_complete(signals)
    if array.ndim != 2:
        raise InputError(f"The signals have shape {array.shape}. Give one row of samples for each signal.")
    (components,) = checked_ranks([components], array.shape[:1])
    peak = largest_magnitude(array)
    mean, step = array.mean(1, float, keepdims=True), max(_BLOCK // len(array), 256)
    starts = range(0, array.shape[1], step)

    def centred(start: int) -> Array:
        block = array[:, start : start + step] - mean
        block *= 1 / peak
        return block

    def summarised(start: int) -> tuple[Array, Array]:
        block = centred(start)
        return block @ block.T, block.astype(np.float32)

    with one_blas_thread():
        gram, blocks = np.zeros((len(array),) * 2), []
        for part, block in parallel_map(summarised, starts):
            gram += part
            blocks.append(block)
        energies, axes = eigenpairs(gram / array.shape[1])
        count = min(components, int(np.count_nonzero(energies > max(_RESOLVED * energies[0], 1e-28))))
        if not count:
            raise InputError(
                "The samples are all the same, so they have no components. Give some that differ."
            )
        axes, deviations = axes[:, :count], np.sqrt(energies[:count])
        whitening = (axes / deviations).T
        if deviations[0] < _SINGLE_RANGE * deviations[-1]:
            single = whitening.astype(np.float32)
            for block in blocks:
                block[:count] = single @ block
            white = [block[:count] for block in blocks]
        else:
            white = [(whitening @ centred(start)).astype(np.float32) for start in starts]
        rotation, history = _rotation(white)
    mixing, unmixing = axes * deviations @ rotation.T, rotation @ whitening
    order = np.argsort(-np.square(mixing).sum(0), kind="stable")
    sign = signs(mixing[:, order])
    reason = Convergence.of(history[-1] < TOLERANCE)
    return ICA(mixing[:, order] * sign * peak, unmixing[order] * sign[:, None] / peak, history, reason)


def _cube(projections: Array) -> tuple[Array, Array]:
    """g(y) = y^3, and the sum of g' along each row."""
    squares = projections * projections
    return np.multiply(projections, squares, out=projections), 3 * squares.sum(1)


def _tanh(projections: Array) -> tuple[Array, Array]:
    responses = np.tanh(projections, out=projections)
    return responses, responses.shape[1] - np.vecdot(responses, responses)


def _rotation(white: Sequence[Array]) -> tuple[Array, tuple[float, ...]]:
    """With g = tanh, for (components, samples) blocks of the whitened signals."""
    rotation = np.eye(len(white[0]))
    if len(white) > 2 * _SHARE:
        # Most steps go on finding the right basin. An eighth of many samples shows it as well, and the cube
        # finds it in half as many steps, though it is too easily swayed by outliers to have the last word.
        for response, steps in (_cube, 6), (_tanh, 3):
            rotation, _ = _fixed_point(white[::8], rotation, response, steps)
    return _fixed_point(white, rotation, _tanh, MAX_STEPS)


def _fixed_point(
    white: Sequence[Array], rotation: Array, response: Callable[[Array], tuple[Array, Array]], steps: int
) -> tuple[Array, tuple[float, ...]]:
    """Repeats W <- E[g(W x) x^T] - diag(E[g'(W x)]) W, kept orthogonal."""
    count, samples = len(white[0]), sum(block.shape[1] for block in white)
    shares = [white[start : start + _SHARE] for start in range(0, len(white), _SHARE)]
    history: list[float] = []

    def moments(share: Sequence[Array]) -> Array:
        total, turned = np.zeros((count, count + 1)), rotation.astype(np.float32)
        for block in share:
            responses, slopes = response(turned @ block)
            total[:, :-1] += responses @ block.T
            total[:, -1] += slopes
        return total

    while len(history) < steps:
        report("Finding independent components", len(history) / steps)
        means = np.sum(list((parallel_map if len(shares) > 1 else map)(moments, shares)), 0) / samples
        left, _, right = np.linalg.svd(means[:, :-1] - means[:, -1:] * rotation)
        previous, rotation = rotation, left @ right
        history.append(float(1 - np.abs(np.vecdot(previous, rotation)).min()))
        if history[-1] < TOLERANCE:
            break
    report("Finding independent components", 1.0)
    return rotation, tuple(history)


def sampled_pixels(tensor: Array, others: int) -> Array:
    """Enough of the last axis, at fixed random places, for `SAMPLES` columns when each place gives `others`."""
    pixels, count = tensor.shape[-1], -(-SAMPLES // others)
    if count >= pixels:
        return tensor
    return tensor[..., np.sort(np.random.default_rng(0).choice(pixels, count, replace=False))]


def mode_icas(tensor: Array, ranks: Sequence[int]) -> tuple[ICA, ...]:
    """D_(n) = C_n K_n, where the rows of K_n are as independent as can be."""
    images = prod(tensor.shape[:-1])
    return tuple(
        ica(unfold(sampled_pixels(tensor, images // tensor.shape[mode]), mode), rank)
        for mode, rank in enumerate(ranks)
    )


def independent_core(tensor: Array, modes: Sequence[ICA]) -> Array:
    """S = D x_1 C_1^+ ... x_N C_N^+."""
    return als.project(tensor, {mode: each.unmixing.T for mode, each in enumerate(modes)}, np.float64)


def mica(tensor: ArrayLike, ranks: Sequence[int]) -> MICA:
    """D = S x_1 C_1 ... x_N C_N, by one ICA for each factor.

    tensor: (*levels, pixels), of any real dtype and scale. A large one's statistics come from a sample of pixels.
    ranks: one for each axis but the last.
    """
    array = checked_complete(tensor)
    modes = mode_icas(array, checked_factor_ranks(ranks, array.shape))
    return MICA(independent_core(array, modes), modes)
