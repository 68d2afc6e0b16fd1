"""Volumes from NIfTI files, DICOM series and stacks of images; and masks back into NIfTI.

No text of a header is kept, and messages name no file: both often name the patient.
"""

import gzip
import math
import zlib
from dataclasses import replace
from io import BytesIO

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.clips import read_clip
from engine.formats.containers.collection import CLUTTER, Entry, Sources, list_files
from engine.formats.dicom import HEAD_BYTES, Plane, is_dicom, read_series, read_values
from engine.formats.images import IMAGE_SUFFIXES
from engine.formats.rasters.stacks import slice_spacing
from engine.pixels import is_colour, to_grey
from engine.progress import report, tracked
from engine.records.volume import Volume
from engine.wording import counted

MAX_VOXELS = 400_000_000
_MAX_HEADER_BYTES = 64_000_000
_NIFTI_MILLIMETRES = {1: 1e3, 3: 1e-3}  # by the code of the unit: metres, microns
_FINEST_MM, _COARSEST_MM, _MOST_STRETCH = 1e-9, 1e5, 1e3
_UNEVEN = 0.1  # of the usual gap between slices
_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])  # DICOM's axes run to the left and the back


def read_volume(sources: Sources) -> Volume:
    """One NIfTI file or TIFF stack; or DICOM files or images of slices, loose, zipped or in a folder."""
    volume = _read_any(sources)
    check_spacing(volume.spacing)
    return volume


def _read_any(sources: Sources) -> Volume:
    entries = [entry for entry in list_files(sources) if not CLUTTER.search(entry.name)]
    niftis = [entry for entry in entries if entry.name.lower().endswith((".nii", ".nii.gz"))]
    if len(niftis) > 1:
        raise InputError(f"There are {len(niftis)} NIfTI files. Choose one.")
    if niftis:
        return _read_nifti(niftis[0].read())
    others = [entry for entry in entries if not entry.name.lower().endswith(IMAGE_SUFFIXES)]
    if scans := [entry for entry in others if is_dicom(entry.read()[:HEAD_BYTES])]:
        return _read_dicom(scans)
    if len(others) == len(entries):
        raise InputError("No volume was found. Use NIfTI (.nii, .nii.gz), a DICOM series or a TIFF stack.")
    return _read_images(sources, entries)


def check_spacing(spacing: Array) -> None:
    """Of voxels, in mm. What follows resamples to cubes, so a damaged header could ask for any size of grid."""
    if not (_FINEST_MM < spacing.min() <= spacing.max() < min(_COARSEST_MM, _MOST_STRETCH * spacing.min())):
        sides = " × ".join(f"{side:.3g}" for side in spacing)
        raise InputError(f"The scan's spacing, {sides} mm, is invalid. Export the scan again.")


def encode_mask_nifti(mask: Array, volume: Volume) -> bytes:
    """A .nii.gz of 0 and 1 that overlays the volume's own file, voxel for voxel."""
    if mask.shape != volume.values.shape:
        raise InputError(f"The mask has shape {mask.shape}, but the volume has {volume.values.shape}.")
    voxels, affine = volume.in_file_order((mask != 0).view(np.uint8))
    return encode_nifti(voxels, affine, volume.space_code)


def encode_nifti(voxels: Array, affine: Array, space_code: int) -> bytes:
    """A .nii.gz with no text in its header."""
    import nibabel

    image = nibabel.Nifti1Image(voxels, affine)
    image.set_sform(affine, space_code)
    image.set_qform(affine, space_code)
    image.header.set_xyzt_units("mm")
    return gzip.compress(image.to_bytes(), compresslevel=3, mtime=0)


def read_nifti_voxels(data: bytes, axes: int) -> tuple[Array, Array, int, int]:
    """The voxels along the first `axes` axes, their affine in mm, its space code, and the file's count of volumes.

    Inflates the header first, and then no more than is asked for.
    """
    import nibabel
    from nibabel.spatialimages import HeaderDataError

    stream = gzip.GzipFile(fileobj=BytesIO(data)) if data.startswith(b"\x1f\x8b") else BytesIO(data)
    try:
        head = stream.read(nibabel.Nifti2Header.sizeof_hdr)
        kind = nibabel.Nifti2Header if head[4:7] == b"n+2" else nibabel.Nifti1Header
        header = kind(head[: kind.sizeof_hdr])
        shape, stored = header.get_data_shape(), header.get_data_dtype()
        size = (*shape, 1, 1, 1)[:axes]
        if (count := math.prod(size)) > MAX_VOXELS:
            raise InputError(f"The volume has {count:,} voxels; the limit is {MAX_VOXELS:,}. Crop it first.")
        if min(shape) < 1 or not kind.sizeof_hdr <= header.get_data_offset() <= _MAX_HEADER_BYTES:
            raise ValueError("Impossible header")
        report("Reading the volume", 0.0)
        stream.seek(header.get_data_offset())
        voxels = np.frombuffer(stream.read(count * stored.itemsize), stored).reshape(size, order="F")
        slope, intercept = header.get_slope_inter()
        affine = header.get_best_affine()
    except InputError:
        raise
    except (
        HeaderDataError,
        nibabel.wrapstruct.WrapStructError,
        OSError,
        EOFError,
        ValueError,
        KeyError,
        OverflowError,
        zlib.error,
    ) as error:
        raise InputError("The NIfTI file is damaged or cut short. Export the scan again.") from error
    if stored.names:
        voxels = to_grey(np.stack([voxels[channel] for channel in "RGB"], axis=-1))
    elif stored.kind == "c":
        voxels = np.abs(voxels)
    if slope is not None and (slope, intercept) != (1, 0):
        voxels = voxels.astype(np.float32) * np.float32(slope) + np.float32(intercept)
    affine[:3] *= _NIFTI_MILLIMETRES.get(int(header["xyzt_units"]) % 8, 1.0)
    return voxels, affine, int(header["sform_code"]) or int(header["qform_code"]), math.prod(shape[3:])


