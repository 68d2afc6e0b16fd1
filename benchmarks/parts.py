"""The part model on IMM people left out of training, and the templates on London portraits."""

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.imm_protocol import REPORTED_FOLDS, split
from benchmarks.timing import best_time, print_table
from engine.alignment.eyes import find_eyes
from engine.arrays import Array
from engine.formats.public_sets.landmarked import imm_faces_set, london_landmarks_set
from engine.shape.parts.layout import part_positions, worst_error
from engine.shape.parts.trained import fit_without, left_out, trained_model
from engine.shape.templates.eye import EYE
from engine.shape.templates.face import FEATURES, Feature

GOOD = 0.2


def parts() -> None:
    faces, offline = imm_faces_set(), trained_model()
    truths = part_positions(faces.shapes, faces.scheme)
    names = (
        "trained on IMM",
        "the same, without springs",
        "trained on synthetic heads",
        "the same, without springs",
    )
    errors, counts, training = [], [], []
    for fold in REPORTED_FOLDS:
        tested = split(faces.subjects, fold)[1]
        seconds, model = best_time(lambda: fit_without(faces, tested), 1)  # noqa: B023
        training.append(seconds)
        for index in tested:
            found, number = [], []
            for one in (model, offline):
                pyramid = one.scores(faces.images[index])
                above = pyramid.above(one.springs, one.threshold)
                found += [(above[0] if above else pyramid.best(one.springs)).points, pyramid.independent()]
                number.append(len(above))
            errors.append([worst_error(points, truths[index]) for points in found])
            counts.append(number)
    print_table(
        (f"parts, on {len(errors)} photos", "eyes and mouth within 0.2", "median of the worst"),
        [
            (name, f"{np.mean(own < GOOD):.0%}", f"{np.median(own):.3f}")
            for name, own in zip(names, np.transpose(errors), strict=True)
        ],
    )
    single = np.mean(np.equal(counts, 1), axis=0)
    print(f"\nExactly one face is reported in {single[0]:.0%} (IMM) and {single[1]:.0%} (synthetic).")
    image = faces.images[0]
    print_table(
        ("job", "seconds"),
        [
            ("train on 144 photos", f"{min(training):.1f}"),
            ("search 640 x 480", f"{best_time(lambda: offline.find(image))[0]:.3f}"),
            (
                "the same by find_eyes, on the cascade of scikit-image",
                f"{best_time(lambda: find_eyes(image))[0]:.3f}",
            ),
        ],
    )


def _miss(feature: Feature, outline: list[Array], truth: Array) -> float:
    """From the marked pupil to the iris's centre, or from the marked lip points to the outer parabolas."""
    if feature.template is EYE:
        drawn = outline[-1][:-1].mean(axis=0, keepdims=True)
    else:
        drawn = np.concatenate([outline[0], outline[-1]])
    return float(cdist(truth, feature.to_photo(drawn)).min(axis=1).mean())


def templates() -> None:
    faces, model = london_landmarks_set(), trained_model()
    groups = (faces.scheme.left_eye, faces.scheme.right_eye, faces.scheme.mouth)
    results: dict[str, list[list[float]]] = {name: [] for name in FEATURES}
    for index in np.setdiff1d(np.arange(len(faces.shapes)), left_out(faces))[::2]:
        points = model.find(faces.images[index]).points
        for name, group in zip(FEATURES, groups, strict=True):
            feature = Feature.of(faces.images[index], points, name)
            seconds, fit = best_time(feature.fit, 1)
            truth = faces.shapes[index, list(group)]
            misses = [_miss(feature, fit.outline(step), truth) for step in (0, -1)]
            results[name].append([*np.divide(misses, np.hypot(*points[1] - points[0])), seconds])
    print_table(
        ("template", "miss of pupil or lips at the start, in eye distances", "at the end", "seconds"),
        [(name, *(f"{value:.3f}" for value in np.median(rows, axis=0))) for name, rows in results.items()],
    )


if __name__ == "__main__":
    parts()
    templates()
