"""What a scene can show. Colours are roles, which the stylesheet resolves for light and dark."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from engine.arrays import Array
from engine.image.crop import Crop
from engine.units import Unit
from morphoscope.stage.request import Gesture
from morphoscope.stage.sight import Sight

Colour = Literal["method", "baseline", "third", "fourth", "muted", "ink", "bright", "warm", "cool", "pale"]
Tick = tuple[float, str]
Window = tuple[int, int, int, int]  # left, top, right and bottom
Handler = Callable[[Gesture], object]

_MOST_LABELS = 150


@dataclass(frozen=True)
class Lines:
    points: Array  # (n, 2); a row of NaN lifts the pen
    colour: Colour = "method"
    width: float = 2.0  # screen pixels
    fill: float = 0.0  # opacity of the inside
    dashed: bool = False


@dataclass(frozen=True)
class Dots:
    points: Array  # (n, 2)
    colour: Colour = "method"
    width: float = 8.0


@dataclass(frozen=True)
class Label:
    x: float
    y: float
    text: str
    colour: Colour = "ink"


Mark = Lines | Dots | Label


@dataclass(frozen=True, kw_only=True)
class Panel:
    key: str
    title: str = ""
    caption: str = ""
    share: float = 1.0  # of its row's width
    colour: Colour | None = None  # of its title and its symbol, where a lesson has one for it
    diagnostic: bool = False  # of use in working, and left out of the presenter view


@dataclass(frozen=True, kw_only=True)
class Plane(Panel):
    """Marks over a rectangle of coordinates, which the pointer may handle."""

    marks: Sequence[Mark] = ()
    x_ticks: Sequence[Tick] = ()
    y_ticks: Sequence[Tick] = ()
    on_gesture: Handler | None = None


@dataclass(frozen=True, kw_only=True)
class Picture(Plane):
    """An image; marks and gestures are in its pixels. Showing the same array again costs nothing."""

    image: Array
    window: Window | None = None  # the part to show
    reading: Callable[[float, float], str] | None = None  # of the value at (x, y); it only looks up
    aspect: float = 1.0  # a pixel's width over its height
    spacing: float | None = None  # a pixel's width in mm, for the scale bar
    whole: Callable[[], Array] | None = None  # the original, where `image` is a smaller copy
    sight: Sight | None = None  # for a rendering: `image` is its crop, and marks and gestures are in its home
    zooms_as: str | tuple[int, ...] = (
        ""  # pictures of one shape zoom together; this gives another shape, or a name
    )
    on_scroll: Callable[[int], object] | None = None  # Shift and the wheel; given 1 or -1
    on_reset: Callable[[], object] | None = None  # puts back what was turned, with the zoom

    @property
    def shape(self) -> tuple[int, int]:
        return self.sight.home.size if self.sight else self.image.shape[:2]

    @property
    def home(self) -> Crop:
        left, top, right, bottom = self.window or (0, 0, *self.shape[::-1])
        size = bottom - top, max(round((right - left) * self.aspect), 1)
        return Crop(left - 0.5, top - 0.5, right - 0.5, bottom - 0.5, size)

    @property
    def is_marked(self) -> bool:
        """Whether the screen shows anything but the image's own pixels."""
        return bool(self.marks or self.x_ticks or self.y_ticks or self.spacing or self.aspect != 1)

    def marks_for(self, seen: Crop) -> list[Mark]:
        """Of very many labels, those in sight, once they are few enough to be read."""
        labels = [mark for mark in self.marks if isinstance(mark, Label)]
        if len(labels) > _MOST_LABELS:
            labels = [
                at for at in labels if seen.left <= at.x <= seen.right and seen.top <= at.y <= seen.bottom
            ]
        drawn = [mark for mark in self.marks if not isinstance(mark, Label)]
        return [*drawn, *(labels if len(labels) <= _MOST_LABELS else ())]

    def with_original(self, original: Array | None) -> "Picture":
        return replace(self, whole=None if original is None else lambda: original)

    def scale_bar(self, seen: Crop) -> tuple[float, str] | None:
        """A round length, of up to a quarter of the width seen: in the picture's pixels, and in words."""
        if not self.spacing:
            return None
        most = seen.extent[0] * self.spacing / 4
        power = 10.0 ** math.floor(math.log10(most))
        length = max(power * factor for factor in (1, 2, 5) if factor == 1 or power * factor <= most)
        return length / self.spacing, Unit.for_length(length).text(length)


@dataclass(frozen=True, kw_only=True)
class Chart(Plane):
    x_range: tuple[float, float]
    y_range: tuple[float, float]
    legend: Sequence[tuple[str, Colour]] = ()
    numbers: Callable[[], Sequence[Sequence[Any]]] | None = None  # a header and rows, for export


@dataclass(frozen=True, kw_only=True)
class Diagram(Plane):
    """Marks to scale, with no image behind them; y runs down, as in a picture."""

    x_range: tuple[float, float]
    y_range: tuple[float, float]

    @classmethod
    def round(cls, points: Array, margin: float, **panel: Any) -> "Diagram":
        """A square about (n, 2) points, larger than their box by the share `margin`."""
        x, y = ((points.min(0) + points.max(0)) / 2).tolist()
        reach = float((points.max(0) - points.min(0)).max()) * (1 + margin) / 2 or 1
        return cls(x_range=(x - reach, x + reach), y_range=(y + reach, y - reach), **panel)


@dataclass(frozen=True, kw_only=True)
class Table(Panel):
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True, kw_only=True)
class Sheet(Panel):
    """A table to type in, but for its first column. An edit names a row by its number, and the header as -1."""

    header: Sequence[str]
    rows: Mapping[int, Sequence[str]]
    on_edit: Callable[[int, int, str], object]  # given a row, a column and the text; none is checked


@dataclass(frozen=True, kw_only=True)
class Space(Panel):
    """A 3D chart of Plotly traces, whose arrays travel as float32. The camera is the setting named `key`."""

    traces: Sequence[dict[str, Any]]
    camera: Sequence[float]  # eye, centre and up
    axes: Sequence[str]
    on_reset: Callable[[], object] | None = None  # while it is turned


@dataclass(frozen=True, kw_only=True)
class Message(Panel):
    """Paragraphs in place of a picture."""

    paragraphs: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Prose(Panel):
    """Paragraphs with equations; see `rich_text.rich`."""

    paragraphs: Sequence[str]
    ours: bool = False
