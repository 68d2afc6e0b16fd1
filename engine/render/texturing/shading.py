"""The sum at each pixel: basis x view vector x light vector (Vasilescu and Terzopoulos 2004)."""

from typing import Any

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel
from engine.lanes import LANES, colour_sums, load, store, total, zeros
from engine.render.texturing.geometry import BITANGENT, FOOTPRINT, NORMAL, TANGENT, UV, VIEW

_ONE: Any = np.float32(1)
_ZERO: Any = np.float32(0)
_HALF: Any = np.float32(0.5)
_WHITE: Any = np.float32(255)
_HORIZON: Any = np.float32(0.03)  # the sine of the elevation under which the last of the light goes
_TWILIGHT: Any = np.float32(0.3)  # and the one under which the fill light fades in
_FILL: Any = np.float32(0.16)  # a dim light along the normal, so that the unlit side keeps its shape


def light_strengths(height: float) -> tuple[float, float]:
    """Of an unshadowed light whose direction has this z, and of the fill light: what `_local_light` finds."""
    return float(np.clip(height / _HORIZON, 0, 1)), float(_FILL * (1 - np.clip(height / _TWILIGHT, 0, 1)))


# Not `engine.image.sampling`: one set of taps and weights here blends whole lanes of packed tables.
@inline
def _cell(x: float, y: float, z: float, side: int) -> tuple:
    """The four nodes of a direction table around a unit vector, and their bilinear weights."""
    middle = np.float32(side - 1) * _HALF
    scale, last = middle / (_ONE + max(z, _ZERO)), np.float32(side) - np.float32(1.001)
    across, up = min(max(_ZERO, middle + x * scale), last), min(max(_ZERO, middle + y * scale), last)
    column, row = int(across), int(up)
    across, up, node = across - np.float32(column), up - np.float32(row), row * side + column
    weights = ((_ONE - across) * (_ONE - up), across * (_ONE - up), (_ONE - across) * up, across * up)
    return (node, node + 1, node + side, node + side + 1), weights


@inline
def _blend(table: Array, nodes: tuple, weights: tuple, stride: int, offset: int) -> Any:
    first = load(table, LANES * (nodes[0] * stride + offset)) * weights[0]
    first += load(table, LANES * (nodes[1] * stride + offset)) * weights[1]
    first += load(table, LANES * (nodes[2] * stride + offset)) * weights[2]
    return first + load(table, LANES * (nodes[3] * stride + offset)) * weights[3]


@inline
def _taps(levels: Array, level: int, u: float, v: float, share: float) -> tuple:
    """Four texels of a mip level, wrapping round, and their bilinear weights times `share`."""
    first, height, width = levels[level, 0], levels[level, 1], levels[level, 2]
    x, y = u * np.float32(width) + _HALF, (_ONE - v) * np.float32(height) + _HALF
    right, low = int(x), int(y)
    across, down = x - np.float32(right), (y - np.float32(low)) * share
    left, top = (right if right else width) - 1, (low if low else height) - 1
    right, low = right if right < width else 0, low if low < height else 0
    top, low, up = first + top * width, first + low * width, share - down
    weights = ((_ONE - across) * up, across * up, (_ONE - across) * down, across * down)
    return (top + left, top + right, low + left, low + right), weights


@inline
def _trilinear(levels: Array, surface: Array, index: int) -> tuple:
    """Taps on the two mip levels around the pixel's footprint, and the coarser level's share."""
    span, level, last = (
        surface[index, FOOTPRINT] * np.float32(max(levels[0, 1], levels[0, 2])),
        0,
        len(levels) - 1,
    )
    while span >= 2 and level < last:
        span, level = span * _HALF, level + 1
    # Blending over only the middle of an octave is as smooth, and saves half the taps elsewhere.
    share = min(max(_ZERO, (span - np.float32(1.2)) * np.float32(2)), _ONE)
    if share == 1:
        share, level = _ZERO, min(level + 1, last)
    u, v = surface[index, UV], surface[index, UV + 1]
    return _taps(levels, level, u, v, _ONE - share), _taps(levels, min(level + 1, last), u, v, share), share


@inline
def _along(surface: Array, index: int, axis: int, light: tuple) -> float:
    return (
        surface[index, axis] * light[0]
        + surface[index, axis + 1] * light[1]
        + surface[index, axis + 2] * light[2]
    )


