"""Which pixels are the object: a figure that the aligned pictures share, and each picture's own colours."""

import numpy as np
from scipy.ndimage import binary_dilation, label
from scipy.special import expit, logit

from engine.alignment.flow_fields import inverse, pull_back
from engine.alignment.sketches.fields import fields_on
from engine.alignment.sketches.learning import aligned
from engine.arrays import Array
from engine.image.filters import gaussian
from engine.image.ramps import ramp

_LEVELS = 8  # of each colour, in the histograms
_ROUNDS = 5
_DOUBT = 0.003  # the least probability that the figure leaves to either side
_COLOUR_WEIGHT = 1.5


def shared_figure(pictures: Array, weights: Array, edges: Array) -> Array:
    """(h, w): the probability that a pixel of the template belongs to the object.

    It starts as what the template's (h, w) `edges` enclose, seen from all four sides. EM then alternates between
    each picture's colours of figure and ground, and the figure on which the pictures agree.
    """
    sides = [np.rot90(np.maximum.accumulate(np.rot90(edges, turn)), -turn) for turn in range(4)]
    figure = ramp(gaussian(np.min(sides, axis=0), 1.5), 0.15, 0.5)
    colours = [_colour_bins(picture) for picture in aligned(pictures, weights)]
    for _ in range(_ROUNDS):
        figure = np.mean([_posterior(bins, figure) for bins in colours], axis=0)
        figure = gaussian(figure, 1.0)
    pieces = label(figure > 0.2)[0]  # a backdrop that the pictures share may have become a piece of its own
    largest = np.bincount(pieces.ravel(), (figure * (pieces > 0)).ravel()).argmax()
    return np.asarray(figure * binary_dilation(pieces == largest, iterations=4))


def segment(picture: Array, weights: Array, figure: Array) -> Array:
    """The (h, w) bool mask of one picture, from the figure deformed onto it."""
    expected = gaussian(pull_back(figure, inverse(fields_on(figure.shape).flow(weights))), 1.0)
    return np.asarray(_posterior(_colour_bins(picture), expected) > 0.5)


def _colour_bins(picture: Array) -> Array:
    return np.asarray((picture.astype(np.int64) * _LEVELS // 256) @ _LEVELS ** np.arange(3))


def _posterior(bins: Array, prior: Array) -> Array:
    inside, outside = (np.bincount(bins.ravel(), side.ravel()) + 1 for side in (prior, 1 - prior))
    evidence = np.log(inside / inside.sum() * outside.sum() / outside).clip(-3, 3)[bins]
    doubted = prior.clip(_DOUBT, 1 - _DOUBT)
    return np.asarray(expit(_COLOUR_WEIGHT * gaussian(evidence, 1.0) + logit(doubted)))
