"""The span of a built-in or installed photo set, kept on disk. Never for a visitor's photos."""

import zlib

import numpy as np

from engine.appearance.faces.image_span import ImageSpan
from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.image.stack import ImageStack
from engine.records.photo_set import PhotoSet


def cache_name(photos: PhotoSet) -> str:
    """It changes with the photos, as when more of a set is installed."""
    rows = photos.images.reshape(photos.present.size, -1)
    return f"photos-{len(rows)}-{zlib.crc32(np.ascontiguousarray(rows[:, ::61]).data):08x}"


def cached_span(photos: PhotoSet, *, centred: bool) -> ImageSpan:
    """`ImageSpan.of` the present photos."""
    whole = photos.present.all()
    stack = ImageStack.of(
        photos.images.reshape(-1, *photos.image_shape) if whole else photos.images[photos.present]
    )

    def build() -> dict[str, Array]:
        span = ImageSpan.of(stack, centred=centred)
        return {"mixtures": span.mixtures, "singular_values": span.singular_values}

    kept = cached_arrays(f"{cache_name(photos)}-{'centred' if centred else 'span'}", build)
    return ImageSpan(stack, centred, kept["mixtures"], kept["singular_values"])
