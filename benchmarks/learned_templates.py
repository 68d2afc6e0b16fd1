"""Templates learned from edges: alignment, views, segmentation and detection. Masks only score, or give boxes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks.timing import best_time, print_table
from engine.alignment.sketches.framing import box_of, box_overlap, framed_masks, overlaps, pairwise_overlap
from engine.alignment.sketches.learning import SCHEDULE
from engine.alignment.sketches.model import MAX_PICTURES, LearnedTemplates, Template
from engine.arrays import Array
from engine.data.bottles import cluttered_scene, portraits
from engine.folders import data_folder
from engine.formats.masked_photos import read_masked_photos

POSED = sum(share == 0 for _, share in SCHEDULE)  # the last step without modes
SCENES = 30


def real(name: str) -> tuple[list[Array], list[Array]] | None:
    if not (data_folder() / name).is_dir():
        return None
    read = read_masked_photos(data_folder() / name, MAX_PICTURES)
    assert read.masks
    return read.photos, read.masks


def learning_rows(
    name: str, photos: Sequence[Array], masks: Sequence[Array], kinds: Array, boxes: Array | None = None
) -> Iterator[list[str]]:
    views = len(set(kinds))
    seconds, model = best_time(partial(LearnedTemplates.fit, photos, views=views, boxes=boxes), 2, 1)
    truth = framed_masks(masks, photos, boxes)
    right = sum(np.bincount(kinds[model.labels == view]).max() for view in range(views))
    subsets = {"": slice(None)} | ({"; even-numbered scored": slice(1, None, 2)} if "horses" in name else {})
    for label, scored in subsets.items():
        agreements = [
            pairwise_overlap(model.align(truth, step)[scored], kinds[scored]) for step in (0, POSED, -1)
        ]
        yield [
            name + label,
            *(f"{value:.3f}" for value in agreements),
            f"{agreements[-1] - agreements[0]:+.3f}",
            f"{np.diag(overlaps(model.masks, truth))[scored].mean():.3f}",
            f"{right} of {len(kinds)}" if views > 1 else "",
            f"{seconds:.1f} s",
        ]


def all_learning_rows() -> Iterator[list[str]]:
    for name, kinds in (("new bottles", 1), ("new bottles and jugs", 2)):
        pictures, masks = portraits(20 * kinds, kinds, seed=77)
        yield from learning_rows(name, list(pictures), list(masks), np.arange(len(masks)) % kinds)
    if horses := real("horses"):
        same = np.zeros(len(horses[0]), int)
        yield from learning_rows("horses, whole pictures", *horses, same)
        yield from learning_rows("horses, masks' boxes", *horses, same, np.array([*map(box_of, horses[1])]))
    if objects := real("eth80"):
        yield from learning_rows("eth80", *objects, np.arange(len(objects[0])) // 3)


def finding_row(name: str, template: Template, scenes: Iterable[tuple[Array, Array]]) -> list[str]:
    scores, times = [], []
    for picture, mask in scenes:
        seconds, found = best_time(partial(template.find, picture), 1)
        scores.append([box_overlap(each.box, box_of(mask)) for each in (found.parts, found.rigid)])
        times.append(seconds)
    cells = [f"{(each > 0.5).sum()} of {len(each)} ({each.mean():.2f})" for each in np.transpose(scores)]
    return [name, *cells, f"{np.median(times):.2f} s"]


def finding_rows() -> Iterator[list[str]]:
    bottle = LearnedTemplates.fit(portraits(20, seed=77)[0]).templates[0]
    yield finding_row("new cluttered scenes", bottle, map(cluttered_scene, range(5000, 5000 + SCENES)))
    if horses := real("horses"):
        photos, masks = horses
        horse = LearnedTemplates.fit(photos[::2]).templates[0]
        yield finding_row("even horses, from the odd", horse, zip(photos[1::2], masks[1::2], strict=True))


if __name__ == "__main__":
    overlap = ["masks' pairwise IoU: boxes", "after pose", "after modes", "gain"]
    print_table(["set", *overlap, "segmentation IoU", "with their kind", "learning"], all_learning_rows())
    print_table(
        ["found with box IoU over 0.5 (mean IoU)", "hierarchy", "rigid template", "both"], finding_rows()
    )
