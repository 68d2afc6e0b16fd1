"""A pictorial structure of a face (Fischler and Elschlager 1973; Felzenszwalb et al. 2005, 2010)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from skimage import data

from engine.alignment.springs import Springs
from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.savable import Contents, Details, SavedAsArrays
from engine.records.annotated import Scheme
from engine.shape.parts.features import CHANNELS, WINDOW
from engine.shape.parts.layout import PARTS, part_positions
from engine.shape.parts.search import SMALLEST, Detection, ScorePyramid
from engine.shape.parts.training import face_tiles, train_filters

_UNSEEN_CLUTTER = ("grass", "page", "immunohistochemistry", "moon")
_MARGIN = 0.35  # for each part: how far the threshold lies above the best score in photos without a face
_SHAPES = {
    "filters": (len(PARTS), WINDOW, WINDOW, CHANNELS),
    "threshold": (1,),
    **dict.fromkeys(("edges", "rest", "stiffness"), (len(PARTS) - 1, 2)),
}


@dataclass(frozen=True, eq=False)
class PartModel(SavedAsArrays):
    """A placement scores the sum of its parts' filter responses, less the cost of its springs."""

    KIND = "part model"

    filters: Array  # (parts, WINDOW, WINDOW, CHANNELS), in the order of `layout.PARTS`
    springs: Springs
    threshold: float  # the score above which a placement counts as a face

    @classmethod
    def fit(cls, images: Sequence[Array], shapes: Array, scheme: Scheme, *, seed: int = 0) -> "PartModel":
        """Train on photos of one face each, with (n, landmarks, 2) `shapes`."""
        shapes = np.asarray(shapes, np.float64)
        needed = max((*scheme.left_eye, *scheme.right_eye, *scheme.mouth), default=0) + 1
        if shapes.ndim != 3 or shapes.shape[::2] != (len(images), 2) or shapes.shape[1] < needed:
            raise InputError(
                f"There are {len(images)} photos and shapes of {shapes.shape}. "
                f"Give each photo the (x, y) landmarks of {scheme.name}."
            )
        if not len(images) or not np.isfinite(shapes).all():
            raise InputError("Landmarks are missing. Give at least one photo, with all of its landmarks.")
        faces, cells = face_tiles(images, part_positions(shapes, scheme), seed)
        filters, springs = train_filters(faces, cells, seed), Springs.fit(cells)
        clutter = (ScorePyramid.of(getattr(data, name)(), filters) for name in _UNSEEN_CLUTTER)
        best_clutter = max(pyramid.best(springs).score for pyramid in clutter)
        return cls(filters, springs, best_clutter + _MARGIN * len(PARTS))

    def scores(self, image: Array, *, smallest: float = SMALLEST) -> ScorePyramid:
        """smallest: the least eye distance sought, over the root of the photo's area. Half takes 4x the time."""
        return ScorePyramid.of(image, self.filters, smallest)

    def find(self, image: Array, *, smallest: float = SMALLEST) -> Detection:
        """The best placement in the whole photo, whether or not it reaches `threshold`."""
        return self.scores(image, smallest=smallest).best(self.springs)

    def find_all(self, image: Array, *, smallest: float = SMALLEST) -> list[Detection]:
        """Every face that scores above `threshold`, the best first."""
        return self.scores(image, smallest=smallest).above(self.springs, self.threshold)

    def arrays(self) -> dict[str, Array]:
        return {"filters": self.filters, "threshold": np.array([self.threshold]), **vars(self.springs)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        if (
            {key: array.shape for key, array in arrays.items()} != _SHAPES
            or not all(array.dtype.kind in "if" and np.isfinite(array).all() for array in arrays.values())
            or not _is_tree(arrays["edges"].tolist())
            or arrays["stiffness"].min() < 1e-9
            or np.abs(arrays["rest"]).max() > 1e3
        ):
            raise InputError("The part model's arrays do not fit together. Train and save it again.")
        springs = Springs(arrays["edges"].astype(int), arrays["rest"], arrays["stiffness"])
        return cls(arrays["filters"], springs, float(arrays["threshold"][0]))

    def _contents(self, details: Details) -> Contents:
        return super()._contents({"parts": PARTS} | details)


def _is_tree(edges: list[list[int]]) -> bool:
    """Whether each part hangs from the root or from an earlier part."""
    order = [0, *(child for _, child in edges)]
    hung = all(parent in order[: index + 1] for index, (parent, _) in enumerate(edges))
    return hung and sorted(order) == list(range(len(PARTS)))
