"""Moving the lamp of a fitted photo."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.shape.morphable.scene import Lighting


def relit(lighting: Lighting, direction: Array) -> Lighting:
    """The lamp takes some of the ambient light's strength as it moves: a flatly lit photo has little else to move."""
    taken = lighting.ambient * min(float(np.hypot(*(direction - lighting.direction)[:2])), 0.5)
    return replace(
        lighting,
        direction=direction,
        ambient=lighting.ambient - taken,
        directed=lighting.directed + 1.3 * taken,
    )
