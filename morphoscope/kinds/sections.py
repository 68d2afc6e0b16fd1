"""Sections: a stack of them through tissue, or the middle one of a head."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine import bare
from engine.errors import InputError
from engine.formats.containers.collection import CLUTTER
from engine.formats.containers.files import NamedFile
from engine.formats.dicom import HEAD_BYTES, is_dicom, read_series
from engine.records.clip import Clip
from engine.wording import natural_key
from morphoscope.workspace.items import Grouping, Item, Kind

if TYPE_CHECKING:
    from engine.records.section_stack import SectionStack


def _read_sections(files: Sequence[NamedFile]) -> "SectionStack":
    from engine.formats.section_stacks import read_sections  # slow to import, and one page needs it

    return read_sections(files)


def _read_head(files: Sequence[NamedFile]) -> Clip:
    from engine.formats.sagittal import middle_of, read_sagittal
    from engine.formats.volumes import read_volume

    return read_sagittal(files[0]) if len(files) == 1 else middle_of(read_volume(files))


class _FileOrSeries(Kind[Clip]):
    def items(self, files: Sequence[NamedFile]) -> list[Item[Clip]]:
        """Each file is a scan, but the DICOM files of one series are one."""
        scans: defaultdict[object, list[NamedFile]] = defaultdict(list)
        for file in sorted(files, key=lambda file: natural_key(file.name)):
            if not CLUTTER.search(file.name) and not file.name.endswith("DICOMDIR"):
                scans[_series_of(file) or len(scans)].append(file)
        if not scans:
            raise InputError(f"No scan was found. {self.help}")
        return [Item.of(self, scan) for scan in scans.values()]


def _series_of(file: NamedFile) -> str:
    if not is_dicom(file.data[:HEAD_BYTES]):
        return ""
    first_plane = read_series([lambda: file.data])[0][0][0]
    return str(first_plane.header.get("SeriesInstanceUID") or "")


SECTIONS: "Kind[SectionStack]" = Kind(
    "sections",
    "Sections",
    "Give a TIFF stack, or one image a section, loose or zipped, with membranes darker than the cells. "
    "This page is for research and teaching.",
    _read_sections,
    bare.SECTIONS,
)
HEAD_SCAN: Kind[Clip] = _FileOrSeries(
    "head-scan",
    "Scan",
    "Give T1 MRI, as upright mid-sagittal slices (PNG, JPEG, TIFF, DICOM) or as volumes (NIfTI, or a DICOM series, "
    "loose or zipped), of which the middle is found. Exports number the scans and name none.",
    _read_head,
    bare.CLIP,
    Grouping.EACH,
)
