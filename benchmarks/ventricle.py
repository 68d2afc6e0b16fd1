"""`track_study` and `track_ventricle` against the cardiologists' inner contours of the `sunnybrook` cine.

The constants were chosen on the even slices. A slice with no outline scores 0.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.morphology import convex_hull_image

from benchmarks.timing import best_time, print_table
from engine.arrays import Array
from engine.deformable.contours import mask_of
from engine.deformable.ventricle.tracking import track_study, track_ventricle
from engine.folders import data_folder
from engine.formats.dicom import read_series, read_values
from engine.metrics import dice

Outlines = dict[tuple[int, int], Array]
CLICKED, MIDDLE = 5, range(2, 8)
SYSTOLE, DIASTOLE = 6, 19


def read_case(folder: Path) -> tuple[Array, Outlines]:
    """The study, apex first, and the experts' outlines by (slice, phase)."""
    series = read_series(path.read_bytes for path in sorted(folder.rglob("*.dcm")))[0]
    files = {int(path.name.split("-")[2]): path for path in folder.rglob("*-icontour-*.txt")}
    experts = {
        (index, phase): np.loadtxt(files[number])
        for index, planes in enumerate(series)
        for phase, plane in enumerate(planes)
        if (number := int(plane.header.InstanceNumber)) in files
    }
    return np.stack([read_values(planes) for planes in series]), experts


def masks_of(contours: Array | Outlines, experts: Outlines, shape: tuple[int, ...]) -> Outlines:
    return {
        key: mask_of([contours[key]] if np.isfinite(contours[key]).all() else [], shape) for key in experts
    }


def threshold_and_hull(image: Array, click: Array) -> Array:
    """Otsu's threshold in a window round the click, then the hull of the bright region nearest to it."""
    x, y = np.rint(click).astype(int)
    labels, _ = ndimage.label(image > threshold_otsu(image[y - 40 : y + 40, x - 40 : x + 40]))
    pixels = np.argwhere(labels)
    nearest = pixels[np.hypot(*(pixels - (y, x)).T).argmin()]
    return np.asarray(convex_hull_image(labels == labels[tuple(nearest)]))


def row(name: str, found: Outlines, truth: Outlines) -> list[str]:
    scores = {key: dice(found[key], truth[key]) for key in truth}
    groups = MIDDLE, MIDDLE[1::2], range(10), range(1, 10, 2)
    means = [np.mean([score for key, score in scores.items() if key[0] in group]) for group in groups]
    ejection = [
        100
        - 100
        * sum(masks[i, SYSTOLE].sum() for i in range(10))
        / sum(masks[i, DIASTOLE].sum() for i in range(10))
        for masks in (found, truth)
    ]
    return [name, *(f"{mean:.3f}" for mean in means), "{:.1f} ({:.1f})".format(*ejection)]


def rows(study: Array, experts: Outlines) -> Iterator[list[str]]:
    random, shape = np.random.default_rng(1), study.shape[2:]
    truth, click = masks_of(experts, experts, shape), experts[CLICKED, SYSTOLE].mean(axis=0)
    noise = (
        0.1
        * study[CLICKED, 0, int(click[1]), int(click[0])]
        * random.standard_normal(study.shape, np.float32)
    )
    for name, images in {
        "One click": study,
        "Gamma 0.6": study**0.6,
        "Gamma 1.5": study**1.5,
        "Noise, 10% of blood": np.abs(study + noise),
    }.items():
        yield row(name, masks_of(track_study(images, CLICKED, click), experts, shape), truth)
    halved = study.reshape(*study.shape[:2], shape[0] // 2, 2, -1, 2).mean(axis=(3, 5))
    contours = 2 * track_study(halved, CLICKED, click / 2) + 0.5
    yield row("Half the resolution", masks_of(contours, experts, shape), truth)
    contours = (track_study(study.repeat(2, axis=2).repeat(2, axis=3), CLICKED, click * 2) - 0.5) / 2
    yield row("Twice the size", masks_of(contours, experts, shape), truth)
    for attempt in range(1, 4):
        clicks = [random.choice(np.argwhere(truth[index, SYSTOLE]))[::-1] for index in range(len(study))]
        masks = np.array([track_ventricle(cine, at).masks for cine, at in zip(study, clicks, strict=True)])
        yield row(f"Each slice from a random click, {attempt}", {key: masks[key] for key in truth}, truth)
    peer = {key: threshold_and_hull(study[key], experts[key].mean(axis=0)) for key in truth}
    yield row("Threshold and hull, a click in every image", peer, truth)


def main() -> None:
    study, experts = read_case(data_folder() / "sunnybrook")
    header = "Case", "Dice, middle", "Middle, odd", "All", "All, odd", "Ejection fraction (experts'), %"
    print_table(header, rows(study, experts))
    seconds, _ = best_time(lambda: track_study(study, CLICKED, experts[CLICKED, SYSTOLE].mean(axis=0)), 3)
    print(f"\nThe 10 x 20 study takes {seconds:.2f} s.")


if __name__ == "__main__":
    main()
