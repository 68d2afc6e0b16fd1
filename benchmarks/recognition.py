"""Recognition of images left out of training: each TensorFaces method and PCA, on the same raw pixels."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.timing import print_table
from engine.appearance.directions import unit_vectors
from engine.appearance.experiments import PCA_LABEL, hold_out
from engine.appearance.recognition import Method
from engine.data.synthetic_faces import four_factor_set
from engine.folders import data_folder
from engine.formats.photo_folder import read_photo_set
from engine.records.photo_set import PhotoSet

LABELS = [*(method.label for method in Method), PCA_LABEL]


def row(name: str, photos: PhotoSet, axis: int, folds: Sequence[Sequence[int]]) -> list[object]:
    start = time.perf_counter()
    results = [hold_out(photos.images, photos.present, axis, fold) for fold in folds]
    seconds = (time.perf_counter() - start) / len(folds)
    counts = [len(result.cells) for result in results]
    rates = [np.average([result.accuracy[label] for result in results], weights=counts) for label in LABELS]
    return [name, sum(counts), *(f"{rate:.1%}" for rate in rates), f"{seconds:.2f}"]


def rows() -> Iterator[list[object]]:
    if (data_folder() / "yaleb").is_dir():
        yale = read_photo_set(data_folder() / "yaleb")
        lights = np.flatnonzero(unit_vectors(yale.factors[1].angles)[:, 2] > np.cos(np.radians(77)))
        yield row("Yale B, each light within 77° left out", yale, 1, lights[:, None].tolist())
    for name in ("cmu_faces", "imm_faces"):
        if (data_folder() / name).is_dir():
            photos = read_photo_set(data_folder() / name)
            folds = [[level] for level in range(photos.present.shape[1])]
            yield row(f"{name}, each {photos.factors[1].name} left out", photos, 1, folds)
    synthetic = four_factor_set()
    yield row("synthetic, views ±17° left out", synthetic, 1, [[1, 3]])
    yield row("synthetic, 4th light left out", synthetic, 2, [[3]])


if __name__ == "__main__":
    print_table(["experiment", "probes", *LABELS, "seconds a fold"], rows())
