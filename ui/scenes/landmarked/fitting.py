"""Choosing a picture, dragging the start of a search on it, and exporting what the search finds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.data.annotated import rescaled
from engine.data.astronaut import astronaut_close_up
from engine.errors import InputError
from engine.formats.landmark_files import LANDMARK_FORMATS, encode_landmark_batch
from engine.formats.tables import encode_csv
from engine.framing import window_round
from engine.progress import tracked
from engine.shape.procrustes import radius
from engine.shape.search import Search
from engine.shape.starts import displaced
from ui.charts import curve_chart
from ui.scenes.landmarked.collection import Collection
from ui.scenes.landmarked.library import Item, Library
from ui.scripts import keywords
from ui.stage.panels import Chart, Colour, Handler, Window
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.stage import Stage
from ui.workspace.workspace import OWN

Searcher = Callable[[Array, Array], Search]

_IMAGE_CODE = {
    "left-out": "image = left_out.images[{}]",
    "astronaut": "from engine.data.astronaut import astronaut_close_up\nimage = astronaut_close_up()",
    OWN: 'from engine.formats.annotated import read_pictures\nimage = read_pictures("your-picture.png")[1][0].image',
}


@dataclass(frozen=True, eq=False)
class Attempt:
    item: Item
    start: Array
    origin: str  # where the start came from
    window: Window | None
    code: str  # Python that gives `image` and `start`, from a `starter`


@cache
def _astronaut() -> Item:
    return Item("astronaut", astronaut_close_up(), (320, 320))


def error_of(points: Array, truth: Array) -> float:
    """The mean distance between landmarks, over the mean edge of the true ones' box."""
    return float(np.hypot(*(points - truth).T).mean() / np.ptp(truth, axis=0).mean())


class Fitting:
    def __init__(self, settings: Settings, collection: Collection) -> None:
        self._settings, self._collection = settings, collection
        self._attempt = lru_cache(1)(_attempt)
        self._last = np.zeros(2)
        self.items: Sequence[Item] = ()

    def to_end(self) -> None:
        self._settings.forget("step")

    def choose(self, stage: Stage, library: Library) -> tuple[Attempt, Handler]:
        def reset() -> None:
            self._settings.forget("start", "size", "turn", "step")

        groups: dict[str, tuple[str, Sequence[Item]]] = {}
        if library.left_out and library is not self._collection.menu.own:
            groups["left-out"] = ("Left out of training", library.left_out)
        groups[OWN] = ("Your pictures", self._collection.items)
        if library.scheme.is_face:
            groups["astronaut"] = ("Eileen Collins (NASA)", [_astronaut()])
        group = stage.choice(
            "pictures", "Search in", {key: label for key, (label, _) in groups.items()}, on_change=reset
        )
        stage.upload_button("picture", "Upload a picture…")
        self.items = groups[group][1]
        if not self.items:
            raise InputError("Upload a picture to search. It stays private, so a link never carries it.")
        if group == "astronaut":
            stage.credit += " The astronaut's photo: NASA, public domain."
        names = [item.name for item in self.items]
        index = stage.count(
            "picture", "Picture", 0, 0, len(names) - 1, text=names.__getitem__, on_change=reset
        )
        offset = self._settings.numbers("start", (0.12, 0.08) if group == "left-out" else (0, 0), -50, 50)
        with stage.placed("The start"):
            size = stage.slider("size", "Size", 1, 0.3, 2.5, text="× {:.2f}".format, on_change=self.to_end)
            turn = stage.slider("turn", "Turn", 0, -90, 90, 1, text="{:+.0f}°".format, on_change=self.to_end)
        attempt = self._attempt(
            library, self.items[index], _IMAGE_CODE[group].format(index), offset, size, turn
        )
        stage.lead("step", "picture")
        return attempt, partial(self._drag, stage, radius(attempt.start) / size)

    def _drag(self, stage: Stage, unit: float, gesture: Gesture) -> None:
        """The start follows the hand, and the search plays when it lets go."""
        point = np.array([gesture.x, gesture.y])
        if gesture.phase != "down":
            moved = self._settings.numbers("start", (0, 0), -50, 50) + (point - self._last) / unit
            self._settings["start"] = np.clip(moved, -50, 50).round(4)
        self._last, self._settings["step"] = point, 0
        stage.playback.start() if gesture.phase == "up" else stage.playback.stop()

    def offer_batch(
        self, stage: Stage, library: Library, search: Searcher, shown: Item, found: Array
    ) -> None:
        """Every picture of the group: the one on screen as it is, your own landmarks as they are, the rest searched."""
        items, own = self.items, self.items is self._collection.items

        def points_of(item: Item) -> Array:
            if own and item.points is not None and item.points.shape == found.shape:
                return item.points
            return found if item is shown else search(item.image, library.start(item)[0]).points

        offer_landmarks(
            stage, library, items, lambda: [*tracked("Fitting", map(points_of, items), len(items))]
        )


