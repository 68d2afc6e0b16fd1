"""The components that EM starts with."""

from dataclasses import replace

import numpy as np
from scipy import ndimage

from engine.alignment.transformed.em import em_pass
from engine.alignment.transformed.observed import Observed
from engine.alignment.transformed.parameters import Assignment, Parameters
from engine.arrays import Array
from engine.multilinear.pca import pca

_IMAGES = 300
_TRUST = 0.25  # in one noisy image as a mean: at full strength, empty canvas would fit the others better
_DETAIL = 1 / 32  # of the frame: detail lies between this blur and half of it


def faint_components(parameters: Parameters, count: int, random: np.random.Generator) -> Parameters:
    clusters, _, *shape = parameters.bases.shape
    faint = 0.02 * random.standard_normal((clusters, count, *shape))
    return replace(parameters, bases=np.concatenate([parameters.bases, faint], 1))


def principal_components(
    observed: Observed, parameters: Parameters, random: np.random.Generator
) -> Parameters:
    """Replace faint components by the PCA of images aligned as they are, or by their detail if that is likelier.

    To a model without components, light from the side looks like a shift. Detail is not misled so.
    """
    sample = replace(observed, images=observed.images[random.permutation(len(observed))[:_IMAGES]])
    found = [em_pass(sample, replace(parameters, bases=parameters.bases[:, :1]))[0]]
    if observed.shifts:
        sigma = max(1.5, _DETAIL * min(observed.frame))
        details = replace(sample, images=_detail(sample.images, sigma))
        # The mean of misaligned images has each edge several times, so a typical image stands for it.
        typical = found[0].joint.argmax(0)
        means = Parameters.about(_TRUST * np.nan_to_num(found[0].aligned(details, typical)))
        for _ in range(5):
            by_detail, means = em_pass(details, means)
        found.append(by_detail)
    candidates = [em_pass(sample, _analysed(sample, parameters, each))[1] for each in found]
    return max(candidates, key=lambda candidate: em_pass(sample, candidate)[0].log_likelihood)


def _detail(planes: Array, sigma: float) -> Array:
    fine, coarse = (ndimage.gaussian_filter(planes, width, axes=(-2, -1)) for width in (sigma / 2, sigma))
    detail = fine - coarse
    return detail / (detail.std() or 1)


def _analysed(observed: Observed, parameters: Parameters, found: Assignment) -> Parameters:
    bases = parameters.bases.copy()
    for cluster in np.unique(found.labels):
        aligned, basis = found.aligned(observed, np.flatnonzero(found.labels == cluster)), bases[cluster]
        basis[0] += np.nansum(aligned - basis[0], 0) / np.maximum(np.isfinite(aligned).sum(0), 1)
        rows = np.nan_to_num(aligned - basis[0]).reshape(len(aligned), -1)
        leading = pca(rows, min(len(basis), len(rows)) - 1).scaled_axes() / np.sqrt(len(rows))
        basis[1 : 1 + len(leading)] = leading.reshape(-1, *basis.shape[1:])
    return replace(parameters, bases=bases)
