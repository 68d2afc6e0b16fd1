"""The catalogue's photographs as photo sets."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.alignment.eyes import align_by_eyes
from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.catalogue import installed_folder
from engine.formats.containers.collection import gather
from engine.formats.images import decode_image
from engine.formats.labels.arranging import arrange
from engine.formats.labels.labelling import label_photos
from engine.formats.public_sets.registry import CATALOGUE
from engine.formats.tabular.landmarks import read_landmarks
from engine.parallel import parallel_map
from engine.pixels import to_bytes
from engine.progress import tracked
from engine.records.photo_set import Factor, PhotoSet

_YALE_EYES = np.array([[0.212, 0.232], [0.786, 0.232]])  # the mean face's pupils, over width and height
_LONDON_SHAPE = (240, 200)
_LONDON_EYES = np.array([[73.5, 116.0], [125.5, 116.0]])
_LONDON_DECODED_PIXELS = 675 * 675  # half the side, which JPEG decodes to directly


def yaleb_set() -> PhotoSet:
    """38 people x 16 lights (64 if the folder has them all), 192 x 168 grey, the frontal light first."""
    collection = replace(gather(installed_folder("yaleb")), notes=())
    photos = arrange(collection, replace(label_photos(collection), notes=()))
    return replace(photos, eyes=_YALE_EYES * photos.image_shape[1::-1])


def london_set(aligned: bool = True) -> PhotoSet:
    """102 colour portraits, 240 x 200: aligned on each sitter's pupils, or all cut from the same place."""
    folder = installed_folder("london")
    paths = [folder / file.path for file in CATALOGUE["london"].files if file.path.endswith(".jpg")]

    def build() -> dict[str, Array]:
        pupils = np.array([read_landmarks(path.with_suffix(".tem"))[:2] for path in paths])
        if not aligned:
            pupils[:] = pupils.mean(axis=0)
        portraits = parallel_map(lambda sitter: _portrait(*sitter), zip(paths, pupils, strict=True))
        return {"images": np.stack(list(tracked("Reading the portraits", portraits, len(paths))))}

    images = cached_arrays("london-aligned" if aligned else "london-as-taken", build)["images"]
    people = Factor("person", tuple(path.stem.partition("_")[0] for path in paths))
    return PhotoSet(images, np.ones(len(paths), bool), (people,), eyes=_LONDON_EYES.copy())


def _portrait(path: Path, pupils: Array) -> Array:
    image, (height, _) = decode_image(path, _LONDON_DECODED_PIXELS)
    eyes = (pupils + 0.5) * len(image) / height - 0.5
    return to_bytes(align_by_eyes(image, eyes, _LONDON_EYES, _LONDON_SHAPE))
