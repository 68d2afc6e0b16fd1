"""The talk's table, live: linear or multilinear, by covariance or by higher-order statistics."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from engine.appearance import four_models as models
from engine.appearance.experiments import Split
from engine.appearance.recognition import Method
from engine.arrays import Array
from engine.formats.tables import encode_csv
from ui.mosaic import Mosaic, signed
from ui.scenes.kernels.splits import Splits
from ui.scenes.tensorfaces.faces import Faces
from ui.stage.stage import Stage

_ROWS, _COLUMNS = 2, 6
_COMPONENTS = (5, 10, 20, 40, 80)
_TITLES = {
    "pca": "PCA: Eigenfaces",
    "mpca": "Multilinear PCA: TensorFaces",
    "ica": "ICA",
    "mica": "Multilinear ICA: Independent TensorFaces",
}
_INDEPENDENT = {"coefficients": "Coefficients", "images": "Basis images"}


@dataclass(frozen=True, eq=False)
class _Corner:
    mosaic: Mosaic
    people: Array
    caption: str


class FourModels:
    def __init__(self, splits: Splits) -> None:
        self._splits = splits
        self._recogniser = lru_cache(2)(lambda split, train: train(split))
        self._linear = lru_cache(12)(_linear)
        self._multilinear = lru_cache(6)(
            lambda split, train, method: _corner(
                split, models.tested(split, self._recogniser(split, train), method)
            )
        )

    def draw(self, stage: Stage, faces: Faces) -> None:
        split = self._splits.choose(stage, faces)
        count = int(
            stage.choice(
                "components",
                "Components of PCA and ICA",
                {str(n): str(n) for n in _COMPONENTS},
                "20",
                buttons=True,
            )
        )
        independent = stage.choice(
            "independent", "ICA makes independent the", _INDEPENDENT, "images", buttons=True
        )
        labels = {method.value: method.label for method in Method}
        method = Method(stage.choice("method", "Multilinear recognition", labels, Method.PROJECTION.value))
        corners = {
            "pca": self._linear(split, count, None),
            "mpca": self._multilinear(split, models.multilinear_principal, method),
            "ica": self._linear(split, count, independent),
            "mica": self._multilinear(split, models.multilinear_independent, method),
        }
        scores = {key: split.accuracy(corner.people) for key, corner in corners.items()}
        pictures = [
            corner.mosaic.picture(
                key=key, title=f"{_TITLES[key]} · {scores[key]:.1%} correct", caption=corner.caption
            )
            for key, corner in corners.items()
        ]
        stage.show(*pictures[:2])
        stage.show(*pictures[2:])
        best = [key.upper() for key, score in scores.items() if score == max(scores.values())]
        name = faces.name(split.axis).lower()
        stage.note(
            f"Tested on {len(split.cells)} photos, each with a {name} that no model saw. "
            + ("All four tie." if len(best) == len(scores) else f"Best: {', '.join(best)}.")
        )
        stage.export("Every answer (CSV)", "kernels-answers.csv", partial(_answers, faces, split, corners))
        stage.hint = "lower the components or choose Yale B, and see which corner of the table holds up."


def _linear(split: Split, count: int, independent: str | None) -> _Corner:
    if independent is None:
        corner, whole = _corner(split, models.principal(split, count)), models.principal(split)
        best = f"; with all {len(whole.basis)}, {split.accuracy(whole.people):.1%} correct"
        return replace(corner, caption=corner.caption + best)
    return _corner(split, models.independent(split, count, of_pixels=independent == "images"))


def _corner(split: Split, tested: models.Tested) -> _Corner:
    """A multilinear basis shows people's components across, and those of the unseen factor down."""
    basis, columns = tested.basis, _COLUMNS
    caption = f"The first of {np.prod(basis.shape[:-1])} basis images"
    if basis.ndim == 2:
        shown = basis[: _ROWS * columns]
    else:
        grid = np.moveaxis(basis, split.axis, 0)[:_ROWS, :columns]
        grid = grid.reshape(*grid.shape[:2], -1, basis.shape[-1])[:, :, 0]
        shown, columns = grid.reshape(-1, basis.shape[-1]), grid.shape[1]
        caption += ": people's components run across"
    tiles = [signed(image) for image in models.basis_images(split, shown)]
    return _Corner(Mosaic.of(tiles, columns, (400, 1000)), tested.people, caption)


def _answers(faces: Faces, split: Split, corners: dict[str, _Corner]) -> bytes:
    answers = np.column_stack([corner.people for corner in corners.values()])
    rows = [
        [faces.describe(cell), *(faces.levels(0)[person] for person in people)]
        for cell, people in zip(split.cells, answers, strict=True)
    ]
    return encode_csv(["photo", *map(str.upper, corners)], rows)
