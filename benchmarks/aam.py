"""Active appearance models on IMM people left out of training, and tracking on carphone.

Set MENPOFIT_PYTHON to a Python with menpofit (numpy<1.24, scipy<1.12) to run it too, on one fold.
"""

import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.imm_protocol import REPORTED_FOLDS, error, split, starts, summary
from benchmarks.timing import best_time, print_table
from engine.folders import data_folder
from engine.formats.clips import read_clip
from engine.formats.public_sets.landmarked import imm_faces_set
from engine.pixels import to_bytes, to_grey
from engine.records.annotated import AnnotatedSet
from engine.shape.aam.fitting import Method
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.aam.pictures import Kind, cross_fade, morph
from engine.shape.aam.tracking import track
from engine.shape.aam.views import ViewBasedModels

CARPHONE_BOX = (66, 52, 112, 98)  # the face in the first frame; model-labelled


def menpofit(
    python: str, faces: AnnotatedSet, model: ActiveAppearanceModel, fold: int
) -> list[tuple[float, float]]:
    """The error and seconds of each fit."""
    training, tested = split(faces.subjects, fold)
    grey = np.array([to_bytes(to_grey(image)) for image in faces.images])
    with TemporaryDirectory() as folder:
        task, answer = Path(folder, "task.npz"), Path(folder, "answer.npz")
        begun = [start for _, start in starts(model.shape_model, faces.shapes, tested)]
        np.savez(
            task,
            training_images=grey[training],
            training_shapes=faces.shapes[training],
            test_images=grey[tested],
            starts=begun,
        )
        subprocess.run(
            [python, "-W", "ignore", Path(__file__).with_name("aam_menpofit.py"), task, answer], check=True
        )
        with np.load(answer) as found:
            return list(zip(map(error, found["points"], faces.shapes[tested]), found["seconds"], strict=True))


def searches(faces: AnnotatedSet) -> Iterator[tuple[object, ...]]:
    results = defaultdict(list)
    for fold in REPORTED_FOLDS:
        training, tested = split(faces.subjects, fold)
        examples = [faces.images[index] for index in training], faces.shapes[training]
        model = ActiveAppearanceModel.fit(*examples, faces.scheme.mirror)
        views = ViewBasedModels.fit(*examples, faces.scheme)
        methods = {method.label: partial(model.search, method=method) for method in Method}
        methods["View-based, Gauss-Newton"] = lambda image, start, views=views: views.search(image, start)[1]
        for name, search in methods.items():
            for index, start in starts(model.shape_model, faces.shapes, tested):
                seconds, found = best_time(partial(search, faces.images[index], start), 1)
                results[name].append((error(found.points, faces.shapes[index]), seconds))
    if python := os.environ.get("MENPOFIT_PYTHON"):
        results[f"Gauss-Newton, fold {fold}"] = results[Method.GAUSS_NEWTON.label][-len(tested) :]
        results[f"menpofit holistic, IGO, fold {fold}"] = menpofit(python, faces, model, fold)
    for name, pairs in results.items():
        errors, times = np.transpose(pairs)
        yield name, len(errors), *summary(errors), f"{np.median(times) * 1e3:.1f}"


def speeds(faces: AnnotatedSet) -> Iterator[tuple[str, str]]:
    began = time.perf_counter()
    model = ActiveAppearanceModel.fit(faces.images, faces.shapes, faces.scheme.mirror)
    yield f"Train on {len(faces.shapes)} images", f"{time.perf_counter() - began:.1f} s"
    frames = read_clip(sorted((data_folder() / "carphone").glob("*.mp4"))).frames
    seconds, followed = best_time(lambda: track(model, frames, CARPHONE_BOX))
    yield (
        "Track carphone",
        f"{len(frames) / seconds:.0f} frames/s, {followed.lost.sum()} of {len(frames)} lost",
    )
    pair = faces.images[0], faces.shapes[0], faces.images[6], faces.shapes[6]
    pictures = {f"Render {kind} modes": partial(model.render, kind, [1, -2]) for kind in Kind}
    pictures |= {
        "Explain": partial(model.explain, *pair[:2]),
        "Morph": partial(morph, *pair, 0.5),
        "Cross-fade": partial(cross_fade, *pair, 0.5),
    }
    for name, draw in pictures.items():
        yield name, f"{best_time(draw)[0] * 1e3:.1f} ms"


if __name__ == "__main__":
    imm = imm_faces_set()
    print_table(("Search", "Fits", "Under 0.05", "Median error", "ms a fit"), searches(imm))
    print_table(("Job", "Speed"), speeds(imm))
