"""The visitor's own pictures, their landmarks so far, and any model that they loaded."""

import json
from collections import deque
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.data.annotated import Scheme
from engine.data.schemes import scheme_for
from engine.errors import InputError
from engine.formats.annotated import read_pictures
from engine.formats.archives import refusing_damage
from engine.formats.files import NamedFile
from engine.shape.procrustes import checked_shapes
from ui.scenes.landmarked.library import Item, Kind, Library, items_of, library_sources
from ui.sources import SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot, Upload, single
from ui.workspace.workspace import OWN


class Collection:
    def __init__(self, settings: Settings, first: str, kind: Kind) -> None:
        self._settings, self._kind = settings, kind
        self.menu = SourceMenu(settings, library_sources(first), "landmarked", "Your own landmarks")
        self.items: list[Item] = []
        self.library: Library | None = None  # of the items; the menu may hold a loaded model instead
        self.notes: Sequence[str] = ()
        self._earlier: deque[list[Item]] = deque(maxlen=100)

    def slots(self) -> dict[str, Slot]:
        def placed(train: bool) -> Slot:
            receive = partial(self._receive_placed, train=train)
            return Slot(single(receive), holds="landmarked", adds=True, derived=True)

        return {
            "landmarked": Slot(self.receive),
            "picture": Slot(single(self.receive_picture), holds="landmarked", adds=True),
            "model": Slot(single(self.receive_model)),
            "placed": placed(train=True),
            "placed-beside-model": placed(train=False),
        }

    def handiwork(self) -> list[Upload]:
        placed = [
            [item.name, item.points.tolist()]
            for item in self.items
            if item.by_hand and item.points is not None
        ]
        slot = "placed-beside-model" if self.menu.own and self.menu.own.loaded else "placed"
        return [Upload(slot, (NamedFile("Your landmarks", json.dumps(placed).encode()),))] if placed else []

    def _receive_placed(self, file: NamedFile, train: bool) -> None:
        with refusing_damage(file.name):
            names, shapes = zip(*json.loads(file.data), strict=True)
            placed = dict(zip(names, checked_shapes(shapes), strict=True))
        items = [
            replace(item, points=placed[item.name], by_hand=True) if item.name in placed else item
            for item in self.items
        ]
        if len({len(item.points) for item in items if item.points is not None}) > 1:
            raise InputError("The landmarks placed by hand do not match the others. Store the scene again.")
        own = self.menu.own
        self._become(items)
        self.menu.own = self.menu.own if train else own

    def receive(self, files: Sequence[NamedFile]) -> None:
        """The upload replaces the last, but work done by hand on a picture of the same name and size is kept."""
        annotated, bare = read_pictures(files)
        items = [Item(picture.name, picture.image, picture.original_size) for picture in bare]
        items += items_of(annotated) if annotated else []
        counts = {len(item.points) for item in items if item.points is not None}
        kept = {
            (item.name, item.image.shape): item
            for item in self.items
            if item.by_hand and item.points is not None and counts <= {len(item.points)}
        }
        self.notes = annotated.notes if annotated else ()
        self._earlier.clear()
        self._become([kept.get((item.name, item.image.shape), item) for item in items])
        if annotated and self.menu.own:
            self.menu.receive(self.menu.own)
        if bare:
            self._show_own_pictures()

    def receive_picture(self, file: NamedFile) -> None:
        names = {item.name for item in self.items}
        for picture in read_pictures([file])[1]:
            name = picture.name
            while name in names:  # landmarks are stored and exported under the picture's name
                name = f"another-{name}"
            self.items = [Item(name, picture.image, picture.original_size), *self.items]
        self._earlier.clear()
        self._show_own_pictures()

    def receive_model(self, file: NamedFile) -> None:
        model, details = self._kind.from_bytes(file.data)
        self.menu.receive(Library(_saved_scheme(details, model.shape_model.mean), (), loaded=model))

    def label(self, index: int, points: Array) -> None:
        counts = {
            len(item.points) for at, item in enumerate(self.items) if item.points is not None and at != index
        }
        if counts - {len(points)}:
            raise InputError(f"Your other pictures have {counts.pop()} landmarks, not {len(points)}.")
        self._earlier.append(self.items)
        self._become(
            [
                replace(item, points=points, by_hand=True) if at == index else item
                for at, item in enumerate(self.items)
            ]
        )

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def undo(self) -> None:
        if self.can_undo:
            self._become(self._earlier.pop())

    def _become(self, items: list[Item]) -> None:
        self.items = items
        examples = [item for item in items if item.points is not None]
        if examples:
            scheme = scheme_for(np.array([item.points for item in examples]))
            self.library = self.menu.own = Library(
                scheme, examples, [item for item in items if item.points is None]
            )
        else:
            self.library, self.menu.own = None, None if self.menu.own is self.library else self.menu.own

    def _show_own_pictures(self) -> None:
        if not self._settings.is_linked("pictures", OWN):
            self._settings.forget("picture", "start", "step")
            self._settings["pictures"], self._settings["tab"] = OWN, "fit"


def scheme_details(scheme: Scheme) -> dict[str, Any]:
    return {"scheme": asdict(scheme)}


def _saved_scheme(details: dict[str, Any], mean: Array) -> Scheme:
    """A model saved by a script names no scheme, and its mean shape says which it is."""
    if "scheme" not in details:
        return scheme_for(mean[None])
    landmarks = np.arange(len(mean))
    try:
        saved = details["scheme"]
        paths, *groups = (
            tuple(tuple(landmarks[path].tolist()) for path in saved["paths"]),
            *(
                tuple(landmarks[saved[name]].tolist())
                for name in ("left_eye", "right_eye", "mouth", "mirror")
            ),
        )
        return Scheme(str(saved["name"]), paths, *groups)
    except (KeyError, TypeError, IndexError, AttributeError):
        raise InputError(
            "The landmarks described in this model do not fit it. Save the model again."
        ) from None
