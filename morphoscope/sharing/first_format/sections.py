"""Serial sections, and the organism's scans."""

from contextlib import suppress

from morphoscope.kinds.sections import HEAD_SCAN, SECTIONS
from morphoscope.sharing.first_format.old_scene import OldScene
from morphoscope.stage.strokes import Stroke, decode_strokes, encode_strokes
from morphoscope.workspace.items import Item
from morphoscope.workspace.links import ITEMS
from morphoscope.workspace.workspace import OWN


def _sections(old: OldScene) -> None:
    old.give(SECTIONS, old.files("stack"), "data")


def _organisms(old: OldScene) -> None:
    """The slot said what was a series, and the corrections count the scans in the order given."""
    series = old.files("series")
    scans = [series] if series else [[file] for file in old.files("scans")]
    items = [Item.of(HEAD_SCAN, files) for files in scans]
    old.items |= {item.id: item for item in reversed(items)}
    if items and old.settings.get("data") == OWN:
        ids = [*dict.fromkeys(item.id for item in items)]
        old.settings["data" + ITEMS] = "_".join(ids)
        if len(ids) < len(items):
            _renumber(old.settings, [ids.index(item.id) for item in items])


def _renumber(settings: dict[str, str], places: list[int]) -> None:
    """Equal files are now one scan."""
    with suppress(KeyError, IndexError, ValueError):  # the scene complains of what does not fit
        settings["scan"] = str(places[int(settings["scan"])])
    with suppress(KeyError, IndexError, ValueError):
        paths = {places[stroke.tags[0]]: stroke.points for stroke in decode_strokes(settings["corrections"])}
        settings["corrections"] = encode_strokes([Stroke(path, (place,)) for place, path in paths.items()])


PAGES = {"sections": _sections, "organisms": _organisms}
