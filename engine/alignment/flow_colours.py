"""Flow as colour, in the manner of Baker et al. (2011): hue is direction, and saturation is speed."""

import numpy as np

from engine.alignment.flow_fields import lengths
from engine.arrays import Array

# Red, yellow, green, cyan, blue, magenta and red again, spaced by how many hues the eye tells apart between them.
_HUES = np.array([(1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1), (1, 0, 1), (1, 0, 0)])
_TURNS = np.cumsum([0, 15, 6, 4, 11, 13, 6]) / 55
_STEPS = 720
_WHEEL = np.column_stack([np.interp(np.arange(_STEPS) / _STEPS, _TURNS, part) for part in _HUES.T]).astype(
    np.float32
)


def flow_colours(flow: Array, fastest: float) -> Array:
    """(h, w, 3) float32: white at rest, full colour from `fastest` pixels up, and black where the flow is NaN."""
    known = np.isfinite(flow[..., 0] + flow[..., 1])[..., None]
    flow = np.where(known, flow, 0)
    hue = _WHEEL[
        np.rint(np.arctan2(flow[..., 1], flow[..., 0]) * (_STEPS / (2 * np.pi))).astype(int) % _STEPS
    ]
    return ((1 - np.minimum(lengths(flow) / fastest, 1)[..., None] * (1 - hue)) * known).astype(np.float32)


def colour_wheel(side: int) -> Array:
    """The key to `flow_colours`, as a disc on white; y runs down, as in the image."""
    offsets = np.dstack(np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
    cover = np.clip((1 - lengths(offsets)) * side / 2, 0, 1)[..., None].astype(np.float32)
    return 1 - cover * (1 - flow_colours(offsets, 1))
