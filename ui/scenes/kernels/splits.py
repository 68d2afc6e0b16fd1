"""The one split of a photo set on which every method of the page is trained and tested."""

from functools import lru_cache

from engine.appearance.experiments import Split, split_levels
from engine.errors import InputError
from ui.scenes.tensorfaces.faces import Faces
from ui.stage.stage import Stage

_SHARES = {"3": "Every third", "2": "Every second"}


class Splits:
    def __init__(self) -> None:
        self._split = lru_cache(2)(_split)

    def choose(self, stage: Stage, faces: Faces) -> Split:
        with stage.placed("The test"):
            axis = faces.choose_axis(stage, "unseen", "Test on an unseen", faces.main_axis, without=[0])
            name = faces.name(axis).lower()
            options = {key: f"{label} {name}" for key, label in _SHARES.items()}
            every = int(stage.choice("left-out", "Left out of training", options))
        if len(faces.levels(axis)) < 2:
            raise InputError(f"The set has one {name}, so none can be left out. Upload photos with another.")
        return self._split(faces, axis, every)


def _split(faces: Faces, axis: int, every: int) -> Split:
    tested = range(1, len(faces.levels(axis)), every)
    return split_levels(faces.photos.images, faces.photos.present, axis, tested)
