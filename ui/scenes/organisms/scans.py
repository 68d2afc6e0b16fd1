"""The scans on offer. Each subject's `code` leaves its slice in `image`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.arrays import Array
from engine.cache import cached_arrays
from engine.data.volumes import CREDITS, mni_brain
from engine.folders import data_folder
from engine.formats.clip import Clip
from engine.formats.files import NamedFile
from engine.formats.images import read_image
from engine.formats.sagittal import middle_of, read_sagittal
from engine.formats.volumes import read_volume
from engine.pixels import to_grey
from ui.once import Once
from ui.scenes.segmenting import Subject
from ui.sources import Source

_OWN_CODE = """
    from engine.formats.sagittal import read_sagittal
    image = read_sagittal("{}").frames[0]  # a slice, a NIfTI file or a zipped series
"""
_MNI_CODE = """
    from engine.data.volumes import mni_brain
    from engine.deformable.organism.midline import mid_sagittal
    image = mid_sagittal(mni_brain()).picture
"""
_ABIDE_CODE = """
    from engine.folders import data_folder
    image = engine.read_image(data_folder() / "abide_cc" / "image" / {!r})[::-1]  # it is stored upside down
"""


def own_scan(file: NamedFile) -> Subject:
    stand_in = "your-scan.nii.gz" if ".nii" in file.name.lower() else "your-scan.png"
    return Subject(file.name, read_sagittal(file), code=_OWN_CODE.format(stand_in))


def own_series(files: Sequence[NamedFile]) -> Subject:
    return Subject("The series", middle_of(read_volume(files)), code=_OWN_CODE.format("your-series.zip"))


def _mni() -> list[Subject]:
    def build() -> dict[str, Array]:
        clip = middle_of(mni_brain())
        return {"frames": clip.frames, "spacing": np.array(clip.spacing)}

    kept = cached_arrays("mni-midline", build)
    return [
        Subject("MNI152", Clip(np.array(kept["frames"]), tuple(kept["spacing"].tolist())), code=_MNI_CODE)
    ]


def _abide() -> list[Subject]:
    folder = data_folder() / "abide_cc"

    def subject(path: Path) -> Subject:
        mask = to_grey(read_image(folder / "mask" / path.name.replace("_msp", "_cc")))[::-1] > 0.5
        image = np.ascontiguousarray(read_image(path)[::-1])
        return Subject(path.name.partition("_")[0], Clip(image[None]), mask, _ABIDE_CODE.format(path.name))

    return [*map(subject, sorted((folder / "image").glob("*.jpg")))]


_MNI = Source("The MNI brain", Once(_mni), CREDITS["mni_brain"])
_ABIDE = Source(
    "ABIDE slices",
    Once(_abide),
    "Measured: mid-sagittal MRI slices of ABIDE, with the masks that come with them.",
)


def sources() -> dict[str, Source[list[Subject]]]:
    return {"mni": _MNI} | ({"abide": _ABIDE} if (data_folder() / "abide_cc").is_dir() else {})
