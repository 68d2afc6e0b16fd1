"""Short-axis cines from DICOM or 4D NIfTI, and their masks back into NIfTI.

No text of a header is kept, and messages name no file: both often name the patient.
"""

from collections import defaultdict

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.collection import CLUTTER, Entry, Sources, list_files
from engine.formats.dicom import HEAD_BYTES, Plane, is_dicom, read_series, read_values
from engine.formats.volumes import check_spacing, dicom_affine, encode_nifti, read_nifti_voxels
from engine.pixels import to_grey
from engine.progress import tracked
from engine.records.cardiac_study import CardiacStudy
from engine.wording import counted

_SAME_SLICE_MM = 0.5
_PARALLEL = 0.02  # the most that the direction cosines of one stack differ by
_UNEVEN = 0.1  # of the usual gap between slices
_Cine = list[Plane]


def read_study(sources: Sources) -> CardiacStudy:
    """One 4D NIfTI file; or DICOM files, loose, zipped or in a folder, in any order and among other series."""
    entries = [entry for entry in list_files(sources) if not CLUTTER.search(entry.name)]
    niftis = [entry for entry in entries if entry.name.lower().endswith((".nii", ".nii.gz"))]
    if len(niftis) > 1:
        raise InputError(f"There are {len(niftis)} NIfTI files. Choose the one that holds the whole cine.")
    if niftis:
        return _read_nifti(niftis[0].read())
    if scans := [entry for entry in entries if is_dicom(entry.read()[:HEAD_BYTES])]:
        return _read_dicom(scans)
    raise InputError(
        "No cine was found. Use DICOM files, loose or zipped, or a 4D NIfTI file (.nii, .nii.gz)."
    )


def encode_study_masks(masks: Array, study: CardiacStudy) -> bytes:
    """(slices, t, h, w) masks as a 4D .nii.gz that overlays the scan. A slice that the scan lacks is empty."""
    gap = _usual_gap(study.positions)
    places = np.rint((study.positions - study.positions[0]) / gap).astype(int)
    voxels = np.zeros((places[-1] + 1, *masks.shape[1:]), np.uint8)
    voxels[places] = masks
    return encode_nifti(voxels.transpose(3, 2, 0, 1), study.to_scanner * (1, 1, gap, 1), 1)


def _usual_gap(positions: Array) -> float:
    return float(np.quantile(np.diff(positions), 0.5, method="lower"))


def _read_nifti(data: bytes) -> CardiacStudy:
    voxels, affine, _, _ = read_nifti_voxels(data, 4)
    if min(voxels.shape) < 2:
        raise InputError(
            f"The NIfTI file has {counted(voxels.shape[2], 'slice')} and {counted(voxels.shape[3], 'phase')}. "
            "Choose a 4D file, with several of each."
        )
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise InputError("The NIfTI file's spacing or orientation is invalid. Export the scan again.")
    across, down, gap = np.linalg.norm(affine[:3, :3], axis=0).tolist()
    check_spacing(np.array([across, down, gap]))
    frames = _stretched(voxels.transpose(2, 3, 1, 0))
    return CardiacStudy(frames, (across, down), gap * np.arange(len(frames)), (), affine / (1, 1, gap, 1))


def _read_dicom(scans: list[Entry]) -> CardiacStudy:
    found = read_series(tracked("Sorting DICOM files", (entry.read for entry in scans), len(scans)))
    cines = [
        times for series in found for times in series if len(times) > 1 and len(times[0].orientation) == 6
    ]
    studies = {(cine[0].header.get("PatientID"), cine[0].header.get("StudyInstanceUID")) for cine in cines}
    if len(studies) > 1:
        raise InputError(f"These files are from {len(studies)} studies or patients. Choose the files of one.")
    stack = max(
        map(_one_at_each_depth, _stacks(cines)), key=lambda each: (len(each), len(each[0])), default=[]
    )
    if len(stack) < 2:
        raise InputError(
            "The DICOM data holds no stack of parallel slices with several phases each. "
            "Choose all the files of the short-axis cine."
        )
    planes = [plane for cine in stack for plane in cine]
    notes = []
    if others := sum(len(times) for series in found for times in series) - len(planes):
        notes.append(f"Left out {counted(others, 'picture')} of other views, repeats or incomplete slices.")
    positions = np.array([cine[0].depth for cine in stack])
    check_spacing(np.array([*(planes[0].spacing or (1, 1)), np.diff(positions).max()]))
    if np.abs(np.diff(positions) / _usual_gap(positions) - 1).max() > _UNEVEN:
        notes.append("Slices are missing or unevenly spaced; each counts halfway to its neighbours.")
    if planes[0].spacing is None:
        notes.append("The files state no pixel spacing; 1 mm was assumed.")
    values = read_values(planes)
    values = to_grey(values) if values.ndim == 4 else values
    if planes[0].header.PhotometricInterpretation == "MONOCHROME1":
        values = -values
    frames = _stretched(values.reshape(len(stack), -1, *planes[0].shape))
    placement = dicom_affine(planes[0], planes[-1], 2) / (1, 1, np.ptp(positions), 1)
    return CardiacStudy(frames, planes[0].spacing or (1.0, 1.0), positions, tuple(notes), placement)


def _stacks(cines: list[_Cine]) -> list[list[_Cine]]:
    """Cines that are parallel and alike in size and phases, whichever series they are in."""
    groups: defaultdict[object, list[_Cine]] = defaultdict(list)
    facings: list[Array] = []
    for cine in cines:
        first = cine[0]
        facings.append(np.array(first.orientation))
        facing = next(at for at, seen in enumerate(facings) if np.abs(seen - facings[-1]).max() < _PARALLEL)
        groups[facing, first.shape, tuple(np.round(first.spacing or (), 2)), len(cine)].append(cine)
    return list(groups.values())


def _one_at_each_depth(cines: list[_Cine]) -> list[_Cine]:
    """In order of position. Of a slice that was scanned twice, the later series: the first was found wanting."""
    kept: list[_Cine] = []
    for cine in sorted(cines, key=lambda cine: cine[0].depth):
        if not kept or cine[0].depth - kept[-1][0].depth > _SAME_SLICE_MM:
            kept.append(cine)
        elif cine[0].numbers("SeriesNumber") > kept[-1][0].numbers("SeriesNumber"):
            kept[-1] = cine
    return kept


def _stretched(values: Array) -> Array:
    """One window for the whole study, which leaves out the brightest specks of fat."""
    frames = np.nan_to_num(np.array(values, np.float32, order="C"), copy=False, posinf=0, neginf=0)
    low, high = np.percentile(frames[:, 0], (0.1, 99.8)).tolist()
    frames -= low
    frames /= high - low or 1
    return np.clip(frames, 0, 1, out=frames)
