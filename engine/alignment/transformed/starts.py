"""Where EM starts. Its posteriors are nearly certain, so it keeps most mistakes of a poor start."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from scipy import fft, ndimage
from scipy.cluster.hierarchy import cut_tree, ward
from scipy.spatial.distance import pdist

from engine.alignment.transformed.centring import centred
from engine.alignment.transformed.em import em_pass
from engine.alignment.transformed.observed import Observed
from engine.alignment.transformed.parameters import Assignment, Parameters
from engine.arrays import Array
from engine.multilinear.pca import pca
from engine.progress import report

_SEARCH_PIXELS = 72 * 72
_SEARCH_IMAGES, _IMAGES_A_CLUSTER = 200, 30
_ROUNDS = 3  # of splitting and merging
_GAIN = 1e-3  # nats a pixel, for a round to have been worth it
_CAUTION = 2.0  # times the noise that a mean is expected to hold
_HOT = 40.0  # the first noise of a blurred start, in the images' variances
_TASK = "Searching for a good start"


@dataclass(frozen=True, eq=False)
class _Trial:
    parameters: Parameters
    assignment: Assignment

    @property
    def score(self) -> float:
        return self.assignment.log_likelihood


Start: TypeAlias = Literal["search", "groups", "mean"]


def plain_start(observed: Observed, clusters: int, random: np.random.Generator) -> Parameters:
    """The paper's start: every cluster at the plain mean, with a little noise to tell them apart."""
    mean = _extended(observed, observed.images.mean(0))
    return Parameters.about(mean + 0.02 * random.standard_normal((clusters, *mean.shape)), _HOT)


def searched_start(observed: Observed, clusters: int, random: np.random.Generator) -> Parameters:
    """The likelier of two kinds of start, improved by splitting and merging, all on a sample of small copies.

    One start aligns all the images and then groups them, which suits things that look alike, such as faces. The
    other grows too many clusters from single images and drops the least needed, which suits things that do not.
    """
    small = _sample(observed, clusters, random)
    report(_TASK, 0)
    averages = [plain_start(small, 1, random), _seeded(small, 1, random)]
    if small.shifts and not small.wrap:
        averages.append(_by_middles(small, random))
    best = _likeliest(*(_improve(small, average, 4) for average in averages))
    if clusters > 1:
        best = _improve(small, _split(small, best, clusters), 3)
    report(_TASK, 0.2)
    grown = _improve(small, _seeded(small, 2 * clusters + 1, random), 3)
    best = _likeliest(best, _merge(small, grown, clusters))
    for done in range(_ROUNDS):
        report(_TASK, 0.5 + 0.5 * done / _ROUNDS)
        trial = _merge(small, _improve(small, _split(small, best, 2), 2), clusters)
        gain = (trial.score - best.score) / small.images[0].size
        best = trial if gain > 0 else best
        if gain < _GAIN:
            break
    return _enlarged(centred(small, best.parameters, best.assignment), small, observed)


def grouped_start(observed: Observed, clusters: int, random: np.random.Generator) -> Parameters:
    """The plain mean of each group that the search finds, which leaves all the aligning to EM."""
    if clusters == 1:
        return plain_start(observed, clusters, random)
    searched = searched_start(observed, clusters, random)
    labels, means = em_pass(observed, searched)[0].labels, searched.bases[:, 0].copy()
    for cluster in np.unique(labels):
        means[cluster] = _extended(observed, observed.images[labels == cluster].mean(0))
    return Parameters.about(means, _HOT)


STARTS = {"search": searched_start, "groups": grouped_start, "mean": plain_start}


def _likeliest(*trials: _Trial) -> _Trial:
    return max(trials, key=lambda trial: trial.score)


def _sample(observed: Observed, clusters: int, random: np.random.Generator) -> Observed:
    chosen = random.permutation(len(observed))[: max(_SEARCH_IMAGES, _IMAGES_A_CLUSTER * clusters)]
    images = observed.images[chosen].astype(np.float32)
    scale = np.sqrt(_SEARCH_PIXELS / np.prod(observed.frame))
    if scale < 1:
        zoom = (1, 1, *(max(scale, min(1, 8 / side)) for side in observed.frame))
        mode = "grid-wrap" if observed.wrap else "reflect"
        smooth = ndimage.gaussian_filter(images, (0, 0, 0.5 / zoom[2], 0.5 / zoom[3]), mode=mode)
        images = ndimage.zoom(smooth, zoom, order=1, mode=mode, grid_mode=True)
    return replace(observed, images=images)


def _enlarged(parameters: Parameters, small: Observed, observed: Observed) -> Parameters:
    if small.frame == observed.frame:
        return parameters
    scales = np.divide(small.frame, observed.frame)
    places = [(line + 0.5) * scale - 0.5 for line, scale in zip(_coordinates(observed), scales, strict=True)]
    grid = np.meshgrid(*places, indexing="ij")
    means = [
        [ndimage.map_coordinates(plane, grid, order=1, mode="grid-wrap") for plane in mean]
        for mean in parameters.bases[:, 0]
    ]
    return Parameters.about(np.array(means))


