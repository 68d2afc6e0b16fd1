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
from engine.keywords import entry_point
from engine.records.annotated import Scheme
from engine.render.backdrop import Backdrop
from engine.results import Shown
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


@dataclass(frozen=True, eq=False, repr=False)
class PartModel(Shown, SavedAsArrays):
    """Finds faces anywhere in a photo, with no start, as eleven parts held together by springs.

    After Fischler and Elschlager (1973), and Felzenszwalb and Huttenlocher (2005), "Pictorial structures for
    object recognition". A placement scores the sum of its parts' filter responses, less the cost of its
    springs. Make one with `fit` or `load`, or take the built-in one, which is trained on first use and kept.

    >>> from skimage.data import astronaut
    >>> from engine.shape.parts.trained import trained_model
    >>> model = trained_model()  # or PartModel.fit(images, shapes, scheme)
    >>> (face,) = model.find_all(astronaut())
    >>> left_eye, right_eye, mouth = face.points[:3]
    >>> bool(abs(left_eye - (204, 101)).max() < 5)
    True
    """

    KIND = "part model"

    filters: Array  # (parts, WINDOW, WINDOW, CHANNELS), in the order of `layout.PARTS`
    springs: Springs
    threshold: float  # the score above which a placement counts as a face

    @classmethod
    @entry_point(landmarks="shapes", random_state="seed")
    def fit(cls, images: Sequence[Array], shapes: Array, scheme: Scheme, *, seed: int = 0) -> "PartModel":
        """Train a filter for each part, and the tree of springs. It takes some seconds.

        images: n grey or RGB photos of one upright face each.
        shapes: (n, landmarks, 2) the (x, y) of the same landmarks in each, in pixels.
        scheme: says which landmarks are the eyes and the mouth. `engine.data.schemes.scheme_for(shapes)` knows
            the common ones.
        seed: for the turned and scaled copies of the faces. The same seed gives the same model.
        """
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
        """The best placement in a whole grey or RGB photo, whether or not it reaches `threshold`.

        smallest: the least eye distance sought, over the square root of the photo's area. Halve it for the
            small faces of a group, at four times the cost.

        Returns the (11, 2) `points`, which start with the left eye, the right eye and the mouth, and the `score`.
        """
        return self.scores(image, smallest=smallest).best(self.springs).on(image)

    def find_all(self, image: Array, *, smallest: float = SMALLEST) -> list[Detection]:
        """Every face that scores above `threshold`, the best first, each as `find` gives it."""
        faces = self.scores(image, smallest=smallest).above(self.springs, self.threshold)
        return [face.on(image) for face in faces]

    def summary(self) -> dict[str, object]:
        return {"parts": len(self.filters), "threshold": self.threshold}

    def picture(self) -> Array | None:
        """The springs at rest. A ring shows how far a part can stray for a cost of one half."""
        places = np.zeros((len(self.filters), 2))
        for (parent, child), rest in zip(self.springs.edges, self.springs.rest, strict=True):
            places[child] = places[parent] + rest
        spreads = 1 / np.sqrt(2 * self.springs.stiffness)
        turn = np.linspace(0, 2 * np.pi, 33)
        rings = places[self.springs.edges[:, 1], None] + spreads[:, None] * np.c_[np.cos(turn), np.sin(turn)]
        ground = Backdrop.blank(np.vstack([places, *rings]))
        return ground.drawn(places[self.springs.edges], rings, places)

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
