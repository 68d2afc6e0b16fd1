"""The eye: a circle for the iris, two parabolas for the lids, and the whites between them."""

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel
from engine.pixels import to_grey
from engine.shape.templates.descent import ANGLE_UNIT, Epoch, Template, parabola
from engine.shape.templates.fields import (
    EDGE,
    INTENSITY,
    PEAK,
    VALLEY,
    brightness_less_redness,
    make_fields,
    sample,
)

_HALF_WIDTH, _RADIUS, _UPPER, _LOWER = 21.0, 9.0, 9.5, 5.5
_PARAMETERS = {
    "x": (0, 48, 95),
    "y": (0, 32, 63),
    "angle": (-10, 0, 10),
    "half_width": (12, _HALF_WIDTH, 32),
    "upper": (2, _UPPER, 20),
    "lower": (1, _LOWER, 15),
    "iris_x": (0, 48, 95),
    "iris_y": (0, 30, 63),
    "radius": (5, _RADIUS, 14),
}
_TERMS = ("valley", "iris edge", "dark iris", "peaks", "lid edges", "whites", "prior")
_TOGETHER = (("x", "iris_x"), ("y", "iris_y"))
_IRIS = {"valley": 0.5, "iris edge": 1.0, "dark iris": 1.0, "prior": 1.0}
_EPOCHS = (
    Epoch("valleys pull the iris", {"valley": 1.0}, _TOGETHER),
    Epoch("edges size the iris", _IRIS, (*_TOGETHER, ("radius",))),
    Epoch("peaks turn the eye", {"peaks": 1.0, "prior": 1.0}, (("x",), ("y",), ("angle",))),
    Epoch(
        "edges and whites shape the lids",
        {"peaks": 0.3, "lid edges": 1.0, "whites": 1.0, "prior": 1.0},
        (("x",), ("y",), ("angle",), ("half_width",), ("upper",), ("lower",)),
    ),
    Epoch(
        "everything settles",
        _IRIS | {"peaks": 0.3, "lid edges": 1.0, "whites": 1.0},
        tuple((name,) for name in _PARAMETERS),
    ),
)
_SAMPLES = 16
_ARC = np.exp(1j * np.linspace(-0.35, 0.8, _SAMPLES // 2))  # of the iris's side, which the lids leave bare
_DISC = np.sqrt((np.arange(24) + 0.5) / 24) * np.exp(2.39996j * np.arange(24))  # evenly spread


@inline
def _prior(parameters: Array) -> float:
    x, y, angle, half_width, upper, lower, iris_x, iris_y, radius = parameters
    centred = 0.002 * (iris_x - x) ** 2 + 0.008 * (iris_y - y + (upper - lower) / 2 + 1) ** 2
    sized = 0.01 * (radius - _RADIUS) ** 2 + 0.005 * (half_width - radius * _HALF_WIDTH / _RADIUS) ** 2
    lids = 0.002 * (upper - _UPPER) ** 2 + 0.003 * (lower - upper * _LOWER / _UPPER) ** 2
    return centred + sized + lids + 0.003 * angle**2


@kernel
def _energies(batch: Array, fields: Array) -> Array:
    """Each term is a field's mean over a curve or a region of the template."""
    energies = np.zeros((len(batch), len(_TERMS)))
    valley, peak, edge, intensity = fields[VALLEY], fields[PEAK], fields[EDGE], fields[INTENSITY]
    for index in range(len(batch)):
        x, y, angle, half_width, upper, lower, iris_x, iris_y, radius = batch[index]
        cosine, sine, terms = np.cos(angle / ANGLE_UNIT), np.sin(angle / ANGLE_UNIT), energies[index]
        eye, iris = (x, y, cosine, sine), (iris_x, iris_y, cosine, sine)
        for spot in _DISC:
            terms[0] -= sample(valley, iris, radius * spot.real, radius * spot.imag) / len(_DISC)
        for side in (-1, 1):
            for spot in _ARC:
                across, down = side * spot.real, spot.imag
                inside = sample(intensity, iris, (radius - 2) * across, (radius - 2) * down)
                outside = sample(intensity, iris, (radius + 2) * across, (radius + 2) * down)
                terms[1] -= sample(edge, iris, radius * across, radius * down) / _SAMPLES
                terms[2] += 2 * (inside - outside) / _SAMPLES
            terms[3] -= sample(peak, eye, side * (radius + half_width) * 0.45, 0.0) / 2
        for step in range(_SAMPLES):
            along = (2 * step + 1) / _SAMPLES - 1
            across, bulge = along * half_width, 1 - along**2
            from_iris = x + across * cosine - iris_x
            white = min(max((abs(from_iris) - radius) / 3, 0.0), 1.0)
            for depth, inwards in ((-upper * bulge, 1.5), (lower * bulge, -1.5)):
                terms[4] -= sample(edge, eye, across, depth) / (2 * _SAMPLES)
                inside = sample(intensity, eye, across, depth + inwards)
                terms[5] -= 2 * white * (inside - sample(intensity, eye, across, depth - inwards)) / _SAMPLES
        terms[6] = _prior(batch[index])
    return energies


def _fields(patch: Array) -> Array:
    # A level bar closes the iris, but not the long line of the lashes.
    return make_fields(to_grey(patch), brightness_less_redness(patch, 2.0), size=(3, 27), reach=3.0)


def _outline(parameters: Array) -> list[Array]:
    half_width, upper, lower, iris_x, iris_y, radius = parameters[3:]
    turn = np.linspace(0, 2 * np.pi, 49)
    iris = np.column_stack([iris_x + radius * np.cos(turn), iris_y + radius * np.sin(turn)])
    return [parabola(parameters, half_width, -upper), parabola(parameters, half_width, lower), iris]


EYE = Template((64, 96), _PARAMETERS, _TERMS, _EPOCHS, _fields, _energies, _outline)
