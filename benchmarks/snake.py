"""The snake against scikit-image's `active_contour`, its cost by size, and its defaults on photographs and nuclei."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import skimage.data
from scipy.ndimage import binary_erosion
from skimage.filters import gaussian, threshold_otsu
from skimage.segmentation import active_contour
from skimage.transform import resize

from benchmarks.snake_cases import ELLIPSES, STARTS, loose_ellipse, nuclei, photographs, rough_outline
from benchmarks.timing import best_time, print_table
from engine.arrays import Array
from engine.deformable.contours import mask_of
from engine.deformable.potential import ImageEnergy, Potential
from engine.deformable.sampling import sample_posterior
from engine.deformable.snake_model import Curve, Material
from engine.deformable.snake_motion import Pulls, advance
from engine.deformable.snakes import SnakeState, snake, step
from engine.folders import data_folder
from engine.metrics import dice
from engine.pixels import to_bytes, to_grey

SIDE, RADIUS, START = 256, 60, 80


def circle(radius: float, count: int) -> Array:
    angles = np.arange(count) * 2 * np.pi / count
    return np.asarray(SIDE / 2 + radius * np.column_stack([np.cos(angles), np.sin(angles)]))


def noisy_disc() -> Array:
    inside = np.clip(RADIUS + 0.5 - np.hypot(*(np.indices((SIDE, SIDE)) - SIDE / 2)), 0, 1)
    return np.asarray(inside + np.random.default_rng(7).normal(0, 0.1, inside.shape))


def step_time(count: int) -> float:
    """Includes a step's share of factoring, resampling and looking for loops."""
    potential, state = Potential(noisy_disc()), SnakeState(Curve(circle(RADIUS, count)))
    return best_time(partial(step, potential, state, steps=200), 20)[0] / 200


def bare_step_time(count: int) -> float:
    """Forces and solve alone, with the matrix factored once, which is all that the peer's step does."""
    potential, curve = Potential(noisy_disc()), Curve(circle(RADIUS, count))
    chain, coefficients = (
        (curve.nodes, np.zeros_like(curve.nodes), curve.marks, True),
        Material().coefficients(),
    )
    run = partial(advance, chain, potential.levels[0], potential.far_corner, coefficients, Pulls(), 200)
    run()  # compiles
    return best_time(run, 20)[0] / 200


def against_peer() -> Iterator[list[str]]:
    image, start = noisy_disc(), circle(START, 400)
    peer = partial(_peer, image, start)
    short, long = (best_time(partial(peer, max_num_iter=steps, convergence=0), 3)[0] for steps in (10, 210))
    theirs = (long - short) / 200
    for name, ours in (
        ("one step", bare_step_time(400)),
        ("with resampling and loop removal", step_time(400)),
    ):
        yield [name, f"{ours * 1e6:.1f} µs", f"{theirs * 1e6:.0f} µs", f"{theirs / ours:.0f}x"]
    (ours, run), (theirs, found) = best_time(partial(snake, image, start), 20), best_time(peer, 3)
    yield ["whole call", f"{ours * 1e3:.1f} ms", f"{theirs * 1e3:.0f} ms", f"{theirs / ours:.0f}x"]
    errors = [np.abs(np.hypot(*(points - SIDE / 2).T) - RADIUS).max() for points in (run.points, found)]
    yield ["largest error", *(f"{error:.2f} px" for error in errors), ""]


def on_photographs() -> Iterator[list[str]]:
    """At 560 x 360, from a circle of 400 points. The peer takes grey pictures, and stops when it likes."""
    for name, centre, radius in (
        ("astronaut", (245, 85), 80),
        ("chelsea", (270, 170), 150),
        ("coffee", (270, 130), 125),
        ("coins", (310, 230), 50),
        ("rocket", (280, 220), 110),
    ):
        image = to_bytes(resize(getattr(skimage.data, name)(), (360, 560)))
        start, grey = circle(radius, 400) - SIDE / 2 + centre, to_grey(image).astype(float)
        ours = best_time(partial(snake, image, start), 10)[0]
        theirs = best_time(partial(_peer, grey, start), 2, 1)[0]
        yield [name, f"{ours * 1e3:.1f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.0f}x"]


