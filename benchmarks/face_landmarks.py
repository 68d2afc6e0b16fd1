"""Finding landmarks on people left out of all training, and fitting a 3D face to them beside eos.

`--folds 1 2 3 4` gives every reported fold; each trains its own models.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace

import eos
import numpy as np

from benchmarks.imm_protocol import REPORTED_FOLDS, split
from benchmarks.timing import best_time, print_table
from engine.arrays import Array
from engine.formats.public_sets.registry import is_installed
from engine.records.annotated import AnnotatedSet
from engine.records.schemes import IBUG68
from engine.render.camera import Camera
from engine.shape.morphable.available import best_model
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.landmark_term import projected_landmarks
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.outliner import REAL_SETS, Outliner, trained_outliner
from engine.shape.morphable.pose import turned
from engine.shape.morphable.scene import Shot
from engine.shape.parts.layout import part_positions, worst_error
from engine.shape.parts.model import PartModel
from engine.shape.parts.trained import fit_without, trained_model

SIZE, FACES = (250, 250), 12
Fit = Callable[[Array], Array]  # from landmarks to the scores of the identity


def ours(model: FaceModel) -> Fit:
    return lambda points: fit_landmarks(model, [(SIZE, points)])[0].face.identity


def by_eos(model: FaceModel, kept: Array) -> Fit:
    """With its defaults, on the `kept` vertices, and without the jaw, since sliding needs its own model's files."""
    modes = model.identity_modes[:, kept].reshape(len(model.identity_modes), -1)
    lengths = np.linalg.norm(modes, axis=1)
    millimetres, types = 10, eos.morphablemodel
    shape = types.PcaModel(
        millimetres * model.mean[kept].ravel(), modes.T / lengths, (millimetres * lengths) ** 2, []
    )
    blends = [types.Blendshape("", millimetres * mode[kept].ravel()) for mode in model.expression_modes]
    peer, names = (
        types.MorphableModel(shape, blends, types.PcaModel()),
        np.searchsorted(kept, model.landmarks),
    )

    def fit(points: Array) -> Array:
        marks = [eos.core.Landmark(str(names[index]), points[index]) for index in (8, *range(17, 68))]
        return np.array(eos.fitting.fit_shape_and_pose(peer, marks, eos.core.LandmarkMapper(), *SIZE)[2])

    return fit


def fitting_rows(model: FaceModel) -> Iterator[tuple[str, ...]]:
    random, cases = np.random.default_rng(0), []
    front = Camera.looking_at(np.array([0, -2, 0]), np.array([0, 0, 100]), 26, SIZE)
    for _ in range(FACES):
        face = replace(model.average, identity=random.normal(size=len(model.identity_modes)))
        shot = Shot(face, turned(front, random.uniform(-30, 30), random.uniform(-10, 10)))
        cases.append((face.identity, projected_landmarks(model, shot) + random.normal(0, 1, (68, 2))))
    modes = model.identity_modes[:, model.face]
    for name, fit in {
        "ours": ours(model),
        "eos": by_eos(model, np.arange(len(model.mean))),
        "eos, given only the landmarks' vertices": by_eos(model, np.unique(model.landmarks)),
    }.items():
        times, errors = [], []
        for truth, points in cases:
            seconds, found = best_time(lambda: fit(points), repeats=3)  # noqa: B023
            times.append(seconds)
            errors.append(np.linalg.norm(np.tensordot(found - truth, modes, 1), axis=1).mean())
        yield name, f"{1000 * np.median(times):.1f} ms", f"{10 * np.mean(errors):.1f} mm"


def misses(parts: PartModel, outliner: Outliner, faces: AnnotatedSet, tested: Array) -> Iterator[float]:
    """The worst of the eyes and the mouth, in eye distances; infinite where no face is found."""
    for index, truth in zip(tested, part_positions(faces.shapes, faces.scheme)[tested], strict=True):
        if found := parts.find_all(faces.images[index]):
            points = outliner.outline(faces.images[index], found[0].points[:3])
            yield worst_error(part_positions(points[None], IBUG68)[0], truth)
        else:
            yield np.inf


def training_part(faces: AnnotatedSet, fold: int) -> AnnotatedSet:
    kept = split(faces.subjects, fold)[0]
    return replace(faces, images=[faces.images[index] for index in kept], shapes=faces.shapes[kept])


def finding_rows(folds: list[int]) -> Iterator[tuple[object, ...]]:
    sets = {name: load() for name, load in REAL_SETS.items()}
    errors: dict[tuple[str, str], list[float]] = {}
    for fold in folds:
        tested = {name: split(faces.subjects, fold)[1] for name, faces in sets.items()}
        real = Outliner.fit([training_part(faces, fold) for faces in sets.values()])
        for label, models in {
            "offline": (trained_model(), trained_outliner()),
            "with the downloads": (fit_without(sets["imm_faces"], tested["imm_faces"]), real),
        }.items():
            for name, faces in sets.items():
                errors.setdefault((name, label), []).extend(misses(*models, faces, tested[name]))
    for key, found in sorted(errors.items()):
        yield *key, len(found), f"{np.mean(np.less(found, 0.1)):.0%}", f"{np.median(found):.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, nargs="*", choices=REPORTED_FOLDS, default=[1])
    folds, model = parser.parse_args().folds, best_model()
    print_table((f"fit of {model.name} to landmarks", "time", "error over the face"), fitting_rows(model))
    if folds and all(map(is_installed, REAL_SETS)):
        print_table(("set", "trained", "photos", "within 0.1 eye distances", "median"), finding_rows(folds))


if __name__ == "__main__":
    main()
