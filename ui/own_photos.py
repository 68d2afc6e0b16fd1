"""The fold in which a visitor brings photos, a tensor or a saved model, and corrects how they were read."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath
from secrets import token_hex
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from engine.alignment.portraits import aligned_on_eyes
from engine.arrays import Array
from engine.data.photo_set import PhotoSet
from engine.formats.arranging import arrange
from engine.formats.array_files import read_arrays
from engine.formats.collection import gather
from engine.formats.files import NamedFile
from engine.formats.labelling import Labelling, label_photos
from engine.formats.layouts import ROLES, Layout, guess_image_shape, guess_layout
from engine.formats.saved import kind_of
from engine.formats.set_details import pack_set
from engine.formats.tensors import tensor_to_photo_set
from ui.mosaic import Mosaic
from ui.stage.visit import Visit
from ui.uploads import copy_uploaders, file_uploader, uploader, working

Result = TypeVar("Result")

_PREVIEW = (6, 16)
_HELP = """
Bring **aligned photos** as files, a folder or a zip. Factors are read from names such as `ann/left_bright.jpg`
(Yale B and CMU names too), or from a CSV with a column of file names. Or bring a **tensor** (`.npy`, `.npz`,
`.mat`) or a **model** saved from this page. Your files stay private unless you share them.
"""


@dataclass
class _Upload:
    """The latest files, and each step of reading them with the choices it was made from."""

    files: list[NamedFile]
    serial: str = field(default_factory=token_hex)  # new files get new widgets, free of the last ones' edits
    steps: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    def step(self, name: str, choices: Hashable, make: Callable[[], Result]) -> Result:
        if name not in self.steps or self.steps[name][0] != choices:
            self.steps[name] = (choices, make())
        return self.steps[name][1]

    def key(self, widget: str) -> str:
        return f"{widget}-{self.serial}"


def own_photos_fold(visit: Visit, downloads: tuple[str, ...]) -> None:
    state = f"upload-of-{visit.view.page}"

    def take(files: list[NamedFile]) -> None:
        st.session_state[state] = _Upload(files)

    with st.expander("Your own photos"):
        st.markdown(_HELP)
        left, right = st.columns(2)
        with left:
            uploader("photos", "Photos, a zip, a tensor or a saved model", take, accept_multiple_files=True)
        with right:
            uploader("folder", "A folder of photos", take, accept_multiple_files="directory")
        upload: _Upload | None = st.session_state.get(state)
        if upload and upload.files:
            with working(visit):
                _read(visit, upload)
        file_uploader(visit, "portrait", "One photo of a face, to try on the set")
        copy_uploaders(visit, *downloads)


def _read(visit: Visit, upload: _Upload) -> None:
    last = upload.files[-1]
    is_array = PurePosixPath(last.name).suffix.lower() in (".npy", ".npz", ".mat")
    if is_array and (kind := kind_of(last)):
        upload.step("posted", None, lambda: visit.upload(kind if kind == "photo-set" else "model", [last]))
        return
    photos = _tensor(upload, last) if is_array else _photos(upload)
    if st.checkbox("These are casual portraits: find the eyes and align them", key=upload.key("align")):
        photos = upload.step("aligned", photos, partial(aligned_on_eyes, photos))
    upload.step(
        "posted",
        photos,
        lambda: visit.upload("photo-set", [NamedFile("Your photos, as arranged", pack_set(photos))]),
    )
    st.image(upload.step("preview", photos, partial(_preview, photos)))
    shape = " × ".join(f"{len(factor.levels)} {factor.name}" for factor in photos.factors)
    st.text("\n".join([f"On the stage above: {shape}.", *photos.notes]))


def _photos(upload: _Upload) -> PhotoSet:
    collection = upload.step("collection", None, partial(gather, upload.files))
    guess = upload.step("guess", None, partial(label_photos, collection))
    st.caption(
        "Correct the factors' names and the labels here. Empty a name to drop its factor, or a label to leave a photo out."
    )
    spare = [*guess.factors, ""]
    names = [
        place.text_input(
            f"Factor {number}", name, key=upload.key(f"factor-{number}"), max_chars=40, placeholder="none"
        )
        for number, (place, name) in enumerate(zip(st.columns(len(spare)), spare, strict=True), 1)
    ]
    header = ["file", *(f"Factor {number + 1}" for number in range(len(spare)))]
    columns = zip(*((*row, "") for row in guess.rows), strict=True)
    table = dict(zip(header, map(list, columns), strict=True))
    edited = st.data_editor(table, disabled=["file"], height=250, key=upload.key("labels"))
    rows = tuple(zip(*edited.values(), strict=True))
    if not any(row[-1] for row in rows):
        names[-1] = ""  # named, but not filled in yet
    labelling = replace(Labelling.from_rows(["file", *names], rows), notes=guess.notes)
    return upload.step("photos", (labelling.header, *labelling.rows), partial(arrange, collection, labelling))


def _tensor(upload: _Upload, file: NamedFile) -> PhotoSet:
    arrays = upload.step("arrays", None, partial(read_arrays, file))
    name = st.selectbox("Array", arrays, key=upload.key("array"), disabled=len(arrays) == 1)
    shape, key = arrays[name].shape, upload.key(f"axes-{list(arrays).index(name)}")
    guess = guess_layout(shape, matlab=file.name.lower().endswith(".mat"))
    roles = tuple(
        place.selectbox(f"Axis of {size:,}", ROLES, ROLES.index(role), key=f"{key}-{axis}")
        for axis, (place, size, role) in enumerate(
            zip(st.columns(len(shape)), shape, guess.roles, strict=True)
        )
    )
    layout = Layout(roles)
    if "pixels" in roles:
        pixels = shape[roles.index("pixels")]
        height = st.number_input(
            "Image height", 1, pixels, guess_image_shape(pixels)[0], key=f"{key}-{pixels}-h"
        )
        by_columns = st.checkbox(
            "Pixels run down the columns, as in MATLAB", guess.column_major, key=f"{key}-order"
        )
        layout = Layout(roles, (height, -(-pixels // height)), by_columns)
    return upload.step("photos", (name, layout), partial(tensor_to_photo_set, arrays[name], layout))


def _preview(photos: PhotoSet) -> Array:
    """People across and their photos down; a single factor fills the rows."""
    cells = np.arange(photos.present.size).reshape(len(photos.present), -1).T[: _PREVIEW[0]]
    cells = cells[:, : _PREVIEW[1] * (1 if len(cells) > 1 else 3)]
    images, present = photos.images.reshape(-1, *photos.image_shape), photos.present.ravel()
    tiles = [images[cell] if present[cell] else None for cell in cells.ravel()]
    return Mosaic.of(tiles, min(cells.shape[1], _PREVIEW[1]), (480, 1100)).image
