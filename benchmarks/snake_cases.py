"""Photographs with masks, and rough outlines made from the masks, for measuring the snake's defaults."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.spatial import ConvexHull

from engine.arrays import Array
from engine.deformable.contours import resample

# How far each kind of start is scaled about its centre, and how much it wobbles.
STARTS = {"outside": (1.2, 0.05), "straddling": (1.0, 0.15), "inside": (0.82, 0.05)}


def photographs(folder: Path) -> Iterator[tuple[Array, Array]]:
    """(image, mask) pairs of the eth80 or horses folder, in a fixed order."""
    pairs = [(path, next((path.parent / "maps").glob("*.png"))) for path in sorted(folder.glob("*/*/*.png"))]
    pairs += [(path, folder / "mask_train" / path.name) for path in sorted(folder.glob("horse_train/*.png"))]
    for picture, outline in pairs:
        mask = np.asarray(Image.open(outline).convert("L"))
        yield np.asarray(Image.open(picture).convert("RGB")), mask > mask.max() / 2


def rough_outline(mask: Array, kind: str, seed: int) -> Array:
    """Sixteen points on the mask's convex hull, scaled and disturbed."""
    pixels = np.argwhere(mask)[:, ::-1].astype(float)
    hull = resample(pixels[ConvexHull(pixels).vertices], 16, True)
    scale, wobble = STARTS[kind]
    scales = scale + np.random.default_rng(seed).uniform(-wobble, wobble, (16, 1))
    return np.asarray(pixels.mean(axis=0) + (hull - pixels.mean(axis=0)) * scales)
