"""The stacks of sections on offer, and what is worked out once for each."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from engine.alignment.sections import register_sections
from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.dendrite_phantom import THICKNESS, dendrite_phantom
from engine.deformable.sections.carrying import Tracer
from engine.deformable.sections.cell import Cell
from engine.folders import data_folder
from engine.formats.section_stacks import read_sections
from engine.records.section_stack import SectionStack
from morphoscope.stage.once import Once
from morphoscope.stage.strokes import Stroke
from morphoscope.workspace.sources import Source

OUTLINE, BRANCH, END = range(3)  # a stroke's tags are its section and one of these
_READING = "from engine.formats.section_stacks import read_sections\nsections = read_sections({}).sections"
OWN_CODE = _READING.format('"your-sections.tif"')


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

    def as_given(self, masks: Array, registered: bool) -> Array:
        """Masks on `sections`, wherever they were traced."""
        if not registered:
            return masks
        return np.array([self.registration().to_original(index, mask) for index, mask in enumerate(masks)])

    def at_file_size(self, mask: Array) -> Array:
        height, width = self.file_shape or mask.shape
        return mask.repeat(self.reduction, 0).repeat(self.reduction, 1)[:height, :width]


def own_stack(read: SectionStack) -> Stack:
    return Stack(read.sections, reduction=read.reduction, file_shape=read.file_shape, notes=read.notes)


def _click(section: int, x: float, y: float) -> tuple[Stroke, ...]:
    return (Stroke(np.array([[x, y]]), (section, OUTLINE)),)


@cache
def _phantom(shifted: bool) -> Stack:
    phantom = dendrite_phantom(shifted)
    return Stack(phantom.sections, THICKNESS, phantom.truth, _click(0, 124, 142), shifted)


def traced_phantom(stack: Stack) -> Array:
    """The masks from its opening click."""

    def build() -> dict[str, Array]:
        (click,), empty = stack.opening, Cell.empty(stack.tracers[stack.misplaced]())
        return {"masks": empty.outlined(click.tags[0], click.points[0]).masks}

    return cached_arrays(f"dendrite-traced-{stack.misplaced:d}", build)["masks"]


@cache
def _isbi() -> Stack:
    sections = read_sections(data_folder() / "isbi2012" / "image").sections
    return Stack(sections, 50 / 4)  # sections of 50 nm, pixels of 4 nm


def sources() -> dict[str, Source[Stack]]:
    credit = "Synthetic: a phantom of electron-microscope sections"
    code = (
        "from engine.data.dendrite_phantom import dendrite_phantom\nsections = dendrite_phantom({}).sections"
    )
    found = {
        "phantom": Source("Dendrite phantom", partial(_phantom, False), f"{credit}.", code=code.format("")),
        "shifted": Source(
            "Phantom, shifted",
            partial(_phantom, True),
            f"{credit}, each moved, turned and warped.",
            code=code.format("shifted=True"),
        ),
    }
    if (data_folder() / "isbi2012" / "image").is_dir():
        credit = "Measured: ISBI 2012, a fly larva's nerve cord. Cardona et al. 2010; Arganda-Carreras et al. 2015."
        code = "from engine.folders import data_folder\n" + _READING.format(
            'data_folder() / "isbi2012" / "image"'
        )
        found["isbi2012"] = Source("Fly nerve cord (ISBI 2012)", _isbi, credit, code=code)
    return found
