"""Dense optical flow: Lucas-Kanade from coarse to fine, made robust at motion edges."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.alignment.dense_flow.median import edge_median
from engine.alignment.dense_flow.patches import patch_flow
from engine.alignment.dense_flow.variational import variational
from engine.alignment.flow_fields import enlarge
from engine.arrays import Array
from engine.errors import InputError
from engine.image.faults import filled
from engine.image.filters import normalised_grey
from engine.image.gate import as_picture, on_one_scale
from engine.image.pyramids import pyramid, subsampled
from engine.keywords import entry_point
from engine.lanes import PATCH
from engine.progress import report

SMOOTHNESS = 1.5
MAX_FLOW_PIXELS = 36_000_000
_COARSEST_SIDE = 12
_WARPS = 3
_SKIPPED_LEVELS = {"best": 0, "fast": 1}
_REPORTED_PIXELS = 1_000_000


@dataclass(frozen=True)
class FlowLevel:
    """One level of the pyramid. Its pixel (x, y) is the pixel (scale x, scale y) of the images given."""

    scale: int
    first: Array  # (h, w) grey
    second: Array
    flow: Array  # (h, w, 2), in this level's pixels


@entry_point(reference_image="first", moving_image="second", alpha="smoothness", attachment="smoothness")
def optical_flow(
    first: Array, second: Array, *, smoothness: float = SMOOTHNESS, quality: str = "best"
) -> Array:
    """Find how far each pixel has moved from one image to the next.

    first, second: (h, w) grey or (h, w, 3) RGB, of one size. If they have one dtype, they are taken to be on one
        scale of intensity. They need at least 8 pixels a side, and at most 36 million in all.
    smoothness: from 0.01 to 100. More suits noisy images and gentle motion; less keeps small moving things.
    quality: "best", or "fast", which stops at half the size and enlarges that flow, in about a third of the time.

    Returns (h, w, 2) float32 of (dx, dy) in pixels, such that `second(x + dx, y + dy)` shows what `first(x, y)`
    does. scikit-image's order, (2, h, w) with rows first, is `flow.transpose(2, 0, 1)[::-1]`.

    Lucas and Kanade's (1981) method, from coarse to fine, on patches as in Kroeger, Timofte, Dai and Van Gool,
    "Fast optical flow using dense inverse search" (2016), and refined with the energy of Brox et al. (2004).

    >>> import numpy as np, engine
    >>> first = np.random.default_rng(0).random((12, 12)).repeat(4, axis=0).repeat(4, axis=1)
    >>> second = np.roll(first, (1, 2), axis=(0, 1))  # one pixel down and two to the right
    >>> print(engine.optical_flow(first, second)[24, 24].round())
    [2. 1.]
    """
    if quality not in _SKIPPED_LEVELS:
        raise InputError(f'There is no quality {quality!r}. Give "best" or "fast".')
    pair = grey_pair(first, second)
    (finest,) = deque(_levels(*pair, smoothness, _SKIPPED_LEVELS[quality]), maxlen=1)
    return finest.flow if finest.scale == 1 else enlarge(finest.flow, pair[0].shape, finest.scale)


def flow_levels(first: Array, second: Array, *, smoothness: float = SMOOTHNESS) -> tuple[FlowLevel, ...]:
    """Every level behind `optical_flow`, the coarsest first."""
    return tuple(_levels(*grey_pair(first, second), smoothness, 0))


def _levels(first: Array, second: Array, smoothness: float, skipped: int) -> Iterator[FlowLevel]:
    if not 0.01 <= smoothness <= 100:
        raise InputError(f"A smoothness of {smoothness} cannot be used. Give one from 0.01 to 100.")
    pairs = list(enumerate(_pairs(first, second, least_side=_COARSEST_SIDE)))
    flow = np.zeros((1, 1, 2), np.float32)
    for depth, (one, other) in reversed(pairs[skipped:] or pairs):
        flow = patch_flow(one, other, flow)
        flow = edge_median(one, other, flow)
        flow = variational(one, other, flow, smoothness)
        yield FlowLevel(2**depth, one, other, flow)
        if first.size > _REPORTED_PIXELS:
            report("Finding the flow", 4**skipped * one.size / first.size)


def smooth_flow(first: Array, second: Array, smoothness: float, depth: int = 3) -> Array:
    """Flow between (h, w) float32 images in [0, 1] by the variational sweeps alone, over `depth` halvings.

    For pictures that only resemble each other, such as two faces, where a patch would jump to a false match.
    """
    pairs = _pairs(first, second, least_side=PATCH, most_levels=depth + 1)
    flow = np.zeros((*pairs[-1][0].shape, 2), np.float32)
    for index, (one, other) in enumerate(reversed(pairs)):
        flow = enlarge(flow, one.shape) if index else flow
        for _ in range(_WARPS):
            flow = variational(one, other, flow, smoothness)
    return flow


def grey_pair(first: Array, second: Array) -> tuple[Array, Array]:
    """Both images as (h, w) float32, stretched to [0, 1] together so that equal tones stay equal."""
    first, second = as_picture(first), as_picture(second)
    if first.shape != second.shape:
        raise InputError(
            f"The arrays have shapes {first.shape} and {second.shape}. Give two images of one size, both grey "
            "or both RGB."
        )
    height, width = first.shape[:2]
    if min(height, width) < PATCH or height * width > MAX_FLOW_PIXELS:
        raise InputError(
            f"The images are {width} x {height}. Flow needs at least {PATCH} pixels a side and at most "
            f"{MAX_FLOW_PIXELS // 10**6} megapixels. Resize them."
        )
    both = normalised_grey(np.concatenate([filled(image) for image in on_one_scale([first, second])]))
    return both[:height], both[height:]


def _pairs(first: Array, second: Array, **limits: int) -> list[tuple[Array, Array]]:
    """The two images' pyramids, level by level."""
    ones, others = (
        pyramid(image, lambda level: subsampled(level, 0.9), **limits) for image in (first, second)
    )
    return list(zip(ones, others, strict=True))
