"""The stacks of sections on offer, and what is worked out once for each."""

from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from PIL import Image
from scipy import ndimage

from engine.alignment.sections import register_sections
from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.dendrite_phantom import THICKNESS, dendrite_phantom
from engine.deformable.sections.carrying import Tracer
from engine.deformable.sections.cell import Cell
from engine.folders import data_folder
from engine.formats.section_stacks import read_sections
from engine.records.section_stack import SectionStack
from engine.units import Unit
from engine.values import Window
from morphoscope.stage.once import Once
from morphoscope.stage.stage import Stage
from morphoscope.stage.strokes import Stroke
from morphoscope.widgets.window import WindowControl
from morphoscope.workspace.sources import Source

OUTLINE, BRANCH, END = range(3)  # a stroke's tags are its section and one of these
_READING = "from engine.formats.section_stacks import read_sections\nsections = read_sections({}).sections"
OWN_CODE = _READING.format('"your-sections.tif"')


@dataclass(eq=False)
class Stack:
    sections: Array  # (z, h, w) uint8
    thickness: float = 10.0  # in widths of the file's pixels
    truth: Array | None = None
    opening: tuple[Stroke, ...] = ()
    misplaced: bool = False  # whether it is traced registered at first
    reduction: int = 1  # the file's pixels along a side of one of ours
    file_shape: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    spacing: tuple[float, float] | None = None  # mm along x and y of one of the file's pixels
    is_thickness_stated: bool = False
    values: Array | None = None  # as measured, where `sections` are not
    window: Window | None = None
    value_unit: str = ""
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

    @property
    def unit(self) -> Unit:
        return Unit.for_step(min(self.spacing) if self.spacing else None)

    @property
    def steps(self) -> tuple[float, float, float]:
        """What takes x, y and z from the file's pixels to `unit`."""
        x, y = (self.unit.of(step) for step in self.spacing or (1, 1))
        return x, y, x

    def measured(self, index: int, registered: bool) -> Array:
        """One section in the units of the values. A registered one is known only to 256 levels of their window."""
        if registered or self.values is None:
            return self.in_units(self.tracers[registered]().sections[index])
        return self.values[index]

    def in_units(self, greys: Array) -> Array:
        """Grey levels of `sections` as measured values."""
        if self.window is None:
            return greys.astype(np.uint8, copy=False)
        return self.window.black + greys / np.float32(255) * (self.window.white - self.window.black)

    def choose_window(self, stage: Stage, control: WindowControl) -> None:
        control.choose(
            stage, self.sections if self.values is None else self.values, self.window, self.value_unit
        )

    def at_file_size(self, mask: Array) -> Array:
        whole = np.zeros(self.file_shape or mask.shape, bool)
        box, part = self._enlarged(mask)
        whole[box] = part
        return whole

    def pixels_in(self, mask: Array) -> int:
        """Of the file's."""
        return int(np.count_nonzero(self._enlarged(mask)[1]))

    def _enlarged(self, mask: Array) -> tuple[tuple[slice, ...], Array]:
        """A box of the file's pixels and the mask in it, whose outline runs smoothly between ours."""
        if self.reduction == 1:
            return (slice(None),) * 2, mask
        (box,) = ndimage.find_objects(mask.astype(np.uint8)) or [(slice(0, 1),) * 2]
        top, left = (max(span.start - 1, 0) for span in box)
        part = Image.fromarray(mask[top : box[0].stop + 1, left : box[1].stop + 1].astype(np.float32))
        scale, (height, width) = self.reduction, self.file_shape
        large = np.asarray(part.resize((part.width * scale, part.height * scale), Image.Resampling.BICUBIC))
        top, left = top * scale, left * scale
        large = large[: height - top, : width - left]
        return (slice(top, top + len(large)), slice(left, left + large.shape[1])), large > 0.5


def own_stack(read: SectionStack) -> Stack:
    return Stack(
        read.sections,
        read.thickness / read.spacing[0] if read.thickness and read.spacing else Stack.thickness,
        reduction=read.reduction,
        file_shape=read.file_shape,
        notes=read.notes,
        spacing=read.spacing,
        is_thickness_stated=bool(read.thickness),
        values=read.values,
        window=read.window,
        value_unit=read.unit,
    )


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
    return Stack(sections, 50 / 4, spacing=(4e-6, 4e-6))  # sections of 50 nm, pixels of 4 nm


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
        found["isbi2012"] = Source("Fly nerve cord (ISBI 2012)", _isbi, credit, code=code, is_local=True)
    return found
