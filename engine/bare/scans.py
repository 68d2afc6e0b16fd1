"""Volumes, cardiac studies and serial sections. Their readers keep no text of a header, and name no file."""

from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Array
from engine.bare.archive import require
from engine.bare.form import Form
from engine.bare.layout import (
    FLOATS,
    NOTES,
    Axis,
    Deferred,
    Many,
    Maybe,
    Number,
    Part,
    Record,
    Row,
    Values,
    checked,
)
from engine.bare.pictures import HEIGHT, MEASURE, SIZE, UNIT_RANGE, WIDTH
from engine.formats.volumes import MAX_VOXELS, check_spacing
from engine.records.cardiac_study import CardiacStudy
from engine.records.clip import MAX_FRAMES
from engine.records.volume import Volume

if TYPE_CHECKING:
    from engine.records.section_stack import SectionStack

_FINITE = float(np.finfo(np.float32).max)
_VOXELS = (MAX_VOXELS, "voxels")
_AXIS = Number(int, 0, 2)
_SLICES = Axis("slices", 2, MAX_VOXELS)
_SECTION_SIDE = 1024
_SECTION_PIXELS = 34_000_000  # the reader aims at 30 million, and rounds each side up


def _check_affine(affine: Array) -> None:
    require(np.linalg.matrix_rank(affine[:3, :3]) == 3, "a flat grid")


def _check_volume(volume: Volume) -> None:
    check_spacing(volume.spacing)
    require(sorted(volume.file_axes) == [0, 1, 2], "not an order of the axes")
    require(len(set(volume.flipped)) == len(volume.flipped), "an axis is flipped twice")


def _check_study(study: CardiacStudy) -> None:
    gaps = np.diff(study.positions)
    require(gaps.min() > 0, "the slices are out of order")
    for gap in (gaps.min(), gaps.max()):
        check_spacing(np.array([*study.spacing, gap]))


def _check_sections(stack: "SectionStack") -> None:
    reduced = tuple(-(-side // stack.reduction) for side in stack.file_shape)
    require(reduced == stack.sections.shape[1:], "not the file's size, reduced")


_VOLUME = Record(
    Volume,
    values=Values(
        ("float32",), tuple(Axis("slices", 2, MAX_VOXELS) for _ in "xyz"), (-_FINITE, _FINITE), most=_VOXELS
    ),
    affine=checked(Values(FLOATS, (4, 4)), _check_affine),
    file_axes=Row(_AXIS, _AXIS, _AXIS),
    flipped=Many(_AXIS, Axis("flipped axes", 0, 3)),
    notes=NOTES,
    space_code=Number(int, 0, 5),
)
_STUDY = Record(
    CardiacStudy,
    frames=Values(
        ("float32",), (_SLICES, Axis("phases", 2, MAX_VOXELS), HEIGHT, WIDTH), UNIT_RANGE, most=_VOXELS
    ),
    spacing=Row(MEASURE, MEASURE),
    positions=Values(FLOATS, (_SLICES,)),
    notes=NOTES,
    placement=Maybe(checked(Values(FLOATS, (4, 4)), _check_affine)),
)


def _sections() -> Part:
    from engine.records.section_stack import SMALLEST_SIDE, SectionStack

    sides = tuple(Axis(name, SMALLEST_SIDE, _SECTION_SIDE) for name in ("rows", "columns"))
    return Record(
        SectionStack,
        sections=Values(
            ("uint8",), (Axis("sections", 2, MAX_FRAMES), *sides), most=(_SECTION_PIXELS, "pixels")
        ),
        reduction=Number(int, 1, MAX_VOXELS),
        file_shape=SIZE,
        notes=NOTES,
    )


VOLUME: Form[Volume] = Form("volume", checked(_VOLUME, _check_volume))
STUDY: Form[CardiacStudy] = Form("study", checked(_STUDY, _check_study))
SECTIONS: "Form[SectionStack]" = Form("sections", checked(Deferred(_sections), _check_sections))
