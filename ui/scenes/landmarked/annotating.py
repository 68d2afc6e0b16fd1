"""Placing and correcting landmarks by hand, helped by the model so far."""

from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array
from engine.data.annotated import Scheme, rescaled
from engine.errors import InputError
from engine.framing import window_round
from engine.shape.procrustes import checked_shapes
from ui.scenes.landmarked.collection import Collection
from ui.scenes.landmarked.fitting import offer_landmarks
from ui.scenes.landmarked.library import Item, Library, library_sources, shape_marks
from ui.scenes.sketch import within
from ui.scripts import literal, script
from ui.sources import OWN_CREDIT
from ui.stage.panels import Dots, Label, Mark, Picture
from ui.stage.request import Gesture
from ui.stage.settings import Settings
from ui.stage.stage import Stage
from ui.workspace.workspace import OWN

_REACH = 14  # screen pixels
_MOST_NUMBERED, _MOST_PLACED = 40, 300
_HELPERS = {"none": "Click my own landmarks", "heads": "68 on a face", "imm_faces": "IMM's 58 on a face"}


@dataclass
class _Draft:
    points: Array
    placed: set[int] = field(default_factory=set)  # these are the visitor's, and the model leaves them alone


class Annotating:
    def __init__(self, settings: Settings, collection: Collection) -> None:
        self._settings, self._collection = settings, collection
        self._drafts: WeakKeyDictionary[Item, _Draft] = WeakKeyDictionary()
        self._held: int | None = None

    def draw(self, stage: Stage) -> None:
        items = self._collection.items
        stage.upload_button("landmarked", "Upload pictures…")
        if not items:
            raise InputError(
                "Upload pictures, with or without landmark files, to place and correct their landmarks here."
            )
        names = [("✓ " if item.points is not None else "") + item.name for item in items]
        index = stage.level("labelling", "Picture", names)
        item, labelled = items[index], [item for item in items if item.points is not None]
        own = self._collection.library
        helper = own if len(labelled) > 1 else None
        if not labelled:
            sources = library_sources("heads")
            ready = {
                name: label for name, label in _HELPERS.items() if name == "none" or sources[name].is_ready
            }
            name = stage.choice("scheme", "Landmarks", ready, on_change=self._drafts.clear)
            helper = None if name == "none" else sources[name].load()
        known = labelled[0].points if labelled else helper.shape_model.mean if helper else None
        if item not in self._drafts or (known is not None and len(known) != len(self._drafts[item].points)):
            self._drafts[item] = _Draft(_guess(item, helper, labelled))
        draft, defining = self._drafts[item], not labelled and helper is None
        follows = (
            item.points is None
            and helper is not None
            and stage.toggle("follow", "The model moves the rest", True)
        )
        accept = (
            partial(self._accept, index, draft) if item.points is None and len(draft.points) >= 3 else None
        )
        stage.buttons("", {"Accept": accept, "Undo": self._undo(draft, defining)})
        stage.note(
            f"{len(labelled)} of {len(items)} pictures have landmarks. Each one that you accept improves the next guess."
        )
        if len(labelled) > 1:
            stage.buttons("", {"Train on them": self._train})
        for note in self._collection.notes:
            stage.note(note)

        scheme = own.scheme if own else helper.scheme if helper else Scheme("")
        marks: list[Mark] = [
            *shape_marks(scheme, draft.points, "bright" if item.points is None else "cool", 1.2, 7)
        ]
        marks.append(Dots(draft.points[sorted(draft.placed)], "warm", 7))
        if len(draft.points) <= _MOST_NUMBERED:
            marks += [
                Label(x, y, str(number), "pale") for number, (x, y) in enumerate(draft.points.tolist(), 1)
            ]
        close = item.points is not None and stage.toggle("close", "Look closely", True)
        picture = Picture(
            key="labelling",
            title=item.name
            + (": a guess, until you accept it" if item.points is None and not defining else ""),
            image=item.image,
            marks=marks,
            window=window_round(item.points, item.image.shape) if close and item.points is not None else None,
            on_gesture=partial(self._handle, index, draft, defining, helper if follows else None),
        )
        stage.show(picture)
        stage.lead("labelling")
        stage.script = lambda: script(
            f"""
            # The landmarks on screen, as (x, y) in the pixels of your file
            result = {literal(rescaled(draft.points, item.image.shape, item.original_size).round(2))}
            np.savetxt("landmarks.csv", result, "%g", ",", header="x,y", comments="")
            """
        )
        stage.credit = OWN_CREDIT
        stage.hint = (
            "click each landmark in order, then Accept."
            if defining
            else "drag any landmark to where it belongs."
        )
        if labelled:
            offer_landmarks(
                stage, helper, labelled, lambda: [item.points for item in labelled if item.points is not None]
            )

    def _train(self) -> None:
        self._collection.menu.own = self._collection.library
        self._collection.menu.switch_to(OWN)
        self._settings["tab"] = "modes"

    def _undo(self, draft: _Draft, defining: bool) -> partial[None] | None:
        if defining and len(draft.points):
            return partial(setattr, draft, "points", draft.points[:-1])
        return partial(self._collection.undo) if self._collection.can_undo else None

    def _accept(self, index: int, draft: _Draft) -> None:
        self._collection.label(index, checked_shapes([draft.points])[0])
        waiting = [at for at, item in enumerate(self._collection.items) if item.points is None]
        self._settings["labelling"] = next(iter(waiting), index)
        # Untouched guesses are made again, by the model that has now seen one more picture.
        for item in [item for item, other in self._drafts.items() if not other.placed]:
            del self._drafts[item]

    def _handle(
        self, index: int, draft: _Draft, defining: bool, helper: Library | None, gesture: Gesture
    ) -> None:
        item = self._collection.items[index]
        point = within(gesture, item.image.shape)
        if gesture.phase == "down":
            distances = np.hypot(*(draft.points - point).T)
            self._held = int(distances.argmin()) if len(distances) else None
            if defining and not (distances < _REACH * gesture.pixel).any() and len(distances) < _MOST_PLACED:
                self._held, draft.points = len(draft.points), np.vstack([draft.points, point])
        if self._held is None or self._held >= len(draft.points):
            return
        draft.points = draft.points.copy()
        draft.points[self._held] = point
        if not defining:
            draft.placed.add(self._held)
        if helper:
            weights, placed = np.full(len(draft.points), 1e-2), sorted(draft.placed)
            weights[placed] = 1
            rest = np.setdiff1d(np.arange(len(weights)), placed)
            draft.points[rest] = helper.shape_model.closest(draft.points, weights)[rest]
        if gesture.phase == "up" and item.points is not None:
            self._collection.label(index, draft.points)
            self._drafts.pop(item, None)


def _guess(item: Item, helper: Library | None, labelled: list[Item]) -> Array:
    if item.points is not None:
        return item.points
    if helper:
        return helper.asm().search(item.image, helper.start(item)[0]).points
    if labelled and labelled[0].points is not None:
        return labelled[0].points * np.divide(item.image.shape[1::-1], labelled[0].image.shape[1::-1])
    return np.empty((0, 2))
