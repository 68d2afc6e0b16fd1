"""Materials that are spread or poured."""

import numpy as np

from engine.data.materials.patterns import (
    SIZE,
    blurred,
    mixed,
    mottled,
    noise,
    outline,
    paint,
    patch,
    scattered,
    step,
    warped,
)
from engine.render.relief import Relief


def plaster() -> Relief:
    """Ochre stucco: coats of sandy plaster, each knocked flat with a trowel."""
    random = np.random.default_rng(4)
    sand = noise(random, 2, 6)
    height, smooth = 0.4 * sand + 0.4 * noise(random, 8, 40), np.zeros((SIZE, SIZE))
    for level, stretch in ((2.5, 0.7), (5.0, 1.6)):
        spread = warped(noise(random, 12, 45, stretch), 5 * noise(random, 70), 5 * noise(random, 70))
        coat = step(spread + 0.12 * sand, 0.05 * level, 0.05 * level + 0.55)
        trowelled = level + 0.45 * noise(random, 30, 80) + 0.09 * noise(random, 3, 10, 6) + 0.07 * sand
        height += coat * (trowelled - height)
        smooth = np.maximum(smooth, coat)
    albedo = mixed(paint("c9a67c"), paint("dcc29c"), smooth)
    albedo = mixed(albedo, paint("b08e68"), 0.3 * step(noise(random, 6, 90, 0.4), 0, 2.5))
    albedo = mottled(albedo, 0.04 * noise(random, 1.5, 4) + 0.025 * noise(random, 10, 90))
    return Relief(height, albedo, 0.03, 0.8 - 0.22 * smooth)


def concrete() -> Relief:
    """Weathered concrete with air holes, cracks, and aggregate where the cement has worn away."""
    random = np.random.default_rng(8)
    sand, rough = noise(random, 1.5, 4), noise(random, 4, 25)
    worn = step(noise(random, 6, 70), -0.1, 0.9)
    height = 0.4 * noise(random, 30, 100) + (0.1 + 0.25 * worn) * (sand + rough) - 1.5 * worn
    albedo = mixed(paint("b0aea8"), paint("9e998e"), worn)
    for centre, radius in scattered(random, 1.3 + 4.5 * random.random(520) ** 3, 1):
        cells, x, y = patch(random, centre, 1.8 * radius)
        stone = step(outline(random, x, y, radius, 0.3), 1.15, 0.75) * step(worn[cells], 0.1, 0.7)
        height[cells] += 0.33 * radius * stone
        colour = paint(random.choice(["6c6c6e", "c8c2b4", "9c8872", "80807c", "b5a58e"]))
        albedo[cells] = mixed(albedo[cells], colour, 0.85 * stone)
    hollow = np.zeros((SIZE, SIZE))
    for centre, radius in scattered(random, 1 + 4.5 * random.random(110) ** 6, 1):
        cells, x, y = patch(random, centre, 1.8 * radius)
        hollow[cells] += radius * np.sqrt(np.maximum(1 - outline(random, x, y, radius, 0.2) ** 2, 0))
    fault = warped(noise(random, 130), 1.7 * noise(random, 5, 40), 1.7 * noise(random, 5, 40))
    hollow += 2 * step(np.abs(fault), 0.045, 0) * step(noise(random, 100), -0.1, 0.9)
    variation = 0.09 * noise(random, 1.5, 3) + 0.07 * noise(random, 6, 100) - 0.45 * step(hollow, 0, 2)
    return Relief(height - hollow, mottled(albedo, variation), 0.03, 0.7)


def wax() -> Relief:
    """Drips of candle wax that have run into each other. Red light travels furthest inside."""
    random = np.random.default_rng(6)
    height = 0.8 * noise(random, 40, 100)
    albedo = np.tile(paint("d9964a"), (SIZE, SIZE, 1))
    for centre, radius in scattered(random, 5 + 21 * np.linspace(1, 0, 130) ** 1.6, 2):
        cells, x, y = patch(random, centre, 1.7 * radius)
        distance = outline(random, x, y, radius, 0.12)
        drop = np.maximum(1 - distance ** (2 + radius / 8), 0) ** 0.6
        level = np.average(height[cells], weights=drop) + 2.4 + 0.05 * radius
        height[cells] += drop * np.maximum(level - height[cells], 1.2)
        colour = mixed(paint("dc9040"), paint("f0cc84"), np.array(random.random()))
        albedo[cells] = mixed(albedo[cells], colour, 0.7 * drop)
    height = blurred(height, 0.9) - 0.7 * blurred(height, 22) + 0.025 * noise(random, 3, 12)
    albedo = mottled(albedo, 0.025 * noise(random, 3, 50) - 0.4 * step(noise(random, 2.5), 2.9, 3.6))
    return Relief(height, albedo, 0.05, 0.36 + 0.025 * noise(random, 6, 40), scattering=(2.6, 1.2, 0.5))
