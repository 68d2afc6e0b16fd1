"""Materials that are spread or poured."""

import numpy as np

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


def plaster() -> Relief:
    """Ochre stucco: coats of sandy plaster, each knocked flat with a trowel."""
    random = np.random.default_rng(4)
    sand = noise(random, 2, 6)
    height, smooth = 0.4 * sand + 0.4 * noise(random, 8, 40), np.zeros((SIZE, SIZE))
    for level, stretch in ((2.5, 0.7), (5.0, 1.6)):
        spread = warped(noise(random, 12, 45, stretch), 5 * noise(random, 70), 5 * noise(random, 70))
        coat = ramp(spread + 0.12 * sand, 0.05 * level, 0.05 * level + 0.55)
        trowelled = level + 0.45 * noise(random, 30, 80) + 0.09 * noise(random, 3, 10, 6) + 0.07 * sand
        height += coat * (trowelled - height)
        smooth = np.maximum(smooth, coat)
    albedo = mixed(paint("c9a67c"), paint("dcc29c"), smooth)
    albedo = mixed(albedo, paint("b08e68"), 0.3 * ramp(noise(random, 6, 90, 0.4), 0, 2.5))
    albedo = mottled(albedo, 0.04 * noise(random, 1.5, 4) + 0.025 * noise(random, 10, 90))
    return Relief(height, albedo, 0.03, 0.8 - 0.22 * smooth)


def concrete() -> Relief:
    """Weathered concrete with air holes, cracks, and aggregate where the cement has worn away."""
    random = np.random.default_rng(8)
    sand, rough = noise(random, 1.5, 4), noise(random, 4, 25)
    worn = ramp(noise(random, 6, 70), -0.1, 0.9)
    height = 0.4 * noise(random, 30, 100) + (0.1 + 0.25 * worn) * (sand + rough) - 1.5 * worn
    albedo = mixed(paint("b0aea8"), paint("9e998e"), worn)
    for centre, radius in scattered(random, 1.3 + 4.5 * random.random(520) ** 3, 1):
        cells, x, y = patch(random, centre, 1.8 * radius)
        stone = ramp(outline(random, x, y, radius, 0.3), 1.15, 0.75) * ramp(worn[cells], 0.1, 0.7)
        height[cells] += 0.33 * radius * stone
        colour = paint(random.choice(["6c6c6e", "c8c2b4", "9c8872", "80807c", "b5a58e"]))
        albedo[cells] = mixed(albedo[cells], colour, 0.85 * stone)
    hollow = np.zeros((SIZE, SIZE))
    for centre, radius in scattered(random, 1 + 5 * random.random(130) ** 5, 1):
        cells, x, y = patch(random, centre, 1.8 * radius)
        hollow[cells] += radius * np.sqrt(np.maximum(1 - outline(random, x, y, radius, 0.2) ** 2, 0))
    fault = warped(noise(random, 130), 1.7 * noise(random, 5, 40), 1.7 * noise(random, 5, 40))
    hollow += 2.2 * ramp(np.abs(fault), 0.08, 0) * ramp(noise(random, 130), -0.2, 0.8)
    variation = 0.09 * noise(random, 1.5, 3) + 0.1 * noise(random, 6, 100) - 0.6 * ramp(hollow, 0, 2)
    return Relief(height - hollow, mottled(albedo, variation), 0.03, 0.7)


def wax() -> Relief:
    """Wax that has run down a candle, drip over drip. Red light travels furthest inside."""
    random = np.random.default_rng(6)
    height = 0.6 * noise(random, 30, 80, 0.3)
    albedo = np.tile(paint("d09c58"), (SIZE, SIZE, 1))
    for centre, radius in scattered(random, np.linspace(19, 7, 44), 12):
        length = random.uniform(50, 150)
        above = (centre[0] - ROWS[:, :1] + 30) % SIZE - 30
        wander = 2 * np.sin(above / random.uniform(12, 30)) + random.normal(0, 0.04) * above
        beside = (COLUMNS[:1] - centre[1] - wander + SIZE / 2) % SIZE - SIZE / 2
        # A bead at the foot, and above it a trail that ripples and thins to nothing.
        bead = np.exp(-((np.maximum(above, 0) / (2 * radius)) ** 2))
        width = radius * (0.58 + 0.42 * bead + 0.03 * np.sin(above / random.uniform(3, 7)))
        section = np.maximum(1 - (beside / width) ** 2 - (np.minimum(above, 0) / (1.2 * radius)) ** 2, 0)
        drip = section**0.6 * ramp(above, length, 0.4 * length)
        level = np.average(height, weights=drip) + 0.6 * width
        height += drip * np.maximum(level - height, 0.3 * width)
        albedo = mixed(albedo, mixed(paint("e2b872"), paint("f0dcae"), np.array(random.random())), drip)
    height = blurred(height, 0.8) - 0.7 * blurred(height, 18) + 0.025 * noise(random, 3, 12)
    albedo = mottled(albedo, 0.02 * noise(random, 3, 50) - 0.4 * ramp(noise(random, 2.5), 2.9, 3.6))
    return Relief(height, albedo, 0.04, 0.38 + 0.025 * noise(random, 6, 40), scattering=(2.4, 1.1, 0.5))
