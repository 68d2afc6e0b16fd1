"""The slice between the hemispheres."""

from engine.records.volume import Slice, Volume
from engine.records.volume_symmetry import mirror_index


def mid_sagittal(volume: Volume) -> Slice:
    """The stored sagittal slice about which the scan is most nearly its own mirror image."""
    return volume.slice(0, mirror_index(volume))
