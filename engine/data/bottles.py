"""Synthetic bottles and jugs of varied shape and colour, alone or in cluttered scenes."""

import colorsys

import numpy as np
from PIL import Image, ImageDraw

from engine.arrays import Array
from engine.image.ramps import ramp
from engine.pixels import to_bytes

KINDS = ("bottle", "jug")
_PORTRAIT = (144, 114)
_SCENE = (240, 320)
_FINE = 2  # clutter is drawn this much larger, for smooth edges


def portraits(count: int, kinds: int = 1, seed: int = 0) -> tuple[Array, Array]:
    """(count, h, w, 3) uint8 pictures of one vessel each, and their masks. The first `kinds` of KINDS alternate."""
    random = np.random.default_rng(seed)
    drawn = []
    for index in range(count):
        centre = np.array(_PORTRAIT[::-1]) / 2 + random.uniform(-1, 1, 2) * (9, 6)
        ground = _clutter(_PORTRAIT, 7, random)
        drawn.append(_with_vessel(ground, KINDS[index % kinds], centre, random.uniform(96, 122), random))
    pictures, masks = zip(*drawn, strict=True)
    return np.array(pictures), np.array(masks)


def cluttered_scene(seed: int, kind: str = "bottle") -> tuple[Array, Array]:
    """A uint8 picture with one new vessel somewhere among 90 other shapes, and its mask."""
    random = np.random.default_rng([seed, 1])
    height = random.uniform(90, 170)
    room = np.array([0.45, 0.55]) * height
    centre = random.uniform(room, _SCENE[::-1] - room)
    return _with_vessel(_clutter(_SCENE, 90, random), kind, centre, height, random)


def _colour(
    random: np.random.Generator, saturation: tuple[float, float], value: tuple[float, float]
) -> Array:
    return np.array(colorsys.hsv_to_rgb(random.random(), random.uniform(*saturation), random.uniform(*value)))


def _clutter(shape: tuple[int, int], count: int, random: np.random.Generator) -> Array:
    size = np.array(shape[::-1]) * _FINE
    wall = _colour(random, (0.05, 0.3), (0.65, 0.95))
    canvas = Image.new("RGB", tuple(size.tolist()), tuple(to_bytes(wall).tolist()))
    pen = ImageDraw.Draw(canvas)
    for _ in range(count):
        ink = tuple(to_bytes(_colour(random, (0.1, 0.55), (0.4, 1))).tolist())
        centre, reach = random.uniform(0, size), random.uniform(5, 32, 2) * _FINE
        corners = [*(centre - reach), *(centre + reach)]
        match random.integers(4):
            case 0:
                pen.ellipse(corners, ink)
            case 1:
                pen.rectangle(corners, ink)
            case 2:
                pen.polygon((centre + random.uniform(-1.5, 1.5, (3, 2)) * reach).ravel().tolist(), ink)
            case _:
                pen.line([*centre, *(centre + random.normal(0, 45 * _FINE, 2))], ink, 3 * _FINE)
    return np.asarray(canvas.reduce(_FINE)) / 255


def _with_vessel(
    ground: Array, kind: str, centre: Array, height: float, random: np.random.Generator
) -> tuple[Array, Array]:
    rows, columns = np.indices(ground.shape[:2])
    place = (columns - centre[0] + 1j * (rows - centre[1])) * np.exp(1j * random.normal(0, 0.03)) / height
    x, y = place.real, place.imag + 0.5  # in heights; y runs from the lip to the base
    radius, handle = (_bottle if kind == "bottle" else _jug)(x, y, random)
    base = 1 - 0.035 * (x / radius) ** 2
    body = np.minimum(np.minimum(radius - np.abs(x), y), base - y)
    cover = np.clip(np.maximum(body, handle) * height + 0.5, 0, 1)[..., None]

    turn = np.where(body > handle, np.clip(x / radius, -1, 1), 0.3)
    paint = np.broadcast_to(_colour(random, (0.55, 1), (0.25, 0.75)), ground.shape)
    top, level = random.uniform(0.56, 0.66), y + 0.02 * turn**2
    bands = [(top, top + random.uniform(0.14, 0.25))] * (random.random() < 0.8) + [(-1, 0.08)]
    for start, stop in bands:
        inside = np.clip(
            np.minimum(np.minimum(level - start, stop - level), body + 0.01) * height + 0.5, 0, 1
        )
        paint = paint + inside[..., None] * (_colour(random, (0.1, 0.9), (0.6, 1)) - paint)
    shade, gleam = 0.6 + 0.4 * np.sqrt(1 - turn**2), 0.3 * np.exp(-(((turn + 0.4) / 0.16) ** 2))
    vessel = paint * shade[..., None] + gleam[..., None]
    picture = ground + cover * (vessel - ground) + random.normal(0, 0.012, ground.shape)
    return to_bytes(picture), cover[..., 0] > 0.5


def _bottle(x: Array, y: Array, random: np.random.Generator) -> tuple[Array, Array]:
    """The radius at each height, and the depth inside the handle, which a bottle lacks."""
    neck, belly = random.uniform(0.04, 0.06), random.uniform(0.125, 0.2)
    shoulder, slope = random.uniform(0.24, 0.46), random.uniform(0.08, 0.17)
    waist = random.uniform(-0.1, 0.16) * np.exp(-(((y - 0.72) / 0.16) ** 2))
    return neck + (belly * (1 - waist) - neck) * ramp(y, shoulder - slope, shoulder + slope), np.full_like(
        x, -1
    )


def _jug(x: Array, y: Array, random: np.random.Generator) -> tuple[Array, Array]:
    throat, belly = random.uniform(0.12, 0.16), random.uniform(0.24, 0.31)
    widest = random.uniform(0.58, 0.72)
    radius = throat + (belly - throat) * np.exp(-(((y - widest) / 0.28) ** 2)) + 0.06 * ramp(y, 0.2, -0.05)
    ring = np.hypot(x - throat - 0.04, (y - 0.36) * 0.85) - random.uniform(0.17, 0.21)
    return radius, np.minimum(0.025 - np.abs(ring), x - radius + 0.02)
