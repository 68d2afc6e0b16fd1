"""One photo's part scores at every scale, and the faces that they hold."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter

from engine.alignment.springs import Springs, peak
from engine.arrays import Array
from engine.errors import InputError
from engine.formats.images import resize
from engine.image.filters import normalised_grey
from engine.image.gate import as_picture
from engine.parallel import parallel_map
from engine.render.backdrop import Backdrop
from engine.results import Shown
from engine.shape.parts.features import CELL, filter_scores, gradient_histograms, to_cells, to_pixels
from engine.shape.parts.layout import EYE_DISTANCE

SMALLEST = 1 / 14  # eye distance, as a share of the square root of the photo's area
_LEVELS_PER_OCTAVE = 4
_LEAST_SIDE = 2 * EYE_DISTANCE * CELL  # pixels of the last level, which a face fills
_MOST_ENLARGED = 2.0
_FORBIDDEN = -1e9


@dataclass(frozen=True, eq=False)
class Level:
    scores: Array  # (parts, rows, columns)
    zoom: Array  # (2,) pixels of this level for one of the photo

    def to_photo(self, cells: Array) -> Array:
        return (to_pixels(cells) + 0.5) / self.zoom - 0.5

    def from_photo(self, points: Array) -> Array:
        return to_cells((points + 0.5) * self.zoom - 0.5)

    def refined(self, part: int, cell: Array) -> Array:
        """A part's place in the photo, moved by under half a cell to the top of its score."""
        x, y = cell
        shift = [_summit(self.scores[part, y], x), _summit(self.scores[part, :, x], y)]
        return self.to_photo(cell + np.array(shift))


@dataclass(frozen=True, eq=False, repr=False)
class Detection(Shown):
    points: Array  # (parts, 2) in the order of `layout.PARTS`: the eyes and the mouth come first
    part_scores: Array  # (parts,)
    edges: Array  # (springs, 2): parent and child
    rest_points: Array  # (springs, 2): where each spring would have its child
    spring_costs: Array  # (springs,)
    level: Level
    _backdrop: Backdrop | None = None

    @property
    def score(self) -> float:
        return float(self.part_scores.sum() - self.spring_costs.sum())

    @property
    def scale(self) -> float:
        """The eye distance, in the photo's pixels, of the faces that this level suits."""
        return float(EYE_DISTANCE * CELL / self.level.zoom.mean())

    def on(self, image: Array) -> "Detection":
        """With a small copy of the photo, for `picture`."""
        return replace(self, _backdrop=Backdrop.around(as_picture(image), self.points))

    def summary(self) -> dict[str, object]:
        return {"points": self.points, "score": self.score, "scale": self.scale}

    def picture(self) -> Array:
        """The parts and their springs, on the photo."""
        ground = self._backdrop or Backdrop.blank(self.points)
        return ground.drawn(self.points[self.edges], dots=self.points)


@dataclass(frozen=True, eq=False)
class ScorePyramid:
    levels: tuple[Level, ...]

    @classmethod
    def of(cls, image: Array, filters: Array, smallest: float = SMALLEST) -> "ScorePyramid":
        image = as_picture(image, 1)
        if not 0.01 <= smallest <= 0.5:
            raise InputError(f"smallest is {smallest}. Give a share of the photo between 0.01 and 0.5.")
        size = np.array(image.shape[:2])
        zoom = min(EYE_DISTANCE * CELL / (smallest * np.sqrt(max(size.prod(), 1))), _MOST_ENLARGED)
        if zoom * size.min() < _LEAST_SIDE:
            raise InputError(
                f"A photo of {size[1]} x {size[0]} pixels is too small or narrow to search. Use a larger one."
            )
        count = int(np.log2(zoom * size.min() / _LEAST_SIDE) * _LEVELS_PER_OCTAVE) + 1
        shapes = [
            np.rint(size * zoom / 2 ** (step / _LEVELS_PER_OCTAVE)).astype(int) for step in range(count)
        ]
        finest = resize(normalised_grey(image), tuple(shapes[0]))

        def level(shape: Array) -> Level:
            features = gradient_histograms(resize(finest, tuple(shape)))
            return Level(filter_scores(features, filters), (shape / size)[::-1])

        return cls(tuple(parallel_map(level, shapes)))

    def best(self, springs: Springs) -> Detection:
        """The exact maximum over all scales and all placements on their grids."""
        level, totals = max(self._totals(springs), key=lambda pair: pair[1][0].max())
        return _detection(level, springs, totals, peak(totals[0]))

    def above(self, springs: Springs, threshold: float) -> list[Detection]:
        """Best first; a placement centred on a better face is dropped."""
        solved = self._totals(springs)
        candidates = [
            (totals[0, y, x], index, x, y)
            for index, (_, totals) in enumerate(solved)
            for y, x in np.argwhere((totals[0] > threshold) & (totals[0] == maximum_filter(totals[0], 3)))
        ]
        faces: list[Detection] = []
        for _, index, x, y in sorted(candidates, reverse=True):
            level, totals = solved[index]
            found = _detection(level, springs, totals, np.array([x, y]))
            apart = (np.hypot(*(found.points - face.points).mean(axis=0)) / face.scale for face in faces)
            if all(distance > 1.5 for distance in apart):
                faces.append(found)
        return faces

    def independent(self) -> Array:
        """(parts, 2): the baseline without springs, each part at its own best place and scale."""
        best = np.argmax([level.scores.max(axis=(1, 2)) for level in self.levels], axis=0)
        levels = [self.levels[index] for index in best]
        return np.array([level.refined(part, peak(level.scores[part])) for part, level in enumerate(levels)])

    def _totals(self, springs: Springs) -> list[tuple[Level, Array]]:
        return list(parallel_map(lambda level: (level, springs.totals(level.scores)), self.levels))


def holding(level: Level, springs: Springs, part: int, point: Array) -> Detection:
    """The best placement at this scale with one part held in the cell nearest to `point`."""
    x, y = np.clip(np.rint(level.from_photo(point)), 0, np.subtract(level.scores.shape[:0:-1], 1)).astype(int)
    scores = level.scores.copy()
    scores[part] = _FORBIDDEN
    scores[part, y, x] = 0
    totals = springs.totals(scores)
    return _detection(level, springs, totals, peak(totals[0]))


def _detection(level: Level, springs: Springs, totals: Array, root: Array) -> Detection:
    cells = springs.place(totals, root)
    points = np.array([level.refined(part, cell) for part, cell in enumerate(cells)])
    rest_points = points[springs.edges[:, 0]] + springs.rest * CELL / level.zoom
    scores = level.scores[np.arange(len(cells)), cells[:, 1], cells[:, 0]]
    return Detection(points, scores, springs.edges, rest_points, springs.costs(cells), level)


def _summit(line: Array, at: int) -> float:
    if not 0 < at < len(line) - 1:
        return 0.0
    before, here, after = line[at - 1 : at + 2].tolist()
    bend = 2 * here - before - after
    return min(max((after - before) / (2 * bend), -0.49), 0.49) if bend > 0 else 0.0
