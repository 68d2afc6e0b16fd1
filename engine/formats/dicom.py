"""DICOM files sorted into series, slices and times, and their pixels as measured or as a viewer shows them.

Nothing that identifies a patient is read, and messages name no file: files are often named after one.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BytesIO
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.pixels import is_colour
from engine.records.clip import Clip, check_clip_size, stack_frames
from engine.wording import counted

if TYPE_CHECKING:
    from pydicom import Dataset

HEAD_BYTES = 132
MAX_PLANES = 50_000
_NAME = "The DICOM series"
_SAME_SLICE_MM = 0.05
_CENTIMETRES = 3  # the code of an ultrasound region's units
_BARE_STARTS = (
    b"\x02\0\0\0",
    b"\x02\0\x01\0",
    *(bytes([8, 0, element, 0]) for element in (0, 1, 5, 8, 0x16)),
)


@dataclass(frozen=True, eq=False)
class Plane:
    """One picture of a file, not yet decoded."""

    read: Callable[[], bytes] = field(repr=False)
    header: "Dataset" = field(repr=False)
    index: int  # among the file's frames

    def holder(self, keyword: str, group: str = "") -> "Dataset":
        """Where an attribute is: enhanced files keep it in a group, the frame's own or a shared one."""
        own = self.header.get("PerFrameFunctionalGroupsSequence") or []
        shared = self.header.get("SharedFunctionalGroupsSequence") or []
        for groups in (*([own[self.index]] if self.index < len(own) else []), *shared) if group else ():
            if (items := groups.get(group)) and keyword in items[0]:
                return items[0]
        return self.header

    def numbers(self, keyword: str, group: str = "") -> list[float]:
        """An attribute's values; none if it is absent, empty or not numeric."""
        try:
            values = np.array(self.holder(keyword, group).get(keyword), np.float64).ravel()
        except ValueError:
            return []
        return values.tolist() if np.isfinite(values).all() else []

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.header.Rows), int(self.header.Columns)

    @property
    def orientation(self) -> list[float]:
        """The patient's directions of the picture's x and y: six cosines, or none."""
        return self.numbers("ImageOrientationPatient", "PlaneOrientationSequence")

    @property
    def depth(self) -> float:
        """mm along the normal; 0 if the plane is not placed."""
        axes, corner = self.orientation, self.numbers("ImagePositionPatient", "PlanePositionSequence")
        return float(np.cross(axes[:3], axes[3:]) @ corner) if (len(axes), len(corner)) == (6, 3) else 0.0

    @property
    def trigger_time(self) -> list[float]:
        """ms after the heartbeat, or none."""
        enhanced = self.numbers("NominalCardiacTriggerDelayTime", "CardiacSynchronizationSequence")
        return enhanced or self.numbers("TriggerTime")

    @property
    def moment(self) -> tuple[Any, ...]:
        """Sorts the planes of one slice in time."""
        return (
            self.numbers("TemporalPositionIndex", "FrameContentSequence"),
            self.numbers("TemporalPositionIdentifier"),
            self.trigger_time,
            self.numbers("InstanceNumber"),
            self.numbers("AcquisitionTime"),
            self.index,
        )

    @property
    def spacing(self) -> tuple[float, float] | None:
        """mm per pixel along x and y. DICOM gives the distance between rows first."""
        between = self.numbers("PixelSpacing", "PixelMeasuresSequence") or self.numbers("ImagerPixelSpacing")
        if len(between) == 2 and min(between) > 0:
            return between[1], between[0]
        for region in self.header.get("SequenceOfUltrasoundRegions") or []:
            # A region that overruns the picture was measured before the picture was reduced.
            fits = (region.get("RegionLocationMaxX1") or 0) <= self.shape[1]
            if fits and all(region.get(f"PhysicalUnits{axis}Direction") == _CENTIMETRES for axis in "XY"):
                x, y = (10 * abs(region.get(f"PhysicalDelta{axis}") or 0) for axis in "XY")
                if x and y:
                    return x, y
        return None


Series = list[list[Plane]]  # by position along the normal, then by time


def is_dicom(head: bytes) -> bool:
    """From a file's first `HEAD_BYTES`: the mark after the preamble, or the first tag of an old file."""
    return head[128:HEAD_BYTES] == b"DICM" or head.startswith(_BARE_STARTS)


def read_series(files: Iterable[Callable[[], bytes]]) -> list[Series]:
    """The series, the largest first, from each file's way to be read. Only the headers are kept."""
    import pydicom

    groups: defaultdict[object, list[Plane]] = defaultdict(list)
    total = 0
    with _refusing_damage():
        for read in files:
            header = pydicom.dcmread(BytesIO(read()), stop_before_pixels=True, force=True)
            if not (header.get("Rows") and header.get("Columns")):
                continue
            count = max(1, int(header.get("NumberOfFrames") or 1))
            if (total := total + count) > MAX_PLANES:
                raise InputError(f"There are more than {MAX_PLANES:,} DICOM pictures. Choose one series.")
            for plane in (Plane(read, header, index) for index in range(count)):
                facing = tuple(round(cosine, 2) for cosine in plane.orientation)
                loop = header.get("SOPInstanceUID") if count > 1 and not facing else None
                groups[header.get("SeriesInstanceUID"), plane.shape, facing, loop].append(plane)
        if not groups:
            raise InputError("No picture was found in the DICOM data. Choose the files of a scan.")
        largest_first = sorted(groups, key=lambda key: (-len(groups[key]), str(key)))
        return [_by_position_and_time(groups[key]) for key in largest_first]


