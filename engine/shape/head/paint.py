"""The colour and finish of the head, vertex by vertex."""

import numpy as np

from engine.arrays import Array
from engine.image.ramps import ramp
from engine.shape.head import features
from engine.shape.head.anatomy import neckline, nostril
from engine.shape.head.features import EYE_CORNERS, IRIS_RADIUS, MOUTH_HEIGHT, PUPIL
from engine.shape.head.hair import hairline, on_map
from engine.shape.head.parts import TOOTH_GAPS
from engine.shape.head.person import Person
from engine.shape.head.sculpting import bell, mix, profile
from engine.shape.head.template import Template

_LASHES = (0.012, 0.008, 0.007)
_SHIRT = (0.075, 0.095, 0.13)
_BROW_THICKNESS = profile({0.8: 0.8, 1.6: 1.0, 3: 0.9, 4.1: 0.72, 5: 0.4, 5.7: 0.15})
_BEARD_LINE = profile(
    {0: -4.8, 1.5: -4.85, 2.8: -5.5, 4.2: -5.5, 5.8: -3.9, 6.5: -2.0, 6.9: 0}, monotone=True
)


class _Patch:
    """A mask that is zero on most of the head, kept as its other entries so that painting is quick."""

    def __init__(self, mask: Array) -> None:
        self.where = np.flatnonzero(mask > 0.004)
        self.cover = mask[self.where].astype(np.float32)

    def paint(self, colours: Array, colour: Array | tuple[float, ...], opacity: Array | float = 1.0) -> None:
        cover = np.minimum(self.cover * opacity, 1)
        for channel, value in zip(colours, colour, strict=True):
            channel[self.where] = mix(channel[self.where], value, cover)


class Painter:
    """The masks and finishes that everybody shares, on the template's half."""

    def __init__(self, template: Template) -> None:
        x, y, z = template.points.T
        # Noise on a coarse part of the mesh would show as streaks, so it fades there.
        fineness = mix(0.35, 1, ramp(z, 4, 7.5) * ramp(y, 4, 2.5))
        self._grain = (np.random.default_rng(0).uniform(-1, 1, len(x)) * fineness).astype(np.float32)
        masks = (
            _skin_masks(template, self._grain) | _eye_masks(template, self._grain) | _mouth_masks(template)
        )
        self._patches = {name: _Patch(mask) for name, mask in masks.items()}
        brow = self._patches["brow"].where
        self._across_brow = np.abs(y - features.brow_line(x))[brow] / _BROW_THICKNESS(x[brow])
        self._on_scalp = on_map(template.points[self._patches["scalp"].where])

        flesh, eye = template.part("skin") | template.part("ear"), template.part("eye")
        # Light that bounces about in a hollow comes out darker and redder.
        hollow = flesh * np.minimum(1 - template.openness, 0.6)
        self._complexion = (1 + 0.02 * self._grain - np.outer([0.36, 0.56, 0.62], hollow)).astype(np.float32)

        oily = ramp(z, 3, 5) * (bell(x, 0, 1.3) * bell(y, -2.5, 2) + 0.6 * bell(x, 0, 4) * bell(y, 4, 2.5))
        oily += 0.5 * bell(x, 4, 1.5) * bell(y, -2.2, 1.2) - 0.7 * masks["beard"]
        matt = [masks[name] for name in ("shirt", "lashes", "cavity", "crevices", "lash line")]
        shine = (0.06 + 0.06 * oily + 0.07 * masks["lips"]) * (1 + 0.2 * self._grain)
        self.shine = np.where(eye, mix(0.1, 2.0, masks["iris"]), shine * (1 - np.max(matt, axis=0)))
        self.gloss = np.where(eye, 420, 12 + 12 * oily + 40 * masks["lips"])
        self.translucency = flesh * (1 - masks["shirt"])
        self.openness = np.where(masks["teeth"] | masks["cavity"], 0.6, template.openness)

    def colours(self, person: Person) -> Array:
        """(half, 3) linear RGB."""
        skin, make_up = person.skin_colour, person.make_up
        bristle = np.minimum(0.42 * person.hair_colour, 0.2 * skin)
        lipstick = skin[0] * np.array([0.62, 0.17, 0.17])
        grain = self._grain[self._patches["brow"].where]
        brow = ramp(self._across_brow / (0.26 + 0.2 * person.brow_weight) + 0.12 * grain, 1.35, 0.5)
        into_hair = hairline(np.angle(self._on_scalp), person.hairstyle) - np.abs(self._on_scalp)
        layers: list[tuple[str, Array | tuple[float, ...], Array | float]] = [
            ("flush", skin * (0.96, 0.64, 0.66), 0.55 + 0.2 * make_up),
            ("lid shade", skin * (0.55, 0.42, 0.42), 0.5 + 0.35 * make_up),
            ("freckles", skin * (0.62, 0.46, 0.36), person.freckles),
            ("beard", bristle + 0.003, person.beard),
            ("lips", mix(skin * (0.72, 0.47, 0.53), lipstick, 0.7 * make_up), 1),
            ("brow", bristle, brow * (0.92 + 0.08 * grain)),
            ("scalp", 0.55 * person.hair_colour, ramp(into_hair, -0.9, 0.5) ** 1.5),
            ("lash line", _LASHES, 0.72 + 0.55 * make_up),
            ("crevices", skin * (0.12, 0.05, 0.05), 1),
            ("lashes", mix(0.22 * skin, np.array(_LASHES), min(0.4 + make_up, 1)), 1),
            ("white", (0.62, 0.57, 0.53), 1),
            ("tear duct", (0.5, 0.22, 0.19), 1),
            ("iris", 1.3 * person.iris_colour, 1),
            ("iris shade", 0.1 * person.iris_colour, 1),
            ("eye shade", 0.1 * skin, 0.8),
            ("pupil", (0.003, 0.003, 0.003), 1),
            ("cavity", (0.04, 0.008, 0.008), 1),
            ("tongue", (0.22, 0.05, 0.05), 1),
            ("teeth", (0.74, 0.68, 0.58), 1),
            ("tooth shade", (0.2, 0.13, 0.1), 1),
            ("shirt", _SHIRT, 1),
        ]
        colours = skin.astype(np.float32)[:, None] * self._complexion
        for name, colour, opacity in layers:
            self._patches[name].paint(colours, colour, opacity)
        return colours.T