def _peer(image: Array, start: Array, **settings: float) -> Array:
    """With the settings of scikit-image's gallery example."""
    found = active_contour(gaussian(image, 3), start[:, ::-1], alpha=0.015, beta=10, gamma=0.001, **settings)
    return np.asarray(found)[:, ::-1]


def _levels(image: Array, energy: ImageEnergy) -> object:
    """A potential makes them only when asked."""
    return Potential(image, energy).levels


def costs() -> Iterator[list[str]]:
    for count in (100, 400, 1600, 6400):
        yield [f"step, {count} nodes", f"{step_time(count) * 1e3:.4f}"]
    potential, curve = Potential(noisy_disc()), Curve(circle(RADIUS, 400))
    calls: dict[str, Callable[[], object]] = {
        "pull, 400 nodes": partial(step, potential, SnakeState(curve), springs=[(0, (200, 128))]),
        "50 posterior samples, 400 nodes": partial(sample_posterior, potential, curve),
    }
    for name, call in calls.items():
        yield [name, f"{best_time(call)[0] * 1e3:.2f}"]
    for height, width in ((300, 400), (2000, 2000)):
        image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
        for energy in (ImageEnergy(), ImageEnergy(gradient_vector_flow=True), ImageEnergy(smoothing=0)):
            name = f"potential, {width} x {height} RGB, smoothing {energy.smoothing}"
            seconds = best_time(partial(_levels, image, energy))[0]
            yield [name + ", GVF" * energy.gradient_vector_flow, f"{seconds * 1e3:.1f}"]


def accuracy(data: Path) -> Iterator[list[str]]:
    """The defaults were chosen on the photographs at even positions; these are the others."""
    for name in ("eth80", "horses"):
        cases = list(photographs(data / name))[1::2]
        for kind in STARTS if cases else ():
            scores = []
            for seed, (image, mask) in enumerate(cases, 100):
                start = rough_outline(mask, kind, seed)
                ends = start, snake(image, start).points
                scores.append([dice(mask_of([points], mask.shape), mask) for points in ends])
            yield [f"{name} ({len(cases)})", kind, *(f"{score:.3f}" for score in np.mean(scores, axis=0))]


def thresholded(image: Array, loop: Array) -> Array:
    """The baseline: of Otsu's two classes inside the loop, the one that its rim has less of."""
    grey, inside = image.mean(axis=2), mask_of([loop], image.shape)
    bright, rim = grey > threshold_otsu(grey[inside]), inside & ~binary_erosion(inside)
    return np.asarray(inside & (bright if bright[rim].mean() < 0.5 else ~bright))


def on_nuclei(data: Path) -> Iterator[list[str]]:
    """Up to 20 nuclei of each micrograph at an odd position; the defaults were chosen on the others."""
    cases = [
        (image, masks[index])
        for image, masks in list(nuclei(data / "nuclei"))[1::2]
        for index in np.random.default_rng(0).permutation(len(masks))[:20]
    ]
    for kind, (scale, shift) in ELLIPSES.items() if cases else ():
        scores = np.empty((len(cases), 4))
        for seed, (image, mask) in enumerate(cases):
            start = loose_ellipse(mask, scale, shift, seed)
            snakes = (snake(image, start, region=region).mask for region in (False, True))
            ends = mask_of([start], mask.shape), thresholded(image, start), *snakes
            scores[seed] = [dice(end, mask) for end in ends]
        means, worse = scores.mean(axis=0), (scores < scores[:, :1]).mean(axis=0)
        cells = [f"{mean:.3f} ({share:.1%})" for mean, share in zip(means[1:], worse[1:], strict=True)]
        yield [f"{kind} ({len(cases)})", f"{means[0]:.3f}", *cells]


if __name__ == "__main__":
    print_table(["400 nodes, noisy disc", "Morphoscope", "scikit-image", "ratio"], against_peer())
    print_table(["560 x 360", "ours, ms", "scikit-image, ms", "ratio"], on_photographs())
    print_table(["job", "ms"], costs())
    print_table(["set", "start", "Dice of the start", "Dice of the snake"], accuracy(data_folder()))
    print_table(["ellipse", "start", "Otsu", "snake, `region=False`", "snake"], on_nuclei(data_folder()))
