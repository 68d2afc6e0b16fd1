"""Align a set of casual portraits by their eyes."""

from dataclasses import replace

import numpy as np

from engine.alignment.eyes import align_by_eyes, find_eyes
from engine.arrays import Array
from engine.errors import InputError
from engine.parallel import parallel_map
from engine.pixels import to_bytes
from engine.progress import tracked
from engine.records.photo_set import PhotoSet
from engine.wording import counted

_SHAPE = (192, 160)
_EYES = np.array([[53.5, 82.0], [105.5, 82.0]])


def aligned_on_eyes(photos: PhotoSet) -> PhotoSet:
    """Tight portraits with the eyes in one place. A photo in which no face is found becomes a missing cell."""
    cells = [tuple(cell) for cell in np.argwhere(photos.present)]
    portraits = parallel_map(lambda cell: _portrait(photos.images[cell]), cells)
    images = np.zeros(photos.present.shape + _SHAPE + photos.image_shape[2:], np.uint8)
    present = np.zeros_like(photos.present)
    for cell, portrait in zip(cells, tracked("Finding the eyes", portraits, len(cells)), strict=True):
        if portrait is not None:
            images[cell], present[cell] = portrait, True
    if present.sum() < 2:
        raise InputError("No frontal faces were found to align. Use the photos as they are.")
    lost = len(cells) - int(present.sum())
    note = "Aligned on the eyes" + (
        f"; left out {counted(lost, 'photo')} with no face found." if lost else "."
    )
    return replace(photos, images=images, present=present, eyes=_EYES, notes=(*photos.notes, note))


def _portrait(image: Array) -> Array | None:
    eyes = find_eyes(image)
    return None if eyes is None else to_bytes(align_by_eyes(image, eyes, _EYES, _SHAPE))