def read_values(planes: Sequence[Plane]) -> Array:
    """(n, h, w) float32 in the scanner's units, such as Hounsfield's; colour as (n, h, w, 3) RGB in [0, 1]."""
    check_clip_size(_NAME, len(planes), *planes[0].shape)
    with _refusing_damage():
        return stack_frames(_NAME, _decoded(planes), len(planes))


def as_displayed(values: Array, plane: Plane) -> Array:
    """`read_values` in [0, 1], all through the window of one plane, so that a cine does not flicker."""
    from pydicom.pixels import apply_voi_lut

    if is_colour(values):
        return values
    header, group = plane.header, "FrameVOILUTSequence"
    centres, widths = plane.numbers("WindowCenter", group), plane.numbers("WindowWidth", group)
    if centres and widths and widths[0] > 0:
        shown = _windowed(
            values, centres[0], widths[0], plane.holder("WindowWidth", group).get("VOILUTFunction")
        )
    elif header.get("VOILUTSequence"):
        with _refusing_damage():
            bits = header.VOILUTSequence[0].LUTDescriptor[2]
            shown = apply_voi_lut(np.rint(values).astype(np.int32), header) / np.float32(2**bits - 1)
    else:
        low, high = float(values.min()), float(values.max())
        if header.get("BitsStored") == 8 and low >= 0 and high <= 255:
            low, high = 0, 255
        shown = (values - low) / (high - low or 1)
    np.clip(shown, 0, 1, out=shown)
    return np.subtract(1, shown, out=shown) if header.PhotometricInterpretation == "MONOCHROME1" else shown


def read_dicom_clip(files: Iterable[Callable[[], bytes]]) -> Clip:
    """The largest series: a cine's middle slice through time, or a volume slice by slice."""
    series, *others = read_series(files)
    notes = [f"Took the largest of {len(others) + 1} DICOM series."] if others else []
    planes = series[len(series) // 2]
    rate = _frame_rate(planes)
    if len(series) > 1 and len(planes) > 1:
        notes.append(
            f"Took the middle slice, {len(series) // 2 + 1} of {len(series)}, with its "
            f"{counted(len(planes), 'frame')}. For another slice, choose only its files."
        )
    elif len(series) > 1:
        planes, rate = [times[0] for times in series], None
        notes.append(f"The frames are {len(planes)} slices, in order of position.")
    middle = planes[len(planes) // 2]
    if middle.spacing and not middle.numbers("PixelSpacing") and middle.numbers("ImagerPixelSpacing"):
        notes.append("Lengths are those at the X-ray detector, a little larger than in the body.")
    return Clip(as_displayed(read_values(planes), middle), middle.spacing, rate, tuple(notes))


def _by_position_and_time(planes: list[Plane]) -> Series:
    series: Series = []
    previous = -np.inf
    for depth, plane in sorted(((plane.depth, plane) for plane in planes), key=lambda pair: pair[0]):
        if depth - previous > _SAME_SLICE_MM:
            series.append([])
        series[-1].append(plane)
        previous = depth
    return [sorted(times, key=lambda plane: plane.moment) for times in series]


def _frame_rate(planes: Sequence[Plane]) -> float | None:
    if len(planes) < 2:
        return None
    first = planes[0]
    triggers = np.diff([time for plane in planes for time in plane.trigger_time]).tolist()
    for intervals in (first.numbers("FrameTime"), first.numbers("FrameTimeVector")[1:], triggers):
        if intervals and (milliseconds := float(np.median(intervals))) > 0:
            return 1000 / milliseconds
    rates = first.numbers("CineRate") + first.numbers("RecommendedDisplayFrameRate")
    return next((rate for rate in rates if rate > 0), None)


def _decoded(planes: Sequence[Plane]) -> Iterator[Array]:
    import pydicom
    from pydicom import pixels, uid

    from engine.formats.rasters.dicom_codecs import plugin_for

    for _, same_file in groupby(planes, key=lambda plane: id(plane.header)):
        wanted = list(same_file)
        dataset = pydicom.dcmread(BytesIO(wanted[0].read()), force=True)
        if "TransferSyntaxUID" not in dataset.file_meta:
            implicit = dataset.original_encoding[0]
            dataset.file_meta.TransferSyntaxUID = (
                uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
            )
        plugin = plugin_for(dataset.file_meta.TransferSyntaxUID)
        for plane in wanted:
            yield _measured(pixels.pixel_array(dataset, index=plane.index, decoding_plugin=plugin), plane)


def _measured(stored: Array, plane: Plane) -> Array:
    """pydicom has turned YBR into RGB by now."""
    from pydicom.pixels import apply_color_lut, apply_modality_lut

    header = plane.header
    if header.PhotometricInterpretation == "PALETTE COLOR":
        colours = apply_color_lut(stored, header)[..., :3]
        return colours / np.float32(255 if colours.max() <= 255 else 65535)
    if stored.ndim == 3:
        return (stored / (2**header.BitsStored - 1)).astype(np.float32)
    rescaled = apply_modality_lut(stored, plane.holder("RescaleSlope", "PixelValueTransformationSequence"))
    return np.nan_to_num(rescaled.astype(np.float32), posinf=0, neginf=0)


def _windowed(values: Array, centre: float, width: float, function: str | None) -> Array:
    """The three window functions of DICOM PS3.3 C.11.2, before clipping."""
    if function == "SIGMOID":
        return 0.5 + 0.5 * np.tanh(2 * (values - centre) / width)
    if function != "LINEAR_EXACT" and width > 1:
        centre, width = centre - 0.5, width - 1
    return (values - centre) / width + 0.5


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # pydicom raises many kinds, and their text can quote the header
        raise InputError(
            "A DICOM file is damaged, cut short or compressed in a way that cannot be read. "
            "Export the scan again, uncompressed."
        ) from error