def _read_nifti(data: bytes) -> Volume:
    voxels, affine, space, times = read_nifti_voxels(data, 3)
    notes = [f"Took the first of {times:,} volumes."] if times > 1 else []
    if not space:
        notes.append("The file states no orientation, so left and right may be swapped.")
    return Volume.oriented(voxels, affine, tuple(notes), space)


def _read_dicom(scans: list[Entry]) -> Volume:
    found = read_series(tracked("Sorting DICOM files", (entry.read for entry in scans), len(scans)))
    series = max(found, key=len)
    if len(series) < 2:
        raise InputError("The DICOM data shows one slice only. Choose all the files of a 3D series.")
    notes = [f"Took the one of {len(found)} DICOM series with most slices."] if len(found) > 1 else []
    if (times := max(map(len, series))) > 1:
        notes.append(f"Took the first of {counted(times, 'picture')} of each slice.")
    planes = [moments[0] for moments in series]
    values = read_values(planes)
    if values.ndim == 4:
        values = to_grey(values)
    depths = np.array([plane.depth for plane in planes])
    gaps = np.diff(depths)
    if np.abs(gaps / np.median(gaps) - 1).max() > _UNEVEN:
        values = _evenly_spaced(values, depths)
        notes.append("Slices are missing or unevenly spaced, so they were interpolated at even steps.")
    if planes[0].spacing is None:
        notes.append("The files state no pixel spacing; 1 mm was assumed.")
    return Volume.oriented(values.T, dicom_affine(planes[0], planes[-1], len(values)), tuple(notes))


def dicom_affine(first: Plane, last: Plane, count: int) -> Array:
    """For (column, row, slice). The third axis joins the slices' corners, which honours a tilted gantry."""
    corners = np.array(
        [plane.numbers("ImagePositionPatient", "PlanePositionSequence") for plane in (first, last)], object
    )
    if corners.shape != (2, 3) or len(first.orientation) != 6:
        raise InputError("Some DICOM files state no position. Export the series again.")
    affine = np.eye(4)
    affine[:3, :2] = np.reshape(first.orientation, (2, 3)).T * (first.spacing or (1.0, 1.0))
    affine[:3, 2] = (corners[1] - corners[0]) / (count - 1)
    affine[:3, 3] = corners[0]
    return _TO_RAS @ affine


def _evenly_spaced(values: Array, depths: Array) -> Array:
    count = round(np.ptp(depths) / np.median(np.diff(depths))) + 1
    if count > 4 * len(values) or count * values[0].size > MAX_VOXELS:
        raise InputError("The DICOM slices lie in groups far apart. Choose the files of one group.")
    even = np.empty((count, *values.shape[1:]), np.float32)
    places = np.interp(np.linspace(depths[0], depths[-1], count), depths, np.arange(len(depths)))
    for index, place in enumerate(places.tolist()):
        below = min(int(place), len(values) - 2)
        even[index] = values[below] + (place - below) * (values[below + 1] - values[below])
    return even


def _read_images(sources: Sources, entries: list[Entry]) -> Volume:
    """The pictures are axial slices from the bottom up, and are shown as they were saved."""
    clip = read_clip(sources)
    depth = slice_spacing(entries[0].load()) if len(entries) == 1 else None
    width, height = clip.spacing or (1.0, 1.0)
    values = to_grey(clip.frames) if clip.frames.ndim == 4 and is_colour(clip.frames) else clip.frames
    volume = Volume.oriented(values.T, np.diag([width, -height, depth or width, 1.0]), clip.notes, 2)
    if clip.spacing and depth:
        return volume
    return replace(
        volume,
        notes=(
            *volume.notes,
            f"The spacing is not fully stated; slices were put {depth or width:g} mm apart.",
        ),
    )
