"""A head's mid-sagittal slice, from a file of that slice or of the whole volume."""

from engine.formats.clips import read_clip
from engine.formats.containers.files import Source, name_of
from engine.formats.volumes import read_volume
from engine.records.clip import Clip
from engine.records.volume import Volume
from engine.records.volume_symmetry import mirror_index


def read_sagittal(source: Source) -> Clip:
    """One frame, from an image or DICOM slice, a NIfTI file, or a zipped series."""
    if not name_of(source).lower().endswith((".nii", ".nii.gz")):
        clip = read_clip(source)
        if len(clip.frames) == 1:
            return clip
    return middle_of(read_volume(source))


def middle_of(volume: Volume) -> Clip:
    cut = volume.slice(0, mirror_index(volume))
    return Clip(cut.picture[None], (cut.pixel_size, cut.pixel_size))