def offer_landmarks(
    stage: Stage, library: Library | None, items: Sequence[Item], shapes: Callable[[], Sequence[Array]]
) -> None:
    """In the pixels of the files as they were given."""
    names, sizes = [item.name for item in items], [item.original_size for item in items]

    def landmarks(format: str) -> bytes:
        full = [
            rescaled(points, item.image.shape[:2], item.original_size)
            for item, points in zip(items, shapes(), strict=True)
        ]
        return encode_landmark_batch(names, full, sizes, format).data

    def scores(library: Library) -> bytes:
        model = library.shape_model
        header = ["picture", *(f"mode {mode + 1}" for mode in range(len(model.modes)))]
        return encode_csv(
            header,
            [(name, *model.scores(points).round(4)) for name, points in zip(names, shapes(), strict=True)],
        )

    for format in LANDMARK_FORMATS:
        name = f"landmarks.{format}" if format in ("csv", "tps") else f"landmarks-{format}.zip"
        stage.export(f"Landmarks of all {len(items)} (.{format})", name, partial(landmarks, format))
    if library:
        stage.export("Their shape scores (CSV)", "shape-scores.csv", partial(scores, library))


def _attempt(
    library: Library, item: Item, image_code: str, offset: Sequence[float], size: float, turn: float
) -> Attempt:
    found, origin = library.start(item)
    code = (
        f"from engine.shape.starts import displaced\n{image_code}\n"
        f"start = displaced(starter.guess(image), image, {keywords(offset=offset, size=size, turn=turn)})"
    )
    on_face = library.scheme.is_face and item.face is not None and abs(complex(*offset)) < 1
    window = window_round(found, item.image.shape) if on_face else None
    return Attempt(item, displaced(found, item.image, offset, size, turn), origin, window, code)


def progress_charts(
    stage: Stage, item: Item, searches: dict[str, tuple[Colour, Search]], at: float, energy: str
) -> list[Chart]:
    """The energy of each search and, where the landmarks are known, its error; for a hall, only the last."""

    def curves(values: Callable[[Search], Sequence[float] | Array]) -> dict[str, tuple[Colour, Array]]:
        return {
            name: (colour, np.column_stack([np.arange(len(search.history)), values(search)]))
            for name, (colour, search) in searches.items()
        }

    charts = [
        curve_chart(
            curves(lambda search: search.energies),
            "step",
            at=at,
            key="energy",
            title=energy,
            caption="Each finer level measures it afresh",
        )
    ]
    truth = item.points
    if truth is not None and all(search.points.shape == truth.shape for _, search in searches.values()):
        errors = curves(lambda search: [100 * error_of(points, truth) for points in search.history])
        caption = " · ".join(f"{name}: {curve[-1, 1]:.1f}%" for name, (_, curve) in errors.items())
        charts.append(curve_chart(errors, "step", at=at, key="error", title="Error, %", caption=caption))
    return charts[-1:] if stage.presenting else charts
