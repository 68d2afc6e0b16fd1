"""The built-in pictures, with the rough outlines and settings that they open on."""

from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Array
from engine.data.pictures import u_shape_mask
from engine.deformable.potential import ImageEnergy
from engine.deformable.snake_model import Material
from engine.deformable.starts import closed_curve, ellipse
from morphoscope.scenes.segmenting import built_in
from morphoscope.scenes.snakes.snake import Snake
from morphoscope.stage.strokes import Stroke

PICTURES = {
    "coins": built_in("coins", "Coins"),
    "cell": built_in("cell", "A cell"),
    "vertebra": built_in("vertebra", "A vertebra in CT"),
    "astronaut": built_in("astronaut", "A portrait"),
    "u-shape": built_in("u_shape", "A deep concavity", u_shape_mask),
}
VIDEOS = {"echocardiogram": built_in("echocardiogram", "Echocardiogram")}


@dataclass(frozen=True)
class Opening:
    outlines: tuple[Array, ...] = ()
    material: Material = field(default_factory=Material)
    energy: ImageEnergy = field(default_factory=ImageEnergy)
    coarse_to_fine: bool = True

    def strokes(self, shape: tuple[int, int]) -> list[Stroke]:
        return [Snake(closed_curve(loop, shape)).stroke for loop in self.outlines]


def _rough(x: float, y: float, across: float, down: float | None = None) -> Array:
    """An ellipse as a hand would draw it."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    wobble = 1 + 0.07 * np.sin(3 * angles + x) + 0.04 * np.sin(5 * angles + y)
    return (ellipse((0, 0), across, down, len(angles)) * wobble[:, None]) + np.array((x, y))


OPENINGS = {
    "coins": Opening((_rough(205, 126, 29), _rough(213, 193, 30), _rough(270, 119, 17))),
    "cell": Opening((_rough(430, 378, 72),)),
    "vertebra": Opening((_rough(58, 26, 21, 22),)),
    "astronaut": Opening((_rough(222, 100, 92, 98),)),
    "u_shape": Opening(
        (ellipse((191.5, 191.5), 165, count=48),),
        energy=ImageEnergy(gradient_vector_flow=True),
        coarse_to_fine=False,
    ),
    "echocardiogram": Opening(
        (ellipse((98, 78), 21, 33),), Material(0.02, 0.003), ImageEnergy(smoothing=1.5)
    ),
}
