"""From folders, zips or uploads to a data tensor in one call."""

from engine.data.photo_set import PhotoSet
from engine.formats.arranging import arrange
from engine.formats.collection import Sources, gather
from engine.formats.labelling import label_photos


def read_photo_set(sources: Sources) -> PhotoSet:
    """Gather, label and arrange. Call the three steps yourself to correct the labels in between."""
    collection = gather(sources)
    return arrange(collection, label_photos(collection))
