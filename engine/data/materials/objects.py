"""Materials that are laid down piece by piece."""

from itertools import cycle

import numpy as np
from numpy.random import Generator

from engine.arrays import Array
from engine.data.materials.patterns import (
    COLUMNS,
    ROWS,
    SIZE,
    blurred,
    mixed,
    mottled,
    noise,
    outline,
    paint,
    patch,
    scattered,
    warped,
)
from engine.data.materials.relief import Relief
from engine.image.ramps import ramp

_STONES = "a39c90 8b8a88 c9bfae 6c6e72 b39a7c dcd6ca 97735c 55565a a8a397 bfa98a 85857a 9a9ca0"
_METALS = "ffcf78 e8e8e4 fac068 f2a478 ffd488 fcc870 dcdcd6 fec464"


def pebbles() -> Relief:
    """River stones, some speckled and some veined, bedded in sand and grit."""
    random = np.random.default_rng(3)
    grain, blotches, lumps = noise(random, 1.5, 4), noise(random, 5, 30), noise(random, 16, 40)
    height = 0.4 * grain + 0.6 * lumps
    albedo = mottled(paint("85745e"), 0.35 * noise(random, 1.5, 3) + 0.15 * blotches)
    roughness = np.full((SIZE, SIZE), 0.8)
    grit = scattered(random, random.uniform(2, 4.5, 350), 1)
    stones = scattered(random, 7 + 17 * np.linspace(1, 0, 88) ** 1.9, 400)
    for centre, radius in (*grit, *stones):
        cells, x, y = patch(random, centre, 1.6 * radius)
        distance = outline(random, x, y, radius, 0.1)
        dome = np.maximum(1 - distance**2.3, 0) ** 0.5
        top = radius * (0.12 + random.uniform(0.45, 0.6) * dome) + random.normal(0, 0.1) * x
        top += 0.25 * lumps[cells] + 0.05 * blotches[cells] + random.uniform(0.01, 0.07) * grain[cells]
        speckle, layering = random.choice([0.04, 0.07, 0.1, 0.3]), random.choice([0, 0, 0.13])
        across = y + 0.8 * lumps[cells] + 0.4 * top
        colour = mottled(
            paint(random.choice(_STONES.split())),
            speckle * grain[cells]
            + 0.11 * blotches[cells]
            + layering * np.sin(across * random.uniform(0.5, 1.2)),
        )
        if random.random() < 0.2:
            colour = mixed(colour, paint("e2ddd2"), 0.7 * ramp(np.abs(across - 0.3 * radius), 1.5, 0.2))
        colour = mixed(colour, paint("7d6f5c"), 0.5 * ramp(dome, 0.6, 0.1))
        shown = (distance < 1) & (top > height[cells])
        height[cells] = np.where(shown, top, height[cells])
        albedo[cells] = np.where(shown[..., None], colour, albedo[cells])
        roughness[cells] = np.where(shown, random.uniform(0.42, 0.65), roughness[cells])
    return Relief(blurred(height, 0.45), 1.2 * albedo, 0.04, roughness)


def coins() -> Relief:
    """A heap of worn gold, silver and copper coins."""
    random = np.random.default_rng(5)
    grain, stains, engraving = noise(random, 1.5, 5), noise(random, 6, 60), noise(random, 6, 12)
    height, dirt = np.zeros((SIZE, SIZE)), np.ones((SIZE, SIZE))
    metal = np.tile(paint("806040"), (SIZE, SIZE, 1))
    alloys = cycle(_METALS.split())
    for base, count in ((0, 44), (2.5, 22), (5, 13), (7.5, 7)):
        for centre, radius in scattered(random, random.choice([23.0, 27.0, 31.0], count), 60):
            cells, x, y = patch(random, centre, radius + 2)
            stamp = _coin_face(random, x / radius, y / radius, engraving[cells])
            inward = radius - np.hypot(x, y)
            top = base + random.uniform(3, 4) + random.uniform(0.03, 0.13) * x
            # What lies under the coin is pressed down round it, so that no two seem to melt together.
            height[cells] -= ramp(inward, -2.5, -0.5) * np.clip(height[cells] + 1.5 - top, 0, 1.5)
            dirt[cells] += 0.45 * ramp(inward, -2.5, 0)
            cover = ramp(inward, -0.7, 0.7)
            recesses = np.maximum(blurred(stamp, 1.5) - stamp, 0)
            tarnish = random.uniform(0, 0.25) + 0.06 * stains[cells] + 2.2 * recesses - 0.12 * stamp
            height[cells] += cover * (top + 1.1 * stamp - height[cells])
            dirt[cells] += cover * (tarnish - dirt[cells])
            metal[cells] = mixed(metal[cells], paint(next(alloys)), cover)
    dirt = np.clip(dirt + 0.03 * grain, 0, 0.9)
    metal *= 1 - dirt[..., None]
    return Relief(height + 0.02 * grain, 0.33 * metal, 0.42 * metal, 0.52 + 0.2 * dirt)


