"""The visitor's changes to the points, and the creases and jumps that they paint."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from engine.arrays import Array
from engine.data.depth_examples import Survey
from engine.deformable.plate.samples import nearest_nodes
from morphoscope.scenes.sketch import Sketch, within
from morphoscope.scenes.surface_reconstruction.grounds import Surveys
from morphoscope.stage.drawing import Drawing
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.strokes import Stroke

TOOLS = {"height": "Lift", "move": "Move", "crease": "Crease", "jump": "Jump", "erase": "Erase"}
# A stroke's first tag. A point's further tags are its height and the survey's point that it replaces, or -1.
POINT, CREASE, JUMP, ERASED = range(4)
_HEIGHT_STEPS = 10_000  # to the range of the survey's values
_LEVEL = "edits.level"  # of the survey that the edits are stated on, which need not be the one on screen
_REACH = 12  # screen pixels
_LIFT = 150  # screen pixels of dragging that lift a point by that range


def height_range(survey: Survey) -> tuple[float, float]:
    """The lowest value, and how far the highest lies above it."""
    return float(survey.values.min()), float(np.ptp(survey.values)) or 1.0


def removed(survey: Survey, strokes: Sequence[Stroke]) -> list[int]:
    """A sparser sample is the first points of a denser one, so it may lack a point that was edited."""
    sources = (stroke.tags[2] for stroke in strokes if stroke.tags[0] in (POINT, ERASED))
    return [source for source in sources if 0 <= source < len(survey.values)]


def added(survey: Survey, strokes: Sequence[Stroke]) -> Array:
    """Rows of x, y and height."""
    low, spread = height_range(survey)
    placed = (stroke for stroke in strokes if stroke.tags[0] == POINT)
    return np.array([(*each.points[0], low + spread * each.tags[1] / _HEIGHT_STEPS) for each in placed])


def edited(survey: Survey, strokes: Sequence[Stroke]) -> Survey:
    return survey.edited(removed(survey, strokes), added(survey, strokes))


def lines(strokes: Sequence[Stroke]) -> dict[str, list[Array]]:
    """As `Breaks.drawn` takes them."""
    kinds = {"jumps": JUMP, "creases": CREASE}
    return {name: [each.points for each in strokes if each.tags[0] == kind] for name, kind in kinds.items()}


def carried(strokes: Sequence[Stroke], old: Survey, new: Survey) -> Sequence[Stroke]:
    """The same places and heights, on another survey of the same ground."""
    (old_low, old_spread), (low, spread) = height_range(old), height_range(new)
    old_corner, corner = (np.subtract(each.shape[::-1], 1) for each in (old, new))

    def carry(stroke: Stroke) -> Stroke:
        points = np.minimum(
            np.rint(8 * stroke.points * old.step / new.step) / 8, corner
        )  # as a link keeps them
        if len(stroke.tags) == 1:  # a line that reached the border's nodes still does
            nodes = np.rint(stroke.points)
            return Stroke(np.select([nodes == 0, nodes == old_corner], [0, corner], points), stroke.tags)
        kind, height, source = stroke.tags
        return Stroke(
            points, (kind, round(((old_low - low) * _HEIGHT_STEPS + old_spread * height) / spread), source)
        )

    return tuple(map(carry, strokes))


class Editor:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.sketch = settings, Sketch()
        self._drawing = Drawing(settings, "edits", 500, resets=("step",))
        settings.desk.by_hand(_LEVEL)
        self._carried = lru_cache(1)(carried)
        self._held: tuple[Stroke, Gesture] | None = None  # the last stroke, as it was picked up

    @property
    def holds_a_point(self) -> bool:
        return self._held is not None

    def strokes(self, surveys: Surveys) -> Sequence[Stroke]:
        """On the chosen survey. Changing that rewrites nothing, so it costs no detail and is no step for Undo."""
        if not surveys.levels:
            return self._stated(surveys.chosen)
        level = self._settings.read(
            _LEVEL, surveys.level, lambda text: int(text) if int(text) in surveys.levels else None
        )
        strokes = self._stated(stated_on := surveys.at(level))
        return strokes if level == surveys.level else self._carried(strokes, stated_on, surveys.chosen)

    def replace(self, surveys: Surveys, strokes: Sequence[Stroke]) -> None:
        self._drawing.replace(strokes)
        if surveys.levels:
            self._settings[_LEVEL] = surveys.level

    def _stated(self, survey: Survey) -> tuple[Stroke, ...]:
        def fits(stroke: Stroke) -> bool:
            inside = ((stroke.points >= 0) & (stroke.points <= np.subtract(survey.shape[::-1], 1))).all()
            match stroke.tags:
                case (kind,):
                    return bool(inside) and kind in (CREASE, JUMP)
                case (kind, _, source):
                    is_point = kind in (POINT, ERASED) and len(stroke.points) == 1
                    return bool(inside) and is_point and source >= -1
            return False

        return self._drawing.strokes((), fits)

    def handle(self, tool: str, surveys: Surveys, surface: Array, gesture: Gesture) -> None:
        survey, strokes = surveys.chosen, self.strokes(surveys)
        if tool in ("crease", "jump"):
            path = self.sketch.follow(gesture, survey.shape)
            if path is not None and len(path) > 1:
                self.replace(surveys, [*strokes, Stroke(path, (CREASE if tool == "crease" else JUMP,))])
        elif gesture.phase == "down":
            self._held = None
            self._pick(tool, surveys, surface, gesture)
        elif self._held and strokes:
            point, start = self._held
            if tool == "move":
                point = replace(point, points=within(gesture, survey.shape)[None])
            else:
                rise = np.clip((start.y - gesture.y) / gesture.pixel / _LIFT, -2, 2)
                point = replace(
                    point, tags=(POINT, point.tags[1] + round(rise * _HEIGHT_STEPS), point.tags[2])
                )
            self.replace(surveys, [*strokes[:-1], point])
        if gesture.phase == "up":
            self._held = None

    def _pick(self, tool: str, surveys: Surveys, surface: Array, gesture: Gesture) -> None:
        """Takes the nearest point or line in reach, the visitor's own first; with none, lays a point on the surface."""
        survey, strokes = surveys.chosen, self.strokes(surveys)
        place, reach = within(gesture, survey.shape), _REACH * gesture.pixel
        kinds = (POINT, CREASE, JUMP) if tool == "erase" else (POINT,)
        distances = {
            each: np.hypot(*(each.points - place).T).min() for each in strokes if each.tags[0] in kinds
        }
        taken = min(distances, key=distances.__getitem__, default=None)
        if taken is None or distances[taken] > reach:
            source, height = -1, surface[nearest_nodes(place[None], survey.shape)][0]
            kept = np.delete(np.arange(len(survey.values)), removed(survey, strokes))
            away = np.hypot(*(survey.points[kept] - place).T)
            if (away <= reach).any():
                source = int(kept[away.argmin()])
                place, height = survey.points[source], survey.values[source]
            low, spread = height_range(survey)
            taken = Stroke(place[None], (POINT, round((height - low) / spread * _HEIGHT_STEPS), source))
        others = [stroke for stroke in strokes if stroke is not taken]
        if tool != "erase":
            self.replace(surveys, [*others, taken])
            self._held = taken, gesture
            return
        if taken.tags[0] == POINT and taken.tags[2] >= 0:
            others.append(Stroke(taken.points, (ERASED, 0, taken.tags[2])))
        if others != list(strokes) and len(edited(survey, others).values):
            self.replace(surveys, others)
