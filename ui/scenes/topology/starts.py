"""Where the contours of the topology page begin: clicks, drawn loops, the picture's border or a mask."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.deformable.contours import contours_of, mask_of
from engine.errors import InputError
from ui.charts import rectangle
from ui.scenes.segmenting import Outlines, OwnMask, Subject
from ui.scenes.sketch import Sketch, ellipse
from ui.stage.drawing import Drawing
from ui.stage.panels import Dots, Mark
from ui.stage.playback import Playback
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.stage import Stage
from ui.stage.strokes import Stroke

GROW, SHRINK, VESSELS = "grow", "shrink", "vessels"
MASK_STRIDE = 40  # points of a mask's outline from one seed of a vessel to the next
_MOST = 200


@dataclass(frozen=True)
class Opening:
    mode: str = GROW
    clicks: Sequence[tuple[float, float]] = ()
    loops: Sequence[Array] = ()


@dataclass(frozen=True, eq=False)
class Start:
    subject: Subject
    mode: str
    strokes: Sequence[Stroke]
    given: Array | None  # the visitor's mask

    @cached_property
    def clicks(self) -> Array:
        return np.reshape([stroke.points[0] for stroke in self.strokes if len(stroke.points) == 1], (-1, 2))

    @property
    def loops(self) -> list[Array]:
        return [stroke.points for stroke in self.strokes if len(stroke.points) > 2]

    @property
    def click_radius(self) -> float:
        return max(2.0, 0.012 * max(self.subject.shape))

    @cached_property
    def outlines(self) -> list[Array]:
        """A click is a small circle. With nothing drawn, shrinking begins at the picture's border."""
        height, width = self.subject.shape
        drawn = self.loops + ([] if self.given is None else contours_of(self.given))
        if self.mode == SHRINK:
            return drawn or [rectangle(1.5, 1.5, width - 2.5, height - 2.5)[:-1]]
        return [*drawn, *(ellipse(click, self.click_radius) for click in self.clicks)]

    @cached_property
    def mask(self) -> Array:
        return mask_of(self.outlines, self.subject.shape)


class Starts:
    def __init__(self, settings: Settings, prefix: str, masks: OwnMask) -> None:
        self._settings, self.prefix, self.step_key = settings, prefix, f"{prefix}step"
        self._drawing = Drawing(settings, f"{prefix}start", self.step_key, _MOST)
        self._sketch = Sketch()
        self._start = lru_cache(1)(self._made)
        self._masks = masks

    def forget(self) -> None:
        self._drawing.forget()
        self._settings.forget_under(self.prefix)

    def to_end(self) -> None:
        self._settings.forget(self.step_key)

    def use_mask(self) -> None:
        if not self._settings.is_linked(f"{self.prefix}mask", "1"):
            self._replace([])
        self._settings[f"{self.prefix}mask"] = 1

    def mask_changed(self) -> None:
        self._start.cache_clear()

    def choose(self, stage: Stage, subject: Subject, modes: Mapping[str, str], opening: Opening) -> Start:
        mode = stage.choice(
            f"{self.prefix}mode", "", modes, opening.mode, buttons=True, on_change=self.to_end
        )
        default = [*(Stroke(np.array([click])) for click in opening.clicks), *map(Stroke, opening.loops)]
        strokes = self._drawing.strokes(default, lambda stroke: True)
        undo = self._drawing.undo if self._drawing.can_undo else None
        stage.buttons("", {"Undo": undo, "Find them all" if mode == VESSELS else "Clear": self._clear})
        masked = self._settings.integer(f"{self.prefix}mask", 0, 0, 1)
        if masked and self._masks.of(subject) is None:
            stage.upload_button("start", "Upload the mask…")
            raise InputError(
                "This view starts from an uploaded mask, which a link never carries. Upload it, or press Clear."
            )
        return self._start(subject, mode, strokes, masked)

    def marks(self, start: Start) -> list[Mark]:
        loops = [] if start.mode == VESSELS else [Outlines(start.outlines).lines("pale", 1.2, dashed=True)]
        clicks = Dots(start.clicks if start.mode == VESSELS else np.empty((0, 2)), "pale", 9)
        return [*loops, clicks, *self._sketch.marks]

    def handler(self, stage: Stage, start: Start) -> partial[None]:
        return partial(self._follow, stage.playback, start)

    def _follow(self, playback: Playback, start: Start, gesture: Gesture) -> None:
        path = self._sketch.follow(gesture, start.subject.shape)
        if path is None:
            return
        if start.mode == SHRINK and len(path) == 1:
            raise InputError("To shrink, draw a loop round the objects. To grow from a click, choose Grow.")
        self._replace([*start.strokes, Stroke(path[:1] if start.mode == VESSELS else path)])
        self._settings[self.step_key] = 0
        playback.start()

    def _made(self, subject: Subject, mode: str, strokes: Sequence[Stroke], masked: int) -> Start:
        return Start(subject, mode, strokes, self._masks.of(subject) if masked else None)

    def _clear(self) -> None:
        self._replace([])
        self._settings[f"{self.prefix}mask"] = 0

    def _replace(self, strokes: Sequence[Stroke]) -> None:
        self._drawing.replace(strokes)
        self.to_end()
