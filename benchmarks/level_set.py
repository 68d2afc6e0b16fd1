"""Level sets against SimpleITK and scikit-image: whole calls, from the image and the start to a mask.

Each peer gets, for each case, the best Dice of four settings and then the fewest iterations that keep it, which
no user could know beforehand. Ours runs with its defaults, and with its own best of four.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import SimpleITK
from scipy import ndimage
from skimage import data
from skimage.segmentation import chan_vese

from benchmarks.timing import best_time, print_table
from engine import level_set
from engine.arrays import Array
from engine.metrics import dice

OUR_GRID = [{"blur": blur, "smoothness": smoothness} for blur, smoothness in product((0.6, 1.0), (0.5, 1.5))]


def cases() -> Iterator[tuple[str, Array, Array, Array, int]]:
    """Name, image, truth, start, and whether the start has to grow (1) or shrink (-1)."""
    random = np.random.default_rng(11)
    y, x = np.mgrid[:320, :320]
    radius = np.hypot(x - 160, y - 160)
    flower = radius < 90 + 25 * np.cos(5 * np.arctan2(y - 160, x - 160))
    blobs = np.any(
        [np.hypot(x - a, 1.3 * (y - b)) < 34 for a, b in product((70, 160, 250), repeat=2)], axis=0
    )
    horse = np.pad(~data.horse(), 20)
    for name, truth, start, direction in (
        ("flower from a seed", flower, radius < 8, 1),
        ("nine blobs from a box", blobs, np.pad(np.ones((300, 300), bool), 10), -1),
        ("horse from a loose outline", horse, ndimage.binary_dilation(horse, iterations=12), -1),
    ):
        yield name, (truth + random.normal(0, 0.25, truth.shape)).astype(np.float32), truth, start, direction


def itk_geodesic(image: Array, start: Array, direction: int, setting: tuple[float, ...], steps: int) -> Array:
    threshold, advection = setting
    gradient = SimpleITK.GradientMagnitudeRecursiveGaussian(SimpleITK.GetImageFromArray(image), 1.5)
    speed = SimpleITK.Sigmoid(gradient, -threshold / 5, threshold, 1.0, 0.0)
    field = SimpleITK.GeodesicActiveContourLevelSet(
        SimpleITK.GetImageFromArray(np.float32(0.5) - start),
        speed,
        maximumRMSError=0.002,
        propagationScaling=direction,
        curvatureScaling=0.5,
        advectionScaling=advection,
        numberOfIterations=steps,
    )
    return SimpleITK.GetArrayFromImage(field) < 0


def skimage_chan_vese(image: Array, start: Array, _: int, setting: tuple[float, ...], steps: int) -> Array:
    mu, time_step = setting
    field = start - np.float32(0.5)
    return chan_vese(image, mu=mu, dt=time_step, tol=0, max_num_iter=steps, init_level_set=field)


def tuned(
    peer: Callable[..., Array], truth: Array, grid: list[tuple[float, ...]], most: int
) -> tuple[float, float]:
    """Seconds and Dice."""
    scores = {setting: dice(peer(setting, most), truth) for setting in grid}
    best, steps = max(grid, key=scores.__getitem__), most
    while steps > 2 and dice(peer(best, steps * 2 // 3), truth) > scores[best] - 0.002:
        steps = steps * 2 // 3
    seconds, mask = best_time(partial(peer, best, steps), 3, 1)
    return seconds, dice(mask, truth)


def comparisons() -> Iterator[list[str]]:
    for name, image, truth, start, direction in cases():
        for model, peer, grid, most in (
            ("geodesic", itk_geodesic, list(product((0.08, 0.12), (1.0, 3.0))), 1000),
            ("chan-vese", skimage_chan_vese, list(product((0.1, 0.25), (5.0, 50.0))), 900),
        ):
            peer_seconds, peer_dice = tuned(partial(peer, image, start, direction), truth, grid, most)
            run = partial(level_set, image, start, model=model)
            best = max(OUR_GRID, key=lambda settings: dice(run(**settings).mask, truth))
            for label, settings in (("defaults", {}), ("best of four", best)):
                seconds, result = best_time(partial(run, **settings))
                ours = f"{seconds * 1e3:.0f}", f"{dice(result.mask, truth):.3f}"
                theirs = f"{peer_seconds * 1e3:.0f}", f"{peer_dice:.3f}", f"{peer_seconds / seconds:.1f}x"
                yield [name, f"{model}, {label}", *ours, *theirs]


def sizes() -> Iterator[list[str]]:
    coins = data.coins()
    box = np.array([(8, 90), (378, 90), (378, 295), (8, 295)])
    for shape, model in product((coins.shape, (2000, 2000)), ("chan-vese", "geodesic")):
        zoom = np.divide(shape, coins.shape)
        image = ndimage.zoom(coins, zoom, order=1)
        seconds, result = best_time(partial(level_set, image, box * zoom[::-1], model=model), 3)
        scrub, _ = best_time(partial(result.contours_at, result.steps // 2))
        yield [f"{shape[1]} x {shape[0]}", model, f"{seconds * 1e3:.0f}", f"{scrub * 1e3:.1f}"]


if __name__ == "__main__":
    print_table(["coins from a box", "model", "ms", "contours_at, ms"], sizes())
    print_table(["case", "model", "ms", "Dice", "peer ms", "peer Dice", "speed-up"], comparisons())