def _coin_face(random: Generator, x: Array, y: Array, engraving: Array) -> Array:
    """Raised parts, from 0 to 1, of a coin of radius 1: a rim, a legend, and a head, star or shield."""
    radius, angle = np.hypot(x, y), np.arctan2(y, x)
    letters = ramp(np.sin(24 * angle) + 0.7 * engraving, -0.3, 0.6) * ramp(np.abs(radius - 0.72), 0.1, 0.05)
    head = np.minimum(np.hypot(x / 0.33, (y - 0.13) / 0.37), np.hypot((x + 0.05) / 0.36, (y + 0.37) / 0.16))
    star = radius / (0.37 + 0.14 * np.cos(random.integers(5, 9) * angle))
    shield = np.maximum(np.abs(y) / 0.45, np.abs(x) / (0.38 - np.minimum(y, 0) ** 2))
    emblem = ramp((head, head, star, shield)[random.integers(4)], 1.1, 0.8) * (0.9 + 0.22 * engraving)
    return ramp(radius, 0.85, 0.92) + 0.6 * letters + emblem


def weave() -> Relief:
    """Hand-spun wool in a two-by-two twill: a blue warp and an oatmeal weft."""
    random = np.random.default_rng(2)
    warp_height, warp_colour = _yarns(random, "3f6088 36547c 4a6c92 3a5a80", over=0)
    weft_height, weft_colour = _yarns(random, "d6c7a8 cbb996 ddd2b8 c4ae88", over=1)
    warp_height, warp_colour = warp_height.T, warp_colour.swapaxes(0, 1)
    height = np.maximum(warp_height, weft_height)
    albedo = mixed(weft_colour, warp_colour, ramp(warp_height - weft_height, -0.4, 0.4))
    albedo = mottled(albedo, 0.05 * noise(random, 20, 100) - 1.5 * ramp(height, 0, -3))
    down, right = 1.1 * noise(random, 35, 110), 1.1 * noise(random, 35, 110)
    albedo = np.stack([warped(albedo[..., channel], down, right) for channel in range(3)], axis=-1)
    return Relief(warped(height, down, right) + 0.5 * noise(random, 50, 100), albedo, 0.02, 0.75)


def _yarns(random: Generator, dyes: str, over: int) -> tuple[Array, Array]:
    """Height and colour of twisted yarns along the rows; `over` is 0 for one set and 1 for the other."""
    count = 16
    pitch = SIZE // count
    yarn = (ROWS // pitch).astype(int)
    across = (ROWS + 0.5) % pitch - pitch / 2
    width = pitch * (0.45 + 0.04 * noise(random, 10, 20, 5)[yarn * pitch, COLUMNS.astype(int)])
    section = np.sqrt(np.maximum(1 - (across / width) ** 2, 0))
    rise = np.sin(np.pi / 2 * ((COLUMNS + 0.5) / pitch + yarn + 2 * over))
    twist = COLUMNS + 1.6 * across + random.uniform(0, SIZE, count)[yarn]
    fibres = warped(noise(random, 2, 5, 7), COLUMNS, yarn * 37.0)
    plies = np.abs(np.sin(np.pi * twist / pitch))
    height = np.where(section > 0, 2.6 * rise + (3.2 + 1.1 * plies) * section + 0.22 * fibres, -4)
    dye = np.array([paint(code) for code in random.choice(dyes.split(), count)])[yarn]
    return height, mottled(dye, 0.15 * fibres + 0.2 * (plies - 0.6) + 0.08 * noise(random, 2, 20, 4))
