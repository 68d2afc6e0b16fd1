"""Shape models and appearance models."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from engine.formats.containers.archives import refusing_damage
from engine.formats.containers.files import NamedFile
from morphoscope.kinds.landmarks import APPEARANCE_MODEL, LANDMARKED, PORTRAITS, SHAPE_MODEL
from morphoscope.kinds.pictures import CLIP
from morphoscope.sharing.first_format.old_scene import OldScene
from morphoscope.workspace.items import Item, Kind
from morphoscope.workspace.ledger import Owner
from morphoscope.workspace.links import ITEMS
from morphoscope.workspace.workspace import OWN


def _landmarked(model_kind: Kind[NamedFile], old: OldScene) -> None:
    """There was one collection: the last set, and before it each single picture that came later."""
    if old.settings.get("tab") == "label":
        old.settings["pictures"] = OWN
    items: list[Item[Any]] = []
    uses_model = False
    for upload in old.uploads:
        if upload.slot == "landmarked":
            items = old.give(LANDMARKED, upload.files)
            uses_model &= not items[0].value[0]
        elif upload.slot == "picture":
            items = old.give(LANDMARKED, upload.files) + items
        else:
            uses_model = upload.slot == "model" or (uses_model and upload.slot != "placed")
    for file in old.files("placed", "placed-beside-model"):
        _accept(old, items, file)
    old.give(model_kind, old.files("model"), *["data"] * uses_model)
    for key in ["pictures", "form", *["data"] * (not uses_model)]:
        if items and old.settings.get(key) == OWN:
            old.settings[key + ITEMS] = "_".join(item.id for item in items)
    old.give(CLIP, old.files("video"), "video")
    old.give(PORTRAITS, old.files("faces"), "dense")


def _accept(old: OldScene, items: Sequence[Item[Any]], file: NamedFile) -> None:
    """The file lists landmarks by their picture's name, which a later picture of the same name had to change."""
    from morphoscope.scenes.landmarked.album import pictures_in
    from morphoscope.scenes.landmarked.marking import ACCEPTED

    with refusing_damage(file.name):
        placed = {name: json.dumps(points) for name, points in json.loads(file.data)}
    names = set()
    for item in reversed(items):
        work = {}
        for index, picture in enumerate(pictures_in(item.value)):
            name = picture.name
            while name in names:
                name = f"another-{name}"
            names.add(name)
            if name in placed:
                work[f"{ACCEPTED}{index}"] = placed[name]
        if work:
            old.work[Owner("", (item.id,))] = work


PAGES = {
    "shape-models": partial(_landmarked, SHAPE_MODEL),
    "appearance-models": partial(_landmarked, APPEARANCE_MODEL),
}
