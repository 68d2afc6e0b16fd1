"""Built-in volumes. Only those of `nifti_examples` need files of their own."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.pictures import shipped_file
from engine.deformable.surfaces.phantoms import (
    LUMPY_CREDIT,
    centred_axes,
    distance_to_lumps,
    lumpy_scan,
    scanned,
)
from engine.folders import data_folder
from engine.formats.volumes import read_volume
from engine.records.volume import Volume

CREDITS = {
    "mni_brain": "Measured: the MNI152 template, an average of T1 MRI scans, via nilearn.",
    "mni_white_matter": "Measured: the MNI152 template's probability of white matter, via nilearn.",
    "mni_grey_matter": "Measured: the MNI152 template's probability of grey matter, via nilearn.",
    "vessel_phantom": "Synthetic: a noisy tree of vessels with one loop.",
    "holed_object": "Synthetic: three fused rings, with noise.",
    "lumpy_object": LUMPY_CREDIT,
    "head_t1": "Measured: a T1 MRI scan of a head, by Chris Rorden, CC BY-NC 4.0.",
    "vessel_ct": "Measured: a CT scan of the brain's vessels, from the PRISM database.",
}
_NIFTI_FILES = {"head_t1": "chris_t1.nii.gz", "vessel_ct": "CT_AVM.nii.gz"}
_VESSEL_SHAPE = (112, 96, 112)
# Each vessel is a parabola's start, control point and end in mm, and its radius at the start and the end.
_VESSELS = (
    ((56, 48, 10), (54, 48, 20), (56, 48, 32), 6.0, 5.4),
    ((56, 48, 32), (32, 42, 40), (36, 44, 60), 4.8, 4.0),
    ((56, 48, 32), (80, 54, 40), (76, 52, 60), 4.8, 4.0),
    ((36, 44, 60), (56, 48, 80), (76, 52, 60), 3.2, 3.2),
    ((36, 44, 60), (26, 38, 68), (24, 32, 80), 3.8, 3.2),
    ((76, 52, 60), (86, 58, 68), (88, 62, 80), 3.8, 3.2),
    ((24, 32, 80), (14, 32, 84), (9, 38, 98), 3.0, 2.2),
    ((24, 32, 80), (32, 24, 88), (36, 14, 100), 3.0, 2.2),
    ((88, 62, 80), (98, 60, 86), (102, 52, 99), 3.0, 2.2),
    ((88, 62, 80), (82, 72, 88), (74, 82, 100), 3.0, 2.2),
    ((56, 48, 70), (54, 54, 86), (58, 48, 102), 3.0, 2.2),
    ((39, 44, 43), (26, 60, 42), (14, 76, 56), 3.2, 2.2),
    ((73, 52, 43), (86, 36, 42), (98, 20, 56), 3.2, 2.2),
)


@cache
def mni_brain() -> Volume:
    """197 x 233 x 189 voxels of 1 mm, without the skull."""

    def unpack() -> dict[str, Array]:
        volume = _mni("t1")  # upright in its file
        return {"values": volume.values, "affine": volume.affine, "space": np.array(volume.space_code)}

    stored = cached_arrays("mni-brain", unpack)
    return Volume(np.array(stored["values"]), np.array(stored["affine"]), space_code=stored["space"].item())


def mni_white_matter() -> Volume:
    """Probabilities in [0, 1], on the grid of `mni_brain`."""
    return _mni("wm")


def mni_grey_matter() -> Volume:
    """Probabilities in [0, 1], on the grid of `mni_brain`."""
    return _mni("gm")


def nifti_examples() -> dict[str, Callable[[], Volume]]:
    """A way to load each scan that is in the data folder's `nifti`, by its name in `CREDITS`."""
    paths = {name: data_folder() / "nifti" / file for name, file in _NIFTI_FILES.items()}
    return {name: partial(read_volume, path) for name, path in paths.items() if path.is_file()}


@cache
def vessel_phantom() -> Volume:
    """One piece of genus 1, bright on dark."""
    distance = np.full(_VESSEL_SHAPE, 9.0, np.float32)
    for start, control, end, first_radius, last_radius in _VESSELS:
        for along in np.linspace(0, 1, 40):
            centre = np.array([(1 - along) ** 2, 2 * along * (1 - along), along**2]) @ (start, control, end)
            radius = first_radius + along * (last_radius - first_radius)
            box = tuple(slice(max(0, int(at - radius - 2)), int(at + radius + 4)) for at in centre)
            x, y, z = (
                np.arange(n)[part] - at for n, part, at in zip(_VESSEL_SHAPE, box, centre, strict=True)
            )
            ball = np.sqrt(x[:, None, None] ** 2 + y[:, None] ** 2 + z**2) - radius
            distance[box] = np.minimum(distance[box], ball)
    return scanned(distance, noise=0.04)


@cache
def holed_object() -> Volume:
    """One piece of genus 3, bright on dark, facing the front."""
    x, y, z = centred_axes()
    ring_radius, tube_radius, offset, blending = 15.0, 6.0, 19.0, 2.0
    rings = [
        np.hypot(np.hypot(x - offset * np.sin(turn), z + 4 - offset * np.cos(turn)) - ring_radius, y)
        for turn in np.arange(3) * 2 * np.pi / 3
    ]
    hub = np.sqrt(x**2 + y**2 + (z + 4) ** 2)
    nearest = -blending * np.log(np.exp(-np.stack([*rings, hub]) / blending).sum(axis=0))
    return scanned(nearest - tube_radius, noise=0.04)


def lumpy_object() -> Volume:
    """The blob of the dynamic surfaces' balloon example, too noisy for a threshold."""
    return lumpy_scan()


def lumpy_object_mask() -> Array:
    """(x, y, z) bool: the truth of `lumpy_object`."""
    return distance_to_lumps() < 0


def _mni(kind: str) -> Volume:
    name = f"datasets/data/mni_icbm152_{kind}_tal_nlin_sym_09a_converted.nii.gz"
    volume = read_volume(shipped_file("nilearn", name))
    if kind != "t1":
        volume.values[:] /= volume.values.max()
    return volume
