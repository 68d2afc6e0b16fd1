"""From folders, zips or uploads to a data tensor in one call."""

from engine.formats.containers.collection import Sources, gather
from engine.formats.labels.arranging import arrange
from engine.formats.labels.labelling import label_photos
from engine.records.photo_set import PhotoSet


def read_photo_set(sources: Sources) -> PhotoSet:
    """Gather, label and arrange. Call the three steps yourself to correct the labels in between."""
    collection = gather(sources)
    return arrange(collection, label_photos(collection))
