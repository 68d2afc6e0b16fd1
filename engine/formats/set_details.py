"""A photo set's labels as JSON, for the `details` of a saved model, and a whole set as a file."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.archives import refusing_damage
from engine.formats.containers.files import Source, name_of
from engine.formats.containers.saved import pack, unpack
from engine.records.photo_set import Factor, PhotoSet


def describe_set(photos: PhotoSet) -> dict[str, Any]:
    factors = [
        {"name": factor.name, "levels": factor.levels, "angles": _listed(factor.angles)}
        for factor in photos.factors
    ]
    return {"factors": factors, "eyes": _listed(photos.eyes)}


def described_set(stack: Array, present: ArrayLike, details: dict[str, Any]) -> PhotoSet:
    """The set whose present cells hold `stack`. A model saved from a script has no labels, and gets numbers."""
    blank = described_labels(stack, present, details)
    if blank.present.all():
        return replace(blank, images=stack.reshape(blank.images.shape))
    images = np.zeros(blank.images.shape, stack.dtype)
    images[blank.present] = stack
    return replace(blank, images=images)


def described_labels(stack: Array, present: ArrayLike, details: dict[str, Any]) -> PhotoSet:
    """As `described_set`, but the images are all black and take no memory."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        cells = np.asarray(present, bool)
        numbered = [
            {"name": f"factor {axis + 1}" if axis else "person", "levels": range(1, size + 1), "angles": None}
            for axis, size in enumerate(cells.shape)
        ]
        factors = tuple(map(_factor, details.get("factors", numbered)))
        fits = tuple(len(factor.levels) for factor in factors) == cells.shape
        if fits and cells.sum() == len(stack) and cells.size <= 10 * len(stack):
            images = np.broadcast_to(stack.dtype.type(0), cells.shape + stack.shape[1:])
            return PhotoSet(images, cells, factors, _pairs(details.get("eyes"), 2))
    raise InputError("The labels in this saved model do not fit its images. Save the model again.")


def pack_set(photos: PhotoSet) -> bytes:
    arrays = {"images": photos.images, "present": photos.present}
    return pack("photo-set", arrays, describe_set(photos) | {"notes": photos.notes})


def unpack_set(source: Source) -> PhotoSet:
    arrays, details = unpack(source, "photo-set")
    with refusing_damage(name_of(source)):
        stack, notes = arrays["images"][arrays["present"]], tuple(map(str, details["notes"]))
        is_picture = stack.size and stack.ndim >= 3 and stack.shape[3:] in ((), (3,))
        if not (is_picture and arrays["present"].dtype == bool and arrays["present"].ndim):
            raise ValueError("not a set of pictures")
        if stack.dtype != np.uint8:
            stack = np.clip(stack, 0, 1).astype(np.float32)
        return replace(described_set(stack, arrays["present"], details), notes=notes)


def _factor(described: dict[str, Any]) -> Factor:
    levels = tuple(map(str, described["levels"]))
    return Factor(str(described["name"]), levels, _pairs(described["angles"], len(levels)))


def _listed(array: Array | None) -> Any:
    return None if array is None else array.tolist()


def _pairs(values: Any, count: int) -> Array | None:
    if values is None:
        return None
    pairs = np.asarray(values, float).reshape(count, 2)
    if not (np.abs(pairs) < 1e6).all():
        raise ValueError("neither degrees nor pixels")
    return pairs
