"""The stacks of sections on offer, and what is worked out once for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from skimage.measure import block_reduce

from engine.alignment.sections import SMALLEST_SIDE, register_sections
from engine.arrays import Array
from engine.data.dendrite_phantom import THICKNESS, dendrite_phantom
from engine.deformable.contours import mask_of
from engine.deformable.sections.carrying import Tracer
from engine.errors import InputError
from engine.folders import data_folder
from engine.formats.clips import read_clip
from engine.formats.files import NamedFile
from engine.pixels import to_bytes, to_grey
from ui.once import Once
from ui.sources import Source
from ui.stage.strokes import Stroke

OUTLINE, BRANCH, END = range(3)  # a stroke's tags are its section and one of these
_MOST_PIXELS = 30_000_000
_LONGEST_SIDE = 1024


@dataclass(eq=False)
class Stack:
    sections: Array  # (z, h, w) uint8
    thickness: float = 10.0  # pixels
    truth: Array | None = None
    opening: tuple[Stroke, ...] = ()
    misplaced: bool = False  # whether it is traced registered at first
    reduction: int = 1  # the file's pixels along a side of one of ours
    file_shape: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    tracers: dict[bool, Once[Tracer]] = field(init=False)  # by whether it is registered

    def __post_init__(self) -> None:
        self.registration = Once(lambda: register_sections(self.sections))
        self.tracers = {
            False: Once(lambda: Tracer(self.sections)),
            True: Once(lambda: Tracer(self.registration().elastic.round().astype(np.uint8))),
        }

    def settled(self, stroke: Stroke, registered: bool) -> Array:
        """The mask of the cell that a click or a loop points out."""
        points = stroke.points
        rough = points[0] if len(points) < 3 else mask_of([points], self.sections.shape[1:])
        return self.tracers[registered]().settle(stroke.tags[0], rough)

    def as_given(self, masks: Array, registered: bool) -> Array:
        """Masks on `sections`, wherever they were traced."""
        if not registered:
            return masks
        return np.array([self.registration().to_original(index, mask) for index, mask in enumerate(masks)])

    def at_file_size(self, mask: Array) -> Array:
        height, width = self.file_shape or mask.shape
        return mask.repeat(self.reduction, 0).repeat(self.reduction, 1)[:height, :width]


def read_stack(files: Sequence[NamedFile]) -> Stack:
    clip = read_clip(files)
    count, height, width = clip.frames.shape[:3]
    if count < 2 or min(height, width) < SMALLEST_SIDE:
        raise InputError(
            f"Tracing needs two sections or more, of at least {SMALLEST_SIDE} pixels a side. "
            "Choose a TIFF stack, a zip, or all the sections' images at once."
        )
    excess = max(np.sqrt(count * height * width / _MOST_PIXELS), max(height, width) / _LONGEST_SIDE)
    reduction, notes = int(np.ceil(excess)), clip.notes
    if reduction > 1:
        notes += (f"The sections are reduced {reduction} times. Sizes and exports are in the file's pixels.",)
    if min(height, width) < SMALLEST_SIDE * reduction:
        raise InputError(f"Sections of {width} × {height} pixels are too narrow. Crop their longer side.")
    greys = map(to_grey, clip.frames)
    sections = [to_bytes(block_reduce(grey, reduction, np.mean, grey.mean())) for grey in greys]
    return Stack(np.array(sections), reduction=reduction, file_shape=(height, width), notes=notes)


def _click(section: int, x: float, y: float) -> tuple[Stroke, ...]:
    return (Stroke(np.array([[x, y]]), (section, OUTLINE)),)


@cache
def _phantom(shifted: bool) -> Stack:
    phantom = dendrite_phantom(shifted)
    return Stack(phantom.sections, THICKNESS, phantom.truth, _click(0, 124, 142), shifted)


@cache
def _isbi() -> Stack:
    sections = read_clip(data_folder() / "isbi2012" / "image").frames
    return Stack(to_bytes(to_grey(sections)), 50 / 4)  # sections of 50 nm, pixels of 4 nm


def sources() -> dict[str, Source[Stack]]:
    credit = "Synthetic: a phantom of electron-microscope sections"
    found = {
        "phantom": Source("Dendrite phantom", partial(_phantom, False), f"{credit}."),
        "shifted": Source(
            "Phantom, shifted", partial(_phantom, True), f"{credit}, each moved, turned and warped."
        ),
    }
    if (data_folder() / "isbi2012" / "image").is_dir():
        credit = "Measured: ISBI 2012, a fly larva's nerve cord. Cardona et al. 2010; Arganda-Carreras et al. 2015."
        found["isbi2012"] = Source("Fly nerve cord (ISBI 2012)", _isbi, credit)
    return found