def _improve(observed: Observed, parameters: Parameters, passes: int) -> _Trial:
    for _ in range(passes):
        assignment, following = em_pass(observed, _denoised(observed, parameters))
        trial = _Trial(parameters, assignment)
        # Turns are about the frame's centre, and reach only so far each way.
        parameters = centred(observed, following, assignment) if len(observed.angles) > 1 else following
    return trial


def _denoised(observed: Observed, parameters: Parameters) -> Parameters:
    """Wiener's filter on the means, and smooth variances.

    A mean holds some of its own images' noise, by which they would know it and stay, however wrongly.
    """
    means = parameters.bases[:, 0]
    spectra = fft.rfft2(means)
    power = ndimage.uniform_filter(
        np.square(np.abs(spectra)).mean(1), (1, 5, 5), mode=("wrap", "wrap", "mirror")
    )
    counts = np.maximum(len(observed) * parameters.weights, 1)
    noise = _CAUTION * parameters.noise * np.prod(observed.canvas) ** 2 / np.prod(observed.frame) / counts
    gains = power / (power + noise[:, None, None])
    means = fft.irfft2(spectra * gains[:, None], observed.canvas)
    return replace(parameters, bases=means[:, None], variances=_smoothed(parameters.variances, 2))


def _smoothed(planes: Array, sigma: float = 1) -> Array:
    return ndimage.gaussian_filter(planes, sigma, axes=(-2, -1))


def _seeded(observed: Observed, count: int, random: np.random.Generator) -> Parameters:
    """Single images as means, smoothed so that an image does not recognise its own noise."""
    chosen = random.choice(len(observed), count, replace=count > len(observed))
    return Parameters.about(_extended(observed, _smoothed(observed.images[chosen])))


def _by_middles(observed: Observed, random: np.random.Generator) -> Parameters:
    """The average of images aligned by their middles, since borders that shifting brought in can mislead."""
    rows, columns = (slice(side // 6, side - side // 6) for side in observed.frame)
    middles = replace(observed, images=observed.images[..., rows, columns])
    found = _improve(middles, _seeded(middles, 1, random), 4).assignment
    shifts = found.shifts - np.median(found.shifts, 0).astype(int)
    aligned = np.stack([observed.aligned(at, shift, found.angles[at]) for at, shift in enumerate(shifts)])
    return Parameters.about(np.nansum(aligned, 0)[None] / (np.isfinite(aligned).sum(0) + 0.1))


def _coordinates(observed: Observed) -> list[Array]:
    """Of the canvas's rows and columns, whose far ends lie before the frame."""
    margins = [(side - frame) // 2 for side, frame in zip(observed.canvas, observed.frame, strict=True)]
    return [
        np.roll(np.arange(side) - margin, -margin)
        for side, margin in zip(observed.canvas, margins, strict=True)
    ]


def _extended(observed: Observed, planes: Array) -> Array:
    """Planes of the frame, with their edges repeated over the canvas."""
    rows, columns = _coordinates(observed)
    return planes.take(rows, -2, mode="clip").take(columns, -1, mode="clip")


def _split(observed: Observed, trial: _Trial, ways: int) -> Parameters:
    """Each cluster as `ways` clusters, by Ward's grouping of its aligned images' principal coordinates."""
    parameters, found = trial.parameters, trial.assignment
    means = np.repeat(parameters.bases[:, 0], ways, 0)
    for cluster, variance in enumerate(parameters.variances):
        members = np.flatnonzero(found.labels == cluster)
        if len(members) < ways:
            continue
        aligned = found.aligned(observed, members)
        seen = ~np.isnan(aligned)
        residuals = np.where(seen, aligned - parameters.bases[cluster, 0].astype(aligned.dtype), 0)
        # Pixels that few images show would group the images by their shifts.
        trust = seen.mean(0) ** 4 / variance**0.25
        rows = _smoothed(residuals * trust.astype(aligned.dtype)).reshape(len(members), -1)
        leading = pca(rows - rows.mean(0), ways + 1)
        strengths = np.sqrt(np.maximum(leading.singular_values**2 - np.median(leading.spectrum), 0))
        groups = cut_tree(ward(pdist(leading.mixtures * strengths)), ways).ravel()
        for group in range(ways):
            inside = groups == group
            means[ways * cluster + group] += residuals[inside].sum(0) / (seen[inside].sum(0) + 0.1)
    weights = np.repeat(parameters.weights / ways, ways)
    return Parameters(means[:, None], np.repeat(parameters.variances, ways, 0), weights, parameters.noise)


def _merge(observed: Observed, trial: _Trial, clusters: int) -> _Trial:
    """Drop, one at a time, the cluster whose images the others explain best."""
    while (count := len(trial.parameters.weights)) > clusters:
        kept, joint = np.arange(count), trial.assignment.joint
        # The others take over the dropped clusters' images before more than half the surplus has gone.
        while len(kept) > (count + clusters) // 2:
            without = [np.delete(kept, at) for at in range(len(kept))]
            kept = max(without, key=lambda others: joint[:, others].max(1).sum())
        trial = _improve(observed, trial.parameters.only(kept), 3 if len(kept) == clusters else 2)
    return trial
