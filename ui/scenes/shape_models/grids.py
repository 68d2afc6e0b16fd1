"""D'Arcy Thompson's grids: a thin-plate warp carries one form into another."""

from functools import lru_cache

import numpy as np

from engine.alignment.thin_plate import ThinPlateWarp, warp_image
from engine.alignment.warps import similarity, transform_points
from engine.arrays import Array
from engine.data.annotated import rescaled
from engine.data.thompson_forms import FormPair, thompson_forms
from engine.errors import InputError
from engine.formats.images import reduced_shape, resize
from ui.charts import strokes
from ui.once import Once
from ui.scenes.landmarked.collection import Collection
from ui.scenes.landmarked.library import Item
from ui.scenes.sketch import within
from ui.scripts import literal, script
from ui.sources import OWN_CREDIT
from ui.stage.panels import Dots, Lines, Picture
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.stage import Stage
from ui.workspace.workspace import OWN

_FORMS = Once(lambda: {title.lower(): pair for title, pair in thompson_forms().items()})
_LINES, _SAMPLES = 15, 43
_KEY = "landmarks"


class Grids:
    def __init__(self, settings: Settings, collection: Collection) -> None:
        self._settings, self._collection = settings, collection
        self._own = lru_cache(1)(_own_pair)
        self._held = 0

    def draw(self, stage: Stage) -> None:
        def reset() -> None:
            self._settings.forget(_KEY, "share")

        options = {name: name.capitalize() for name in _FORMS()} | {OWN: "Your first two pictures"}
        name = stage.choice("form", "Form", options, on_change=reset)
        if name == OWN:
            labelled = [item for item in self._collection.items if item.points is not None]
            if not labelled:
                raise InputError(
                    "Upload a picture with landmarks, or two, or place some under Your landmarks."
                )
            pair, stage.credit = self._own(labelled[0], labelled[min(1, len(labelled) - 1)]), OWN_CREDIT
        else:
            pair, stage.credit = (
                _FORMS()[name],
                "Synthetic: our own drawings, in the manner of D'Arcy Thompson's.",
            )
        target = np.reshape(self._settings.numbers(_KEY, pair.target.ravel().round(1)), (-1, 2))
        share = stage.player("share", "From one to the other", 100, 100, 50, text="{}%".format) / 100
        points = pair.landmarks + share * (target - pair.landmarks)
        stage.buttons("", {"Reset": reset, "No warp": lambda: self._place(pair.landmarks)})

        def drag(gesture: Gesture) -> None:
            stage.playback.stop()
            point = within(gesture, pair.picture.shape)
            if gesture.phase == "down":
                self._held = int(np.square(points - point).sum(1).argmin())
            moved = points.copy()
            moved[self._held] = point
            if np.hypot(*(np.delete(moved, self._held, 0) - point).T).min() > 1:
                self._place(moved)

        warp, grid = ThinPlateWarp.between(pair.landmarks, points), _grid(pair.picture.shape)
        bent = warp(grid.reshape(-1, 2)).reshape(grid.shape)
        stage.show(
            Picture(
                key="form",
                title="A form on a square grid",
                image=pair.picture,
                marks=_marks(grid, pair.landmarks),
            ),
            Picture(
                key="warped",
                title="The same picture, warped",
                image=warp_image(pair.picture, pair.landmarks, points, pair.picture.shape[:2]),
                marks=_marks(bent, points),
                caption=f"Bending energy {warp.bending_energy:.3f}",
                on_gesture=drag,
            ),
        )
        stage.lead("share", "form")
        stage.script = lambda: script(
            _picture_code(name, pair),
            f"""
            from PIL import Image
            from engine.alignment.thin_plate import ThinPlateWarp, warp_image
            from engine.pixels import to_bytes
            target = {literal(target)}
            points = landmarks + {share} * (target - landmarks)
            result = warp_image(picture, landmarks, points, picture.shape[:2])
            print(f"Bending energy {{ThinPlateWarp.between(landmarks, points).bending_energy:.3f}}")
            Image.fromarray(to_bytes(result)).save("warped.png")
            """,
        )
        stage.hint = (
            "drag a landmark on the right. The grid bends as little as it can, like a thin steel plate."
        )

    def _place(self, points: Array) -> None:
        self._settings[_KEY], self._settings["share"] = points.ravel().round(1), 100


def _picture_code(name: str, pair: FormPair) -> str:
    if name == OWN:
        return f"""
        from engine.formats.annotated import read_pictures
        from engine.formats.images import resize
        picture = resize(read_pictures("your-picture.png")[1][0].image, {pair.picture.shape[:2]})
        landmarks = {literal(pair.landmarks)}
        """
    (title,) = (title for title in thompson_forms() if title.lower() == name)
    return f"""
    from engine.data.thompson_forms import thompson_forms
    form = thompson_forms()["{title}"]
    picture, landmarks = form.picture, form.landmarks
    """


def _grid(shape: tuple[int, ...]) -> Array:
    """(lines, samples, 2)."""
    across, along = np.meshgrid(
        np.linspace(0.03, 0.97, _LINES), np.linspace(0.03, 0.97, _SAMPLES), indexing="ij"
    )
    return np.concatenate([np.stack([across, along], -1), np.stack([along, across], -1)]) * shape[1::-1]


def _marks(grid: Array, points: Array) -> list[Lines | Dots]:
    size = 11 if len(points) < 40 else 6
    return [
        Lines(strokes(list(grid)), "method", 0.8),
        Dots(points, "pale", size + 2),
        Dots(points, "warm", size - 1),
    ]


def _own_pair(first: Item, second: Item) -> FormPair:
    assert first.points is not None and second.points is not None
    shape = reduced_shape(first.image.shape, 512 * 512)
    points = rescaled(first.points, first.image.shape[:2], shape)
    return FormPair(
        resize(first.image, shape), points, transform_points(similarity(second.points, points), second.points)
    )
