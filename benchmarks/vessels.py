"""Vessel segmentation on CHASE_DB1, beside a thresholded ridge filter and the second observer."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.filters import sato

from benchmarks.timing import best_time, print_table
from engine.arrays import Array
from engine.deformable.vessel_map import field_of_view
from engine.deformable.vessels import segment_vessels
from engine.metrics import dice

# The constants, the peer's too, were chosen on the first three.
NAMES = ("01L", "01R", "02L", "02R", "03L", "03R")
TUNING = 3


def resized(image: Array, factor: float) -> Array:
    picture = Image.fromarray(image)
    size = (round(picture.width * factor), round(picture.height * factor))
    return np.asarray(picture.resize(size, Image.Resampling.BICUBIC))


VARIANTS: dict[str, Callable[[Array], Array]] = {
    "as published": lambda image: image,
    "halved": partial(resized, factor=0.5),
    "doubled": partial(resized, factor=2),
    "tinted, gamma 0.7": lambda image: (255 * (image / 255) ** 0.7 * (0.7, 1, 0.9)).astype(np.uint8),
    "channels rotated": lambda image: image[..., [1, 2, 0]],
    "green inverted (bright vessels)": lambda image: 255 - image[..., 1],
    "grey (luminance)": lambda image: np.asarray(Image.fromarray(image).convert("L")),
}


def read(suffix: str) -> list[Array]:
    folder = Path(os.environ["MORPHOSCOPE_DATA"]) / "chase"
    return [np.asarray(Image.open(folder / f"Image_{name}{suffix}")) for name in NAMES]


def score(mask: Array, truth: Array, view: Array) -> float:
    """Dice inside the field of view, with the observer's drawing brought to the mask's size."""
    truth, view = (resized(part * np.float32(1), len(mask) / len(part)) >= 0.5 for part in (truth, view))
    return dice(mask[view], truth[view])


def rows() -> Iterator[list[str]]:
    images, truths = read(".jpg"), read("_1stHO.png")
    views = [field_of_view(image) for image in images]

    def scores(masks: list[Array]) -> list[float]:
        return [score(*case) for case in zip(masks, truths, views, strict=True)]

    def row(method: str, variant: str, masks: list[Array], time: str) -> list[str]:
        found = scores(masks)
        figures = (np.mean(found[:TUNING]), np.mean(found[TUNING:]), min(found))
        return [method, variant, *(f"{figure:.3f}" for figure in figures), time]

    for variant, change in VARIANTS.items():
        runs = [
            best_time(partial(lambda image: segment_vessels(image).mask, change(image)), 1)
            for image in images
        ]
        times, masks = zip(*runs, strict=True)
        yield row("`segment_vessels`", variant, list(masks), f"{np.median(times):.2f}")

    times, ridges = zip(
        *(best_time(partial(sato, np.log(image[..., 1] + 5.0), (2, 3, 4, 6)), 1) for image in images),
        strict=True,
    )
    insides = [ndimage.minimum_filter(view, 31) for view in views]
    candidates = [
        [
            inside & (ridge > np.quantile(ridge[inside], level))
            for ridge, inside in zip(ridges, insides, strict=True)
        ]
        for level in np.arange(0.85, 0.94, 0.01)
    ]
    best = max(candidates, key=lambda masks: sum(scores(masks)[:TUNING]))
    yield row(
        "scikit-image `sato` of log green, thresholded", "as published", best, f"{np.median(times):.2f}"
    )
    yield row("Second observer", "as published", [mask > 0 for mask in read("_2ndHO.png")], "")


if __name__ == "__main__":
    print_table(["Method", "Images", "Dice, tuning", "Dice, held out", "Worst of six", "Seconds"], rows())
