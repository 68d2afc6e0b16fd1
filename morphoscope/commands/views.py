"""The view that a command is given, as a link or a scene file."""

from urllib.parse import urlsplit

from engine.errors import InputError
from morphoscope.contents import PAGES, TOURS
from morphoscope.sharing.scene_file import SUFFIX, read_scene
from morphoscope.stage.view import View


def opened_view(link_or_file: str, *, tours: bool = False) -> View:
    if link_or_file.lower().endswith(SUFFIX):
        saved = read_scene(link_or_file)
        view = _view_of(saved.page, tours)
        view.open(saved)
        return view
    parts = urlsplit(link_or_file)
    view = _view_of(parts.path.rstrip("/").rpartition("/")[2], tours)
    view.restore(parts.query)
    view.settings.forget("present", "embedded")
    return view


def _view_of(page: str, tours: bool) -> View:
    if page not in PAGES and not (tours and page == TOURS.path):
        raise InputError(
            f'There is no page "{page[:40]}" to work with. Give a link in quotes, such as "/topology?v=1&flow.mode='
            f'vessels", or a {SUFFIX} file.'
        )
    return View(page, PAGES.get(page, TOURS).scene)
