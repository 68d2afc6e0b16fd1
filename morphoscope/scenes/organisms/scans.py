"""The scans on offer. Each subject's `code` leaves its slice in `image`."""

from pathlib import Path

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.volumes import CREDITS, mni_brain
from engine.folders import data_folder
from engine.formats.images import read_image
from engine.formats.sagittal import middle_of
from engine.pixels import to_bytes, to_grey
from engine.records.clip import Clip
from morphoscope.scenes.segmenting import Subject
from morphoscope.scripts import answering
from morphoscope.stage.once import Once
from morphoscope.workspace.items import Item
from morphoscope.workspace.sources import Source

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


def own_scans(*items: Item[Clip]) -> list[Subject]:
    return [
        item.derived(_own_scan, item.name, answering(_OWN_CODE.format(_stand_in(item)), item.answers))
        for item in items
    ]


def _own_scan(clip: Clip, name: str, code: str) -> Subject:
    return Subject(name, clip, code=code)


def _stand_in(item: Item[Clip]) -> str:
    if len(item.files) > 1:
        return "your-series.zip"
    return "your-scan.nii.gz" if ".nii" in item.name.lower() else "your-scan.png"


def _mni() -> list[Subject]:
    def build() -> dict[str, Array]:
        clip = middle_of(mni_brain())
        return {"frames": to_bytes(clip.frames), "spacing": np.array(clip.spacing)}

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
    is_local=True,
)


def sources() -> dict[str, Source[list[Subject]]]:
    return {"mni": _MNI} | ({"abide": _ABIDE} if (data_folder() / "abide_cc").is_dir() else {})