def _face(template: Template) -> Array:
    return template.part("skin") * ramp(template.points[:, 2], 3, 5)


def _skin_masks(template: Template, grain: Array) -> dict[str, Array]:
    x, y, z = template.points.T
    skin, face = template.part("skin"), _face(template)
    flush = 0.7 * bell(x, 4, 1.9) * bell(y, -3.2, 1.8) + 0.6 * bell(x, 0, 1.7) * bell(y, -3.5, 1.1)
    flush += 0.3 * bell(x, 0, 2) * bell(y, -9.6, 1.2) + 0.7 * bell(features.beyond_lids(x, y), 0, 0.2)
    softness = 0.3 + 0.12 * x
    beard = (
        ramp(y - _BEARD_LINE(x), softness, -softness) * ramp(z, 0.5, 1.8) * ramp(y + 0.35 * z, -10.4, -8.6)
    )
    beard *= ramp(features.across_lips(x, y), 0.95, 1.35) * (1 - 0.4 * bell(x, 1.5, 0.9) * bell(y, -7.9, 0.6))
    dots = (
        np.sin(9 * x + 3 * np.sin(5 * y)) * np.sin(10 * y + 3 * np.sin(4.3 * x)) * np.sin(2.9 * x + 3.7 * y)
    )
    return {
        "flush": face * flush + 0.6 * template.part("ear"),
        "freckles": face * bell(x, 0, 5) * bell(y, -2.2, 1.4) * ramp(dots, 0.4, 0.95),
        "beard": skin * beard * (1 + 0.13 * grain),
        "brow": face * ramp(x, 0.7, 2.0) * ramp(x, 5.8, 4.9) * (np.abs(y - 1.7) < 1.3),
        "scalp": skin * (y > -8) * (z < 9),
        "shirt": skin * (y < neckline(z)) + template.part("collar"),
    }


def _eye_masks(template: Template, grain: Array) -> dict[str, Array]:
    x, y, _ = template.points.T
    face, eye = _face(template), template.part("eye")
    lid, above = features.beyond_lids(x, y), ramp(y - 0.07 * (x - 4.3), -0.05, 0.08)
    crease = bell(lid, 0.34, 0.07) * above * bell(x, 3.2, 1.5)
    radius = np.hypot(x - PUPIL[0], y - PUPIL[1]) / IRIS_RADIUS
    iris = eye * ramp(radius, 1.07, 0.97)
    fibres = 0.2 * np.sin(23 * np.arctan2(y - PUPIL[1], x - PUPIL[0])) + 0.2 * grain
    return {
        "lid shade": face
        * (bell(lid, 0.15, 0.55) * mix(0.45, 0.8, above) * ramp(x, 0.6, 2.6) + 0.6 * crease),
        "lash line": face * ramp(lid, mix(0.11, 0.15, above), 0.03) * mix(0.5, 1, above) * ramp(x, 1.4, 2.5),
        "lashes": template.part("lashes"),
        "white": eye,
        "tear duct": eye * ramp(x, EYE_CORNERS[0] + 0.42, EYE_CORNERS[0] + 0.15),
        "iris": iris,
        "iris shade": iris * np.maximum(0.9 * ramp(radius, 0.66, 0.98), 0.3 + fibres + 0.6 * y),
        "pupil": eye * ramp(radius, 0.45, 0.35),
        "eye shade": eye
        * np.maximum(ramp(features.upper_lid(x) - y, 0.42, -0.05), 0.7 * ramp(radius, 1, 2.5)),
    }


def _mouth_masks(template: Template) -> dict[str, Array]:
    x, y, z = template.points.T
    face, cavity, upper = _face(template), template.part("cavity"), template.part("upper teeth")
    teeth = upper | template.part("lower teeth")
    from_parting = y - features.lip_parting(x)
    parting = 0.85 * bell(from_parting, 0, 0.065) * ramp(x, 2.7, 2.35)
    parting += 0.15 * bell(x, 2.45, 0.3) * bell(from_parting, 0, 0.25)
    gaps = upper * bell(x[:, None], np.array(TOOTH_GAPS), 0.04).sum(1)
    return {
        "lips": face * ramp(features.across_lips(x, y), 1.18, 0.8) * (0.96 + 0.04 * np.sin(40 * x)),
        "crevices": face * np.maximum(parting, 0.9 * ramp(nostril(x, y, z), 0.12, 0)),
        "cavity": cavity,
        "tongue": cavity * bell(x, 0, 1.6) * bell(y, MOUTH_HEIGHT - 1.2, 0.6),
        "teeth": teeth,
        "tooth shade": teeth * np.maximum(ramp(x, 0.6, 3.0), 0.45 * gaps),
    }
