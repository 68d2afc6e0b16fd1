"""The likelihood does not say where on the canvas a cluster lies. Put it where the images show it on average."""

from dataclasses import replace

import numpy as np

from engine.alignment.transformed.observed import Observed
from engine.alignment.transformed.parameters import Assignment, Parameters
from engine.arrays import Array

_CHANCE = 5.0  # Rayleigh's statistic, which shifts all round the torus pass once in 150
_AGREEING = 0.8  # a mean resultant length that needs no such test
_SEAM = 2.5  # times as sharp as other lines


def offsets(observed: Observed, parameters: Parameters, assignment: Assignment) -> Array:
    """(clusters, 2): the (x, y) by which to move each cluster."""
    moves = np.zeros((len(parameters.weights), 2), int)
    for cluster in np.unique(assignment.labels):
        shifts, mean = assignment.shifts[assignment.labels == cluster], parameters.bases[cluster, 0]
        for axis, side in enumerate(observed.canvas[::-1]):
            resultant = np.exp(2j * np.pi * shifts[:, axis] / side).mean()
            if not observed.wrap or abs(resultant) > min(np.sqrt(_CHANCE / len(shifts)), _AGREEING):
                moves[cluster, axis] = round(np.angle(resultant) * side / (2 * np.pi))
            else:
                moves[cluster, axis] = _by_content(mean.swapaxes(2 - axis, 2))
    return moves


def _by_content(image: Array) -> int:
    """The move along the last axis that puts a seam at the border, or else the detail in the middle."""
    side = image.shape[-1]
    steps = np.square(image - np.roll(image, 1, -1)).mean(0)
    sharpness, typical = steps.mean(0), np.median(steps, 0)
    seam = int(sharpness.argmax())
    # Unlike an object's edge, a seam runs right across.
    if sharpness[seam] > _SEAM * np.sort(sharpness)[-2] and typical[seam] > _SEAM * np.median(typical):
        return -seam
    detail = np.abs(image - np.roll(image, 2, 1)).mean((0, 1))  # along each line
    centre = np.angle(detail @ np.exp(2j * np.pi * np.arange(side) / side)) * side / (2 * np.pi)
    return round(side / 2 - centre)


def moved(parameters: Parameters, moves: Array) -> Parameters:
    bases, variances = (
        np.stack([np.roll(each, move, (-1, -2)) for each, move in zip(planes, moves, strict=True)])
        for planes in (parameters.bases, parameters.variances)
    )
    return replace(parameters, bases=bases, variances=variances)


def centred(observed: Observed, parameters: Parameters, assignment: Assignment) -> Parameters:
    """Each cluster at its images' mean shift and mean angle."""
    result = moved(parameters, offsets(observed, parameters, assignment))
    for cluster in np.unique(assignment.labels):
        directions = np.exp(1j * np.radians(assignment.angles[assignment.labels == cluster]))
        angle = min(observed.angles, key=lambda angle: abs(angle - np.angle(directions.sum(), deg=True)))
        for planes in (result.bases, result.variances):
            planes[cluster] = observed.turned(planes[cluster], angle)
    return result
