"""Active Shape Models on people left out of training, and the thin-plate warp against scikit-image's."""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
from skimage import data
from skimage.transform import ThinPlateSplineTransform, warp

from benchmarks.imm_protocol import REPORTED_FOLDS, error, split, starts, summary
from benchmarks.timing import best_time, print_table
from engine.alignment.thin_plate import warp_image
from engine.arrays import Array
from engine.data.synthetic_hands import radiographs_set
from engine.formats.public_sets.landmarked import (
    has_imm_hands,
    imm_faces_set,
    imm_hands_set,
    london_landmarks_set,
)
from engine.records.annotated import AnnotatedSet
from engine.shape.asm.model import ActiveShapeModel

SHOTS = ("neutral", "happy", "turned one way", "turned the other", "spot light", "free expression")


def score(
    name: str,
    examples: AnnotatedSet,
    *,
    training: int | None = None,
    repeats: int = 1,
    shots: tuple[str, ...] = (),
) -> Iterator[tuple[object, ...]]:
    """A row for the set, trained on at most `training` random images a fold, and one for each of its `shots`."""
    images, shapes = examples.images, examples.shapes
    results, fit_times = [], []
    for fold in REPORTED_FOLDS:
        trained, tested = split(examples.subjects, fold)
        trained = np.random.default_rng(fold).permutation(trained)[:training]
        began = perf_counter()
        model = ActiveShapeModel.fit(
            [images[i] for i in trained], shapes[trained], paths=examples.scheme.paths
        )
        fit_times.append(perf_counter() - began)
        for index, start in starts(model.shape_model, shapes, tested, repeats):
            image, began = images[index], perf_counter()
            points = model.search(image, start).points
            results.append(
                (index, perf_counter() - began, error(start, shapes[index]), error(points, shapes[index]))
            )
    indices, times, before, after = np.array(results).T
    speed = f"{np.median(fit_times):.2f} s", f"{np.median(times) * 1e3:.1f} ms"
    yield name, len(after), *summary(before), *summary(after), *speed
    for number, shot in enumerate(shots, 1):
        chosen = np.array([examples.names[int(index)][3] == str(number) for index in indices])
        yield f"- {shot}", chosen.sum(), *summary(before[chosen]), *summary(after[chosen]), "", ""


def searches() -> Iterator[tuple[object, ...]]:
    faces = imm_faces_set()
    yield from score("IMM faces", faces, repeats=3, shots=SHOTS)
    yield from score("IMM faces, 3 training images", faces, training=3)
    yield from score("London", london_landmarks_set())
    yield from score("Synthetic radiographs", radiographs_set())
    if has_imm_hands():
        yield from score("IMM hands", imm_hands_set(), repeats=3)


def warps() -> Iterator[tuple[object, ...]]:
    image, random = data.astronaut(), np.random.default_rng(0)
    start = np.mgrid[60:460:65, 60:460:55].reshape(2, -1).T + random.normal(0, 8, (56, 2))
    end = start + random.normal(0, 8, start.shape)

    def peer() -> Array:
        return np.asarray(warp(image, ThinPlateSplineTransform.from_estimate(end, start), mode="edge"))

    ours, warped = best_time(lambda: warp_image(image, start, end, image.shape))
    theirs, expected = best_time(peer, budget=2)
    difference = f"{abs(warped - expected).mean() * 255:.2f}"
    yield "512 x 512 RGB, 56 points", f"{ours * 1e3:.1f} ms", f"{theirs * 1e3:.0f} ms", difference


if __name__ == "__main__":
    columns = ("Start under 0.05", "Start median", "ASM under 0.05", "ASM median", "Training", "Search")
    print_table(("Set", "Searches", *columns), searches())
    print_table(("Thin-plate warp", "Morphoscope", "scikit-image", "Mean difference, grey levels"), warps())
