"""Principal components of images (Sirovich and Kirby 1987; Turk and Pentland 1991): d = mean + U c."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.appearance.faces.image_span import ImageSpan
from engine.appearance.faces.redrawn import CLOSE_RMSE, Misfit, redrawn_span
from engine.appearance.faces.strangers import named, rehearsed, strangeness_limit
from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.savable import Contents, Details, Savable
from engine.image.contact_sheet import about_grey, contact_sheet
from engine.image.gate import as_pictures
from engine.image.stack import ImageStack, clipped, picture_axes
from engine.keywords import entry_point
from engine.results import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Eigenfaces(Shown, Savable):
    """Principal components of aligned images: each is the mean plus a weighted sum of eigenimages.

    After Sirovich and Kirby (1987), and Turk and Pentland (1991), "Eigenfaces for recognition". Make one with
    `fit` or `load`. `project` turns an image into coefficients, `synthesise` turns them back, and `nearest`
    recognises. Images returned are float32 in [0, 1]. Wherever `terms` is asked for, None or more than `count`
    means all the eigenimages.

    >>> import numpy as np
    >>> from engine import Eigenfaces
    >>> random = np.random.default_rng(0)
    >>> images = np.tensordot(random.random((10, 2)), random.random((2, 16, 16)) / 2, 1)  # mixtures of two
    >>> model = Eigenfaces.fit(images, components=2)
    >>> model.coefficients.shape
    (10, 2)
    >>> np.allclose(model.synthesise(model.project(images[7])), images[7], atol=1e-4)
    True
    >>> model.nearest(images[[7, 3]]).tolist()
    [7, 3]
    """

    KIND = "eigenfaces"

    span: ImageSpan
    count: int  # eigenimages kept

    @classmethod
    @entry_point(n_components="components", rank="components", center="centred", centered="centred")
    def fit(cls, images: ArrayLike, components: int | None = None, *, centred: bool = True) -> Self:
        """Find the eigenimages of a stack of images. `Eigenfaces` has an example.

        images: (n, h, w) or (n, h, w, 3), of any dtype and scale. Align them first, as by the eyes: a shift
            costs many components. A missing pixel takes its mean over the other images. White is 1, or the top
            of the 8 to 16 bits that they fill; other values, such as signed ones, span 0 to 1 together. Later
            images go through that same window, unless they are bytes or plainly on another scale.
        components: the most eigenimages to keep; by default all, which is at most n - 1 if `centred`. Fewer give
            smoother images, a smaller file and a quicker fit. `truncated` changes the number later.
        centred: whether to subtract the mean image. If not, `mean` is black.
        """
        array = as_pictures(images)
        if array.ndim != picture_axes(array) + 1:
            raise InputError(f"The images have shape {array.shape}. Give (n, h, w) or (n, h, w, 3).")
        most = None if components is None else _checked(components)
        span = ImageSpan.of(ImageStack.of(array), centred=centred, most=most)
        return cls(span, len(span.singular_values[:most]))

    def truncated(self, components: int) -> Self:
        """The model with at most this many eigenimages, fewer or more than now."""
        span = self.span
        if _checked(components) > len(span.singular_values) and span.rest:
            span = ImageSpan.of(span.stack, centred=span.centred, most=int(components))
        return replace(self, span=span, count=len(span.singular_values[:components]))

    @property
    def has_photos(self) -> bool:
        """False if it was loaded from a truncated model: its training images are then that model's drawings."""
        return self.span.lost is None

    @property
    def redraws_photos(self) -> bool:
        """Whether its eigenimages, and so its file, give the photos back closely: to a PSNR of 30 dB."""
        return self.rmse() <= CLOSE_RMSE

    @property
    def image_shape(self) -> tuple[int, ...]:
        return self.span.stack.image_shape

    @property
    def training_images(self) -> Array:
        return self.span.stack.images

    @property
    def mean(self) -> Array:
        return self.span.origin

    @property
    def deviations(self) -> Array:
        """(count,) standard deviations of the coefficients."""
        return self.span.singular_values[: self.count] / np.sqrt(max(len(self.span.stack) - 1, 1))

    @property
    def coefficients(self) -> Array:
        """(n, count) of the training images."""
        return self.span.coordinates[:, : self.count]

    def eigenimages(self, indices: Sequence[int]) -> Array:
        """Columns of U as (len(indices), h, w[, 3]): signed, of unit length."""
        if not all(0 <= index < self.count for index in indices):
            raise InputError(f"There are {self.count} eigenimages. Give indices from 0 to {self.count - 1}.")
        return self.span.stack.blend_many(self.span.weights(np.equal.outer(indices, range(self.count))))

    def project(self, image: ArrayLike) -> Array:
        """The (count,) coefficients c = U^T (d - mean) of one image of the training images' size."""
        return self.span.locate(self.span.stack.conform_one(image))[0, : self.count]

    def synthesise(self, coefficients: ArrayLike) -> Array:
        """The image mean + U c, for up to `count` coefficients. Those not given are zero."""
        leading = np.asarray(coefficients, float)
        if leading.ndim != 1 or len(leading) > self.count or not np.isfinite(leading).all():
            raise InputError(f"Give a list of up to {self.count} finite coefficients.")
        return clipped(self.span.stack.blend(self.span.weights(leading)) + self.mean)

    def reconstruct(self, index: int, terms: int | None = None) -> Array:
        """Training image `index` from its first `terms` coefficients."""
        if not 0 <= index < len(self.coefficients):
            raise InputError(f"There is no image {index}. Give 0 to {len(self.coefficients) - 1}.")
        return self.synthesise(self.coefficients[index, : self._kept(terms)])

    def rmse(self, terms: int | None = None) -> float:
        """Over all training images, before clipping; white is 1."""
        dropped = self.span.singular_values[self._kept(terms) :]
        return self.span.rmse(float(dropped @ dropped) + self.span.rest)

    def storage(self, terms: int | None = None) -> int:
        """The numbers in the eigenimages, the coefficients and the mean, if one is subtracted."""
        stack = self.span.stack
        return self._kept(terms) * (stack.pixels + len(stack)) + self.span.centred * stack.pixels

    def distances(self, images: ArrayLike, terms: int | None = None) -> Array:
        """(m, n) from each of m images to each training image, between their first `terms` coefficients."""
        return self.distances_from(self.span.locate(self.span.stack.conform(images)), terms)

    def distances_from(self, coordinates: Array, terms: int | None = None) -> Array:
        """`distances` for images already located in `span`."""
        kept = self._kept(terms)
        probes, known = coordinates[:, :kept], self.coefficients[:, :kept]
        squares = np.square(probes).sum(1)[:, None] + np.square(known).sum(1) - 2 * probes @ known.T
        return np.sqrt(np.maximum(squares, 0))

    def nearest(self, images: ArrayLike, terms: int | None = None) -> Array:
        """(m,) the nearest training image to each of m images, or to one, by the first `terms` coefficients."""
        return self.distances(images, terms).argmin(1)

    def recognise(
        self, images: ArrayLike, terms: int | None = None, *, people: ArrayLike | None = None
    ) -> list[int | None]:
        """As `nearest`, but None for a stranger: someone to whom no person is clearly nearer than the others.

        How much nearer comes from the set, as in `TensorFaces.recognise`.
        people: (n,) names or numbers, for who is in each training image. By default all are different people.
        """
        stack, kept = self.span.stack, self._kept(terms)
        if people is not None and np.shape(people) != (len(stack),):
            raise InputError(
                f"`people` has shape {np.shape(people)}. Give one for each of {len(stack)} images."
            )
        owners = np.arange(len(stack)) if people is None else np.unique(people, return_inverse=True)[1]
        order, counts = np.argsort(owners), np.bincount(owners)

        def compared(coordinates: Array, energies: Array) -> tuple[Array, Array]:
            """The nearest images, and the distance to each person, counting what the terms cannot draw."""
            inside = self.distances_from(coordinates, kept)
            outside = np.maximum(energies - np.square(coordinates[:, :kept]).sum(1), 0)
            least = np.minimum.reduceat(inside[:, order], counts.cumsum() - counts, 1)
            return inside.argmin(1), np.sqrt(least**2 + outside[:, None])

        chosen, probes = rehearsed(len(stack)), stack.conform(images)
        known = self.span.coordinates[chosen]
        limit = strangeness_limit(compared(known, self.span.energies(chosen))[1], owners[chosen])
        energies = np.square(probes - self.mean.ravel()).sum(1, dtype=float)
        nearest, distances = compared(self.span.locate(probes), energies)
        answers = zip(nearest.tolist(), named(distances, limit), strict=True)
        return [None if person is None else image for image, person in answers]

    def summary(self) -> dict[str, object]:
        return {
            "images": len(self.span.stack),
            "image_shape": self.image_shape,
            "count": self.count,
            "rmse": self.rmse(),
        }

    def picture(self) -> Array:
        """The average image and the first eigenimages."""
        tiles = [self.span.stack.mean, *map(about_grey, self.eigenimages(range(min(self.count, 7))))]
        return contact_sheet([tiles[:4], tiles[4:]] if self.count > 3 else [tiles])

    def _contents(self, details: Details) -> Contents:
        """The mean, `count` eigenimages and the coefficients."""
        settings: Details = {"centred": self.span.centred, "details": details}
        settings["scale"] = self.span.stack.scale.stored()
        if self.has_photos and not self.span.rest and self.count == len(self.span.singular_values):
            # Nothing is cut, so the photos are this same model, in as little as a quarter of the bytes.
            return Contents({"images": self.span.stack.images}, settings | {"count": self.count})
        eigenimages = self.eigenimages(range(self.count))
        arrays = {"mean": self.mean, "eigenimages": eigenimages, "coefficients": self.coefficients}
        return Contents(arrays, settings | {"rmse": self.rmse()}, version=2)

    @classmethod
    def _restored(cls, arrays: dict[str, Array], details: Details, most_bytes: int) -> tuple[Self, Details]:
        match arrays, details:
            case {"images": images}, {
                "count": int(count),
                "centred": bool(centred),
                "details": dict(given),
            }:
                model = cls.fit(images, count, centred=centred)
                return replace(model, span=model.span.with_stored_scale(details.get("scale"))), given
            case {"mean": mean, "eigenimages": eigenimages, "coefficients": coefficients}, {
                "rmse": float(rmse),
                "centred": bool(centred),
                "details": dict(given),
            }:
                with suppress(Misfit):
                    span = redrawn_span(mean, eigenimages, coefficients, centred, rmse, most_bytes)
                    return cls(span.with_stored_scale(details.get("scale")), len(eigenimages)), given
        raise InputError(
            "This Eigenfaces file's images and settings do not fit together. Save the model again."
        )

    def _kept(self, terms: int | None) -> int:
        if terms is not None and terms < 0:
            raise InputError(f"Cannot sum {terms} terms. Give 0 or more.")
        return self.count if terms is None else min(terms, self.count)


def _checked(components: object) -> int:
    if not isinstance(components, Integral) or components < 1:
        raise InputError(f"Cannot keep {components} components. Give a whole number from 1 up.")
    return int(components)
