"""The corpus callosum organism on `abide_cc`, beside the mean mask."""

import time
from collections.abc import Callable

import numpy as np
from PIL import Image

from benchmarks.timing import print_table
from engine.arrays import Array
from engine.deformable.organism.plan import find_corpus_callosum
from engine.folders import data_folder
from engine.metrics import dice

TUNING_SITES = ("MaxMun", "Olin", "SDSU", "UCLA", "Yale")
Case = tuple[Array, Array]


def resized(picture: Array, factor: float) -> Array:
    size = round(picture.shape[1] * factor), round(picture.shape[0] * factor)
    return np.asarray(Image.fromarray(picture.astype(np.float32)).resize(size, Image.Resampling.BILINEAR))


def noisier(image: Array, mask: Array) -> Case:
    return image + np.random.default_rng(0).normal(0, 0.1 * np.median(image[mask]), image.shape), mask


CHANGES: dict[str, Callable[[Array, Array], Case]] = {
    "flipped": lambda image, mask: (image[:, ::-1], mask[:, ::-1]),
    "shifted": lambda image, mask: (np.pad(image, (171, 0)), np.pad(mask, (171, 0))),
    "halved": lambda image, mask: (resized(image, 0.5), resized(mask, 0.5) > 0.49),
    "doubled": lambda image, mask: (resized(image, 2), resized(mask, 2) > 0.5),
    "gamma 0.6": lambda image, mask: (image**0.6, mask),
    "gamma 1.6": lambda image, mask: (image**1.6, mask),
    "10% noise": noisier,
}


def load(tuning: bool) -> list[Case]:
    images, masks = (sorted((data_folder() / "abide_cc" / kind).iterdir()) for kind in ("image", "mask"))
    return [
        (
            np.asarray(Image.open(image).convert("L"))[::-1],
            np.asarray(Image.open(mask).convert("L"))[::-1] > 127,
        )
        for image, mask in zip(images, masks, strict=True)
        if image.name.startswith(TUNING_SITES) == tuning
    ]


def row(name: str, cases: list[Case], find: Callable[[Array], Array]) -> list[object]:
    start = time.perf_counter()
    scores = [dice(find(image), mask) for image, mask in cases]
    seconds = (time.perf_counter() - start) / len(cases)
    return [name, len(cases), *(f"{of(scores):.3f}" for of in (np.mean, np.median, np.min)), f"{seconds:.2f}"]


def organism(image: Array) -> Array:
    return find_corpus_callosum(image).mask


def main() -> None:
    tuning, others = load(True), load(False)
    mean_mask = np.mean([mask for _, mask in tuning], axis=0) > 0.5
    organism(tuning[0][0])
    rows = [
        row("Mean mask of the tuning sites", others, lambda _: mean_mask),
        row("Organism", others, organism),
    ]
    for name, change in CHANGES.items():
        rows.append(row(f"Organism, {name}", [change(*case) for case in others[::6]], organism))
    print_table(["On the other sites", "Slices", "Mean Dice", "Median", "Worst", "Seconds a slice"], rows)


if __name__ == "__main__":
    main()
