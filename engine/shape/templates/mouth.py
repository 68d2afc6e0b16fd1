"""The mouth: four parabolas between two corners. With no opening, the inner two are the line of the lips."""

import numpy as np

from engine.arrays import Array
from engine.jit import kernel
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

_HALF_WIDTH, _UPPER, _LOWER = 41.0, 10.0, 14.0
_PARAMETERS = {
    "x": (0, 72, 143),
    "y": (0, 42, 95),
    "angle": (-10, 0, 10),
    "half_width": (22, _HALF_WIDTH, 65),
    "sag": (-20, 0, 25),  # of the upper lip's inner edge, below the corners
    "opening": (0, 0, 45),
    "upper": (3, _UPPER, 25),  # the lips' thickness
    "lower": (4, _LOWER, 30),
}
_TERMS = ("valley", "corners", "teeth", "lip edges", "dark lips", "prior")
_PLACE = (("x",), ("y",), ("angle",))
_GAP = {"valley": 1.75, "corners": 0.75, "teeth": 2.5, "prior": 4.0}
_ALL = _GAP | {"lip edges": 1.25, "dark lips": 1.2}
_EPOCHS = (
    Epoch("valleys pull the mouth", _GAP, _PLACE),
    Epoch("valleys and peaks bend and part the lips", _GAP, (*_PLACE, ("sag",), ("opening",))),
    Epoch("edges thicken the lips", _ALL, (("upper",), ("lower",))),
    Epoch("everything settles", _ALL, tuple((name,) for name in _PARAMETERS)),
)
_SAMPLES = 24
_TOOTH = 0.35  # the peak field above which an opening pays


@kernel
def _energies(batch: Array, fields: Array) -> Array:
    """Each term is a field's mean over a curve or a region of the template."""
    energies = np.zeros((len(batch), len(_TERMS)))
    valley, peak, edge, intensity = fields[VALLEY], fields[PEAK], fields[EDGE], fields[INTENSITY]
    for index in range(len(batch)):
        x, y, angle, half_width, sag, opening, upper, lower = batch[index]
        mouth, terms = (x, y, np.cos(angle / ANGLE_UNIT), np.sin(angle / ANGLE_UNIT)), energies[index]
        for step in range(_SAMPLES):
            along = (2 * step + 1) / _SAMPLES - 1
            across, bulge = along * half_width, 1 - along**2
            top, gap = sag * bulge, opening * bulge
            terms[0] -= (sample(valley, mouth, across, top) + sample(valley, mouth, across, top + gap)) / 2
            for share in (0.2, 0.5, 0.8):
                terms[2] -= (sample(peak, mouth, across, top + share * gap) - _TOOTH) * gap / 30
            for depth, outwards in ((top - upper * bulge, -2.5), (top + gap + lower * bulge, 2.5)):
                terms[3] -= sample(edge, mouth, across, depth) / 2
                lip = sample(intensity, mouth, across, depth - outwards)
                terms[4] += 1.5 * (lip - sample(intensity, mouth, across, depth + outwards))
        for term in range(len(_TERMS)):
            terms[term] /= _SAMPLES
        for side in (-1, 1):
            terms[1] -= sample(valley, mouth, side * (half_width - 2), 0.0) / 2
        lips = 0.001 * (upper - _UPPER) ** 2 + 0.002 * (lower - _LOWER) ** 2
        terms[5] = lips + 0.0003 * (half_width - _HALF_WIDTH) ** 2 + 0.003 * angle**2
    return energies


def _fields(patch: Array) -> Array:
    lips, teeth = brightness_less_redness(patch, 10.0), brightness_less_redness(patch, 4.0)
    fields = make_fields(to_grey(patch), lips, size=(9, 3), reach=2.0)
    fields[PEAK] = make_fields(teeth, teeth, size=(27, 27), reach=1.0)[PEAK]  # teeth are wide, and not red
    return fields


def _outline(parameters: Array) -> list[Array]:
    half_width, sag, opening, upper, lower = parameters[3:]
    depths = (sag - upper, sag, sag + opening, sag + opening + lower)
    return [parabola(parameters, half_width, depth) for depth in depths]


MOUTH = Template((96, 144), _PARAMETERS, _TERMS, _EPOCHS, _fields, _energies, _outline)
