"""The affine warp against scikit-image, and how near `find_eyes` comes to published landmarks."""

from functools import partial

import numpy as np
from skimage import data, transform

from benchmarks.timing import best_time, print_table
from engine.alignment.eyes import find_eyes
from engine.alignment.warps import warp_affine
from engine.data.catalogue import installed_folder
from engine.formats.images import read_image, resize
from engine.formats.public_sets.registry import is_installed
from engine.formats.tabular.landmarks import read_landmarks
from engine.pixels import to_float


def time_warp() -> None:
    image = to_float(resize(data.astronaut(), (288, 240)))
    move = transform.SimilarityTransform(scale=1.1, rotation=0.2, translation=(9, -20))
    ours, warped = best_time(partial(warp_affine, image, move.params[:2], image.shape), repeats=50)
    peer, expected = best_time(partial(transform.warp, image, move.inverse, order=1, mode="edge"), repeats=50)
    print_table(
        ("warp of 288 x 240 x 3", "scikit-image", "largest difference"),
        [(f"{ours * 1e3:.2f} ms", f"{peer * 1e3:.2f} ms", f"{np.abs(warped - expected).max():.0e}")],
    )


def time_eyes() -> None:
    photo = resize(data.astronaut()[:384], (3000, 4000))
    print_table(("find_eyes on 4000 x 3000",), [(f"{best_time(partial(find_eyes, photo))[0]:.2f} s",)])


def measure_eyes() -> None:
    """On every second London portrait: the method was developed on the others."""
    errors = []
    for path in sorted(installed_folder("london").glob("*.jpg"))[1::2]:
        pupils, found = read_landmarks(path.with_suffix(".tem"))[:2], find_eyes(read_image(path))
        worse = np.inf if found is None else np.linalg.norm(found - pupils, axis=1).max()
        errors.append(worse / np.linalg.norm(pupils[0] - pupils[1]))
    within = [int(np.less(errors, share).sum()) for share in (0.05, 0.1)]
    print_table(
        ("London portraits", "worse eye's median error, of the eyes' distance", "within 5%", "within 10%"),
        [(len(errors), f"{np.median(errors):.1%}", *within)],
    )


if __name__ == "__main__":
    time_warp()
    time_eyes()
    if is_installed("london"):
        measure_eyes()
