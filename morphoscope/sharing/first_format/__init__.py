"""Scenes of format 1, which listed uploads by the slots that pages then had.

Each module's `PAGES` gives, for some pages, the function that turns those uploads into items and work.
"""

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules
from urllib.parse import parse_qsl, urlencode

from morphoscope.sharing.first_format.old_scene import OldScene, Upload
from morphoscope.sharing.saved import SavedScene


def migrated(page: str, link: str, uploads: Sequence[Upload]) -> SavedScene:
    old = OldScene(dict(parse_qsl(link, keep_blank_values=True)), uploads)
    for module in iter_modules(__path__, f"{__name__}.") if uploads else ():
        if migrate := getattr(import_module(module.name), "PAGES", {}).get(page):
            migrate(old)
    return SavedScene(page, urlencode(old.settings), old.items, old.work)
