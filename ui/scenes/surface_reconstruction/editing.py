"""The visitor's changes to the points, and the creases and jumps that they paint."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from skimage.draw import line

from engine.arrays import Array
from engine.data.depth_examples import Survey
from engine.deformable.plate.breaks import Breaks
from engine.deformable.plate.samples import nearest_nodes
from ui.scenes.sketch import Sketch, within
from ui.stage.drawing import Drawing
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.strokes import Stroke, encode_strokes

TOOLS = {"height": "Lift", "move": "Move", "crease": "Crease", "jump": "Jump", "erase": "Erase"}
# A stroke's first tag. A point's further tags are its height and the survey's point that it replaces, or -1.
POINT, CREASE, JUMP, ERASED = range(4)
_HEIGHT_STEPS = 10_000  # to the range of the survey's values
_REACH = 12  # screen pixels
_LIFT = 150  # screen pixels of dragging that lift a point by that range


def height_range(survey: Survey) -> tuple[float, float]:
    """The lowest value, and how far the highest lies above it."""
    return float(survey.values.min()), float(np.ptp(survey.values)) or 1.0


def edited(survey: Survey, strokes: Sequence[Stroke]) -> Survey:
    """The survey's remaining points, then the visitor's."""
    placed, (low, spread) = [stroke for stroke in strokes if stroke.tags[0] == POINT], height_range(survey)
    kept = _kept(survey, strokes)
    heights = [low + spread * stroke.tags[1] / _HEIGHT_STEPS for stroke in placed]
    points = np.concatenate([survey.points[kept], *(stroke.points for stroke in placed)])
    return replace(survey, points=points, values=np.concatenate([survey.values[kept], heights]))


def _kept(survey: Survey, strokes: Sequence[Stroke]) -> Array:
    gone = [stroke.tags[2] for stroke in strokes if stroke.tags[0] in (POINT, ERASED) and stroke.tags[2] >= 0]
    return np.delete(np.arange(len(survey.values)), gone)


def painted(strokes: Sequence[Stroke], shape: tuple[int, int]) -> Breaks:
    masks = {kind: np.zeros(shape, bool) for kind in (JUMP, CREASE)}
    for stroke in strokes:
        if stroke.tags[0] in masks:
            nodes = np.column_stack(nearest_nodes(stroke.points, shape))
            for start, stop in pairwise(nodes):
                masks[stroke.tags[0]][line(*start, *stop)] = True
    return Breaks(masks[JUMP], masks[CREASE])


class Editor:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.drawing, self.sketch = (
            settings,
            Drawing(settings, "edits", "step", 500),
            Sketch(),
        )
        self._held: tuple[Stroke, Gesture] | None = (
            None  # the point as it was picked up; it is the last stroke
        )

    def strokes(self, survey: Survey) -> tuple[Stroke, ...]:
        def fits(stroke: Stroke) -> bool:
            inside = ((stroke.points >= 0) & (stroke.points <= np.subtract(survey.shape[::-1], 1))).all()
            match stroke.tags:
                case (kind,):
                    return bool(inside) and kind in (CREASE, JUMP)
                case (kind, _, source):
                    is_point = kind in (POINT, ERASED) and len(stroke.points) == 1
                    return bool(inside) and is_point and -1 <= source < len(survey.values)
            return False

        return self.drawing.strokes((), fits)

    def handle(self, tool: str, survey: Survey, surface: Array, gesture: Gesture) -> None:
        strokes = self.strokes(survey)
        if tool in ("crease", "jump"):
            path = self.sketch.follow(gesture, survey.shape)
            if path is not None and len(path) > 1:
                self.drawing.replace([*strokes, Stroke(path, (CREASE if tool == "crease" else JUMP,))])
        elif gesture.phase == "down":
            self._held = None
            self._pick(tool, survey, surface, gesture)
        elif self._held and strokes:
            point, start = self._held
            if tool == "move":
                point = replace(point, points=within(gesture, survey.shape)[None])
            else:
                rise = np.clip((start.y - gesture.y) / gesture.pixel / _LIFT, -2, 2)
                point = replace(
                    point, tags=(POINT, point.tags[1] + round(rise * _HEIGHT_STEPS), point.tags[2])
                )
            self._settings["edits"] = encode_strokes([*strokes[:-1], point])  # the whole drag is one undo
        if gesture.phase == "up":
            self._held = None

    def _pick(self, tool: str, survey: Survey, surface: Array, gesture: Gesture) -> None:
        """Takes the nearest point or line in reach, the visitor's own first; with none, lays a point on the surface."""
        strokes, place, reach = self.strokes(survey), within(gesture, survey.shape), _REACH * gesture.pixel
        kinds = (POINT, CREASE, JUMP) if tool == "erase" else (POINT,)
        distances = {
            each: np.hypot(*(each.points - place).T).min() for each in strokes if each.tags[0] in kinds
        }
        taken = min(distances, key=distances.__getitem__, default=None)
        if taken is None or distances[taken] > reach:
            source, height = -1, surface[nearest_nodes(place[None], survey.shape)][0]
            kept = _kept(survey, strokes)
            away = np.hypot(*(survey.points[kept] - place).T)
            if (away <= reach).any():
                source = int(kept[away.argmin()])
                place, height = survey.points[source], survey.values[source]
            low, spread = height_range(survey)
            taken = Stroke(place[None], (POINT, round((height - low) / spread * _HEIGHT_STEPS), source))
        others = [stroke for stroke in strokes if stroke is not taken]
        if tool != "erase":
            self.drawing.replace([*others, taken])
            self._held = taken, gesture
            return
        if taken.tags[0] == POINT and taken.tags[2] >= 0:
            others.append(Stroke(taken.points, (ERASED, 0, taken.tags[2])))
        if others != list(strokes) and len(edited(survey, others).values):
            self.drawing.replace(others)
