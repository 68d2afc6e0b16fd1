"""A face as one photo shows it."""

from dataclasses import dataclass

from engine.arrays import Array
from engine.render.camera import Camera
from engine.shape.morphable.model import Face


@dataclass(frozen=True, eq=False)
class Lighting:
    """Phong's model with one distant light, in linear RGB."""

    ambient: Array  # (3,)
    directed: Array  # (3,)
    direction: Array  # (3,) unit, towards the light: x to the picture's right, y up, z to the viewer
    shine: float = 0.0  # the peak of the highlight, as a share of the directed light


@dataclass(frozen=True, eq=False)
class Shot:
    """The head stays in the model's frame, and the camera carries the pose, in the photo's pixels."""

    face: Face
    camera: Camera
    lighting: Lighting | None = None  # unknown after a fit to landmarks alone
