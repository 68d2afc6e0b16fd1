"""Registering the ISBI 2012 sections, and carrying their large cells five sections on."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from benchmarks.timing import best_time, print_table
from engine.alignment.sections import register_sections
from engine.arrays import Array
from engine.deformable.sections.carrying import Tracer
from engine.folders import data_folder
from engine.metrics import dice

SECTIONS, AHEAD, LARGE = 20, 5, 5000
# The constants were chosen on sections 0 to 9, in both directions.
STARTS = {"0 to 4 (tuned on)": range(5), "5 to 9": range(5, 10), "10 to 14": range(10, 15)}


def load(folder: Path) -> tuple[Array, Array]:
    """The sections, and their cells numbered from 1."""
    images, labels = (
        np.array([Image.open(folder / kind / f"{index}.png").convert("L") for index in range(SECTIONS)])
        for kind in ("image", "label")
    )
    return images, np.array([ndimage.label(label > 127)[0] for label in labels])


def cases(cells: Array, starts: Iterable[int]) -> Iterator[tuple[int, Array, Array]]:
    """The section and mask of each large cell, and the cell that best overlap leads to."""
    for start in starts:
        for number in np.flatnonzero(np.bincount(cells[start].ravel())[1:] >= LARGE) + 1:
            mask = truth = cells[start] == number
            for section in cells[start + 1 : start + AHEAD + 1]:
                truth = section == np.bincount(section[truth], minlength=2)[1:].argmax() + 1
            yield start, mask, truth


def scores(images: Array, cells: Array, starts: Iterable[int]) -> Array:
    """(cases, 2): the Dice of the traced and of the copied mask."""
    tracer, rows = Tracer(images), []
    for start, mask, truth in cases(cells, starts):
        ended = {
            index: np.zeros_like(mask) for index in (start - 1, start + AHEAD + 1) if 0 <= index < SECTIONS
        }
        traced = tracer.trace({start: mask, **ended})[start + AHEAD]
        rows.append((dice(traced, truth), dice(mask, truth)))
    return np.array(rows)


def main() -> None:
    images, cells = load(data_folder() / "isbi2012")
    seconds, registration = best_time(lambda: register_sections(images), repeats=2)
    print_table(
        ["Registration", "Difference as given", "Rigid", "Elastic"],
        [[f"{seconds:.2f} s", *(f"{error:.1f}" for error in registration.errors)]],
    )
    runs = {name: best_time(partial(scores, images, cells, starts), 1) for name, starts in STARTS.items()}
    times, results = zip(*runs.values(), strict=True)
    runs["5 to 14"] = sum(times[1:]), np.concatenate(results[1:])
    runs["All"] = sum(times), np.concatenate(results)
    rows = []
    for name, (seconds, found) in runs.items():
        traced, copied = np.median(found, axis=0)
        each = f"{1000 * seconds / len(found) / AHEAD:.0f}"
        rows.append([name, len(found), f"{traced:.3f}", f"{found[:, 0].mean():.3f}", f"{copied:.3f}", each])
    print_table(["Starts", "Cells", "Median Dice", "Mean Dice", "Copying, median", "ms a section"], rows)


if __name__ == "__main__":
    main()