@inline
def _local_light(surface: Array, index: int, light: tuple, lit: float, side: int) -> tuple:
    """The light's cell in the pixel's own frame, and the strengths of the light and of the fill light."""
    z = _along(surface, index, NORMAL, light)
    nodes, weights = _cell(
        _along(surface, index, TANGENT, light), _along(surface, index, BITANGENT, light), z, side
    )
    height = max(z, _ZERO)
    return (
        nodes,
        weights,
        lit * min(height / _HORIZON, _ONE),
        _FILL * (_ONE - lit * min(height / _TWILIGHT, _ONE)),
    )


@inline
def _byte(value: float) -> int:
    return int(min(max(_ZERO, value * _WHITE + _HALF), _WHITE))


@kernel
def contract_views(
    surface: Array,
    chosen: Array,
    texels: Array,
    levels: Array,
    views: Array,
    view_rank: int,
    mask: Array,
    out: Array,
) -> None:
    """out (pixels, blocks, 16): the filtered basis times each chosen pixel's view vector."""
    vector = np.empty(views.shape[2] * LANES, np.float32)
    blocks, stride = len(mask), texels.shape[2]
    for index in chosen:
        nodes, weights = _cell(
            surface[index, VIEW], surface[index, VIEW + 1], surface[index, VIEW + 2], len(views)
        )
        for block in range((view_rank + LANES - 1) // LANES):
            store(vector, LANES * block, _blend(views, nodes, weights, views.shape[2], block))
        fine, coarse, share = _trilinear(levels, surface, index)
        for block in range(blocks):
            start, summed = block * texels.shape[1] * stride, zeros()
            for view in range(view_rank):
                summed += _blend(texels, fine[0], fine[1], stride, start + view) * vector[view]
            if share > 0:
                for view in range(view_rank):
                    summed += _blend(texels, coarse[0], coarse[1], stride, start + view) * vector[view]
            store(out, LANES * (index * blocks + block), summed * load(mask, LANES * block))


@kernel
def sum_lights(
    surface: Array,
    chosen: Array,
    light: tuple,
    lit: Array,
    pixels: Array,
    out: Array,
    contracted: Array,
    lights: Array,
) -> None:
    """out (h * w, 3): what `contract_views` left, times each chosen pixel's light vector."""
    side, stride, blocks = len(lights), lights.shape[2], contracted.shape[1]
    overhead = side * side // 2 * stride
    for index in chosen:
        nodes, weights, direct, fill = _local_light(surface, index, light, lit[index], side)
        summed = zeros()
        for block in range(blocks):
            vector = load(lights, LANES * (overhead + block)) * fill
            vector += _blend(lights, nodes, weights, stride, block) * direct
            summed += load(contracted, LANES * (index * blocks + block)) * vector
        red, green, blue = colour_sums(summed)
        pixel = pixels[index]
        out[pixel, 0], out[pixel, 1], out[pixel, 2] = _byte(red), _byte(green), _byte(blue)


@kernel
def sum_terms(
    surface: Array,
    chosen: Array,
    light: tuple,
    lit: Array,
    pixels: Array,
    out: Array,
    texels: Array,
    levels: Array,
    table: Array,
    scales: Array,
) -> None:
    """out (h * w, 3): the filtered PCA basis times the coefficients of each chosen pixel's view and light."""
    side, stride = table.shape[2], table.shape[4]
    for index in chosen:
        views, view_weights = _cell(
            surface[index, VIEW], surface[index, VIEW + 1], surface[index, VIEW + 2], len(table)
        )
        nodes, weights, direct, fill = _local_light(surface, index, light, lit[index], side)
        fine, coarse, share = _trilinear(levels, surface, index)
        reds, greens, blues = zeros(), zeros(), zeros()
        for block in range(len(scales)):
            terms = zeros()
            if fill > 0:
                overhead = _blend(
                    table, views, view_weights, side * side * stride, side * side // 2 * stride + block
                )
                terms += overhead * fill
            if direct > 0:
                for corner in range(4):
                    at_view = _blend(
                        table, nodes, weights, stride, views[corner] * side * side * stride + block
                    )
                    terms += at_view * (direct * view_weights[corner])
            terms *= load(scales, LANES * block)
            start = block * texels.shape[1] * 3
            for level in range(2 if share > 0 else 1):
                taps, tap_weights = coarse if level else fine
                reds += _blend(texels, taps, tap_weights, 3, start) * terms
                greens += _blend(texels, taps, tap_weights, 3, start + 1) * terms
                blues += _blend(texels, taps, tap_weights, 3, start + 2) * terms
        pixel = pixels[index]
        out[pixel, 0], out[pixel, 1], out[pixel, 2] = (
            _byte(total(reds)),
            _byte(total(greens)),
            _byte(total(blues)),
        )
