"""New faces from two others, and new shots from a fitted one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.shape.morphable.model import Face
from engine.shape.morphable.pose import turned
from engine.shape.morphable.relighting import relit
from engine.shape.morphable.rendering import STUDIO
from engine.shape.morphable.scene import Shot

_COLOUR_SPREAD = 0.6  # at full strength, learned colours look blotchy


def blended(
    first: Face,
    second: Face,
    share: float,
    expression: Array,
    shifts: Sequence[float] = (),
    caricature: float = 1,
) -> Face:
    """A face `share` of the way from `first` to `second`, with its colours toned down.

    shifts: standard deviations to add along the leading identity modes.
    caricature: then multiplies the identity. At 0 it is the mean face, and below 0 the opposite one.
    """
    identity = (1 - share) * first.identity + share * second.identity
    identity += np.pad(shifts, (0, len(identity) - len(shifts)))
    colour = (1 - share) * first.colour + share * second.colour
    return Face(caricature * identity, expression, _COLOUR_SPREAD * colour)


def restaged(
    shot: Shot, expression: Array, turn: Sequence[float] = (0, 0), light: Array | None = None
) -> Shot:
    """The same person with another expression, for `edit_photo`.

    turn: of the head, in degrees across and up.
    light: (3,) the unit vector towards the lamp, which by default stays where it is.
    """
    lighting = shot.lighting or STUDIO
    return Shot(
        replace(shot.face, expression=expression),
        turned(shot.camera, turn[0], turn[1]),
        lighting if light is None else relit(lighting, light),
    )
