"""Where the search starts on each picture. The link has the start on screen, and the ledger has the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.shape.starts import displaced
from morphoscope.scenes.landmarked.album import homes_in
from morphoscope.scenes.landmarked.menus import LEFT_OUT, LandmarkMenus
from morphoscope.scenes.landmarked.models import MarkedPicture, TrainedModels
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.workspace.scopes import Scope, Subject

_KEYS = ("start", "size", "turn")
_FARTHEST, _SIZES, _TURNS = 50, (0.3, 2.5), (-90, 90)


class Pose(NamedTuple):
    offset: Sequence[float]
    size: float
    turn: float


class Starts:
    def __init__(self, settings: Settings, menus: LandmarkMenus) -> None:
        self._settings, self._models, self._pictures = settings, menus.models, menus.pictures
        desk = settings.desk
        self._scope = Scope(desk, "start", self._on_screen, _KEYS)
        Scope(desk, "search", lambda: self._models.subject() + self._on_screen(), ("step",))
        for key in _KEYS:
            desk.by_hand(key, resets=("step",), at=("picture",))
        self._last = np.zeros(2)

    def to_end(self) -> None:
        self._settings.forget("step")

    def draw(self, stage: Stage) -> Pose:
        """After the picture has been chosen."""
        settings = self._settings
        settings.desk.align()
        offset = self._offset(settings)
        with stage.placed("The start"):
            size = stage.slider("size", "Size", 1, *_SIZES, text="× {:.2f}".format, on_change=self.to_end)
            turn = stage.slider("turn", "Turn", 0, *_TURNS, 1, text="{:+.0f}°".format, on_change=self.to_end)
        if self._pictures.is_own:  # to look at a picture is not to work on it
            untouched = zip(_KEYS, (not any(offset), size == 1, turn == 0), strict=True)
            settings.forget(*(key for key, is_untouched in untouched if is_untouched))
        return Pose(offset, size, turn)

    def drag(self, stage: Stage, unit: float, gesture: Gesture) -> None:
        """The start follows the hand, and the search plays when it lets go."""
        point = np.array([gesture.x, gesture.y])
        if gesture.phase != "down" and (point != self._last).any():
            moved = self._offset(self._settings) + (point - self._last) / unit
            self._settings["start"] = np.clip(moved, -_FARTHEST, _FARTHEST).round(4)
        self._last, self._settings["step"] = point, 0
        stage.playback.start() if gesture.phase == "up" else stage.playback.stop()

    def on(self, trained: TrainedModels, picture: MarkedPicture, index: int) -> Array:
        """The start on any picture of the chosen ones, as the visitor left it."""
        kept = Settings()
        for key, text in self._scope.shelved(self._scope.owner_for(self._subject(index))).items():
            kept[key] = text
        pose = Pose(self._offset(kept), kept.number("size", 1, *_SIZES), kept.number("turn", 0, *_TURNS))
        return displaced(trained.start(picture)[0], picture.image, *pose)

    def _offset(self, settings: Settings) -> tuple[float, ...]:
        aside = (0.12, 0.08) if self._pictures.name == LEFT_OUT else (0, 0)
        return settings.numbers("start", aside, -_FARTHEST, _FARTHEST)

    def _on_screen(self) -> Subject:
        text = self._settings.texts("picture").get("picture", "")
        return self._subject(int(text) if text.isdecimal() and len(text) < 9 else 0)

    def _subject(self, index: int) -> Subject:
        for item, at in homes_in(self._pictures.held())[index : index + 1]:
            return Subject((item.id,), str(at))
        of_set = self._models.name if self._pictures.name == LEFT_OUT else ""
        return self._pictures.subject() + Subject(detail=f"{of_set}/{index}")
