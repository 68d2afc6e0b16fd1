"""The colour and finish of the head, vertex by vertex."""

import numpy as np

from engine.arrays import Array
from engine.shape.head import features
from engine.shape.head.anatomy import neckline, nostril
from engine.shape.head.features import EYE_CORNERS, IRIS_RADIUS, MOUTH_HEIGHT, PUPIL
from engine.shape.head.hair import hairline, on_map
from engine.shape.head.parts import TOOTH_GAPS
from engine.shape.head.person import Person
from engine.shape.head.sculpting import bell, mix, profile, ramp
from engine.shape.head.template import Template

_SHIRT = (0.075, 0.095, 0.13)
_BROW_THICKNESS = profile({0.8: 0.8, 1.6: 1.0, 3: 0.9, 4.1: 0.72, 5: 0.4, 5.7: 0.15})
_BEARD_LINE = profile(
    {0: -4.85, 1.5: -4.95, 2.8: -5.7, 4.2: -5.5, 5.8: -3.9, 6.7: -2.0, 7.2: 0}, monotone=True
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
        skin, eye, ear = template.part("skin"), template.part("eye"), template.part("ear")
        face = skin * ramp(z, 3, 5)
        self._grain = np.random.default_rng(0).uniform(-1, 1, len(x)).astype(np.float32)
        lid, above = features.beyond_lids(x, y), ramp(y - 0.07 * (x - 4.3), -0.05, 0.08)
        lips = face * ramp(features.across_lips(x, y), 1.14, 0.84)
        parting = face * bell(y, features.lip_parting(x), 0.065) * ramp(x, 2.8, 2.45)
        shirt = skin * (y < neckline(z)) + template.part("collar")
        radius = np.hypot(x - PUPIL[0], y - PUPIL[1]) / IRIS_RADIUS
        iris = eye * ramp(radius, 1.07, 0.97)
        flush = 0.7 * bell(x, 4, 1.7) * bell(y, -3.2, 1.6) + 0.6 * bell(x, 0, 1.7) * bell(y, -3.5, 1.1)
        flush += 0.3 * bell(x, 0, 2) * bell(y, -9.8, 1.2) + 0.7 * bell(lid, 0, 0.2)
        beard = ramp(y - _BEARD_LINE(x), 0.6, -0.8) * ramp(z, 0.3, 2) * ramp(y + 0.35 * z, -10.4, -8.9)
        beard *= ramp(features.across_lips(x, y), 1.0, 1.5) * (1 - 0.6 * bell(x, 1.6, 0.9) * bell(y, -8, 0.7))
        teeth = template.part("upper teeth") | template.part("lower teeth")
        masks = {
            "flush": face * flush + 0.7 * ear,
            "lid shade": face
            * (
                bell(lid, 0.15, 0.5) * mix(0.45, 0.8, above)
                + 0.5 * bell(lid, 0.34, 0.07) * above * bell(x, 3.2, 1.5)
            ),
            "freckles": face * bell(x, 0, 5) * bell(y, -2, 1.6) * ramp(self._grain, 0.75, 1),
            "beard": skin * beard * (1 + 0.13 * self._grain),
            "lips": lips * (1 + 0.08 * np.sin(40 * x)),
            "crevices": np.maximum(0.85 * parting, face * ramp(nostril(x, y, z), 0.1, 0.0) * 0.92),
            "lash line": face
            * ramp(lid, mix(0.1, 0.15, above), 0.03)
            * mix(0.4, 1, above)
            * ramp(x, 1.5, 2.5),
            "lashes": template.part("lashes"),
            "white": eye,
            "tear duct": eye * ramp(x, EYE_CORNERS[0] + 0.42, EYE_CORNERS[0] + 0.15),
            "iris": iris,
            "iris shade": iris
            * np.maximum(ramp(radius, 0.72, 1) * 0.85, 0.25 + 0.25 * self._grain + 0.4 * y / IRIS_RADIUS),
            "pupil": eye * ramp(radius, 0.43, 0.34),
            "eye shade": 0.8
            * eye
            * np.maximum(ramp(features.upper_lid(x) - y, 0.42, -0.05), 0.7 * ramp(radius, 1.0, 2.5)),
            "cavity": template.part("cavity"),
            "tongue": template.part("cavity") * bell(x, 0, 1.6) * bell(y, MOUTH_HEIGHT - 1.2, 0.6),
            "teeth": teeth,
            "tooth shade": teeth
            * np.maximum(
                ramp(x, 0.6, 3.0),
                0.45 * template.part("upper teeth") * bell(x[:, None], np.array(TOOTH_GAPS), 0.04).sum(1),
            ),
            "shirt": shirt,
            "brow": face * ramp(x, 0.7, 2.0) * ramp(x, 5.8, 4.9) * (np.abs(y - 1.7) < 1.3),
            "scalp": skin * (y > -8) * (z < 9),
        }
        self._patches = {name: _Patch(mask) for name, mask in masks.items()}
        brow = self._patches["brow"].where
        self._across_brow = np.abs(y - features.brow_line(x))[brow] / _BROW_THICKNESS(x[brow])
        self._on_scalp = on_map(template.points[self._patches["scalp"].where])

        oily = face * (bell(x, 0, 1.2) * bell(y, -2.5, 2) + 0.5 * bell(x, 0, 4) * bell(y, 4, 2.5))
        matt = np.maximum(shirt, template.part("lashes") | template.part("cavity"))
        self.shine = np.where(
            eye, mix(0.1, 2.0, iris), (0.06 + 0.05 * oily + 0.07 * lips) * (1 + 0.15 * self._grain)
        )
        self.shine *= (1 - matt) * (1 - masks["crevices"]) * (1 - 0.7 * masks["lash line"])
        self.gloss = np.where(eye, 420, 11 + 14 * oily + 40 * lips)
        self.translucency = (skin | ear) * (1 - shirt)
        self.openness = np.where(teeth | template.part("cavity"), 0.6, template.openness)

    def colours(self, person: Person) -> Array:
        """(half, 3) linear RGB."""
        skin, hair, patches = person.skin_colour, person.hair_colour, self._patches
        colours = skin.astype(np.float32)[:, None] * (1 + 0.025 * self._grain)
        bristle = np.minimum(0.6 * hair, 0.25 * skin)
        patches["flush"].paint(colours, skin * (1, 0.66, 0.68), 0.6 + 0.2 * person.make_up)
        patches["lid shade"].paint(colours, skin * (0.55, 0.44, 0.46), 0.5 + 0.35 * person.make_up)
        patches["freckles"].paint(colours, skin * (0.6, 0.45, 0.35), person.freckles)
        patches["beard"].paint(colours, bristle + 0.003, person.beard)
        lips = mix(skin * (0.76, 0.5, 0.56), skin[0] * np.array([0.66, 0.19, 0.19]), 0.7 * person.make_up)
        patches["lips"].paint(colours, lips)
        grain = self._grain[patches["brow"].where]
        brow = ramp(self._across_brow / (0.26 + 0.2 * person.brow_weight) + 0.15 * grain, 1.35, 0.5)
        patches["brow"].paint(colours, bristle, brow * (0.9 + 0.1 * grain))
        inside = hairline(np.angle(self._on_scalp), person.hairstyle) - np.abs(self._on_scalp)
        patches["scalp"].paint(colours, 0.5 * hair, ramp(inside, -0.45, 0.55))
        patches["lash line"].paint(colours, (0.012, 0.008, 0.007), 0.8 + 0.5 * person.make_up)
        for name, colour in (
            ("crevices", skin * (0.12, 0.05, 0.05)),
            ("lashes", (0.012, 0.008, 0.007)),
            ("white", (0.62, 0.57, 0.53)),
            ("tear duct", (0.5, 0.22, 0.19)),
            ("iris", 1.3 * person.iris_colour),
            ("iris shade", 0.12 * person.iris_colour),
            ("pupil", (0.003, 0.003, 0.003)),
            ("eye shade", skin * 0.1),
            ("cavity", (0.05, 0.01, 0.01)),
            ("tongue", (0.3, 0.06, 0.06)),
            ("teeth", (0.78, 0.73, 0.64)),
            ("tooth shade", (0.2, 0.13, 0.1)),
            ("shirt", _SHIRT),
        ):
            patches[name].paint(colours, colour)
        return colours.T
