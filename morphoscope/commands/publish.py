"""`morphoscope publish`: tours, views or the whole gallery as a static site."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.errors import InputError
from engine.formats.containers.files import NamedFile, read_bytes
from morphoscope.commands.views import opened_view
from morphoscope.contents import PAGES
from morphoscope.recording.document import Ways
from morphoscope.recording.gallery import gallery, picture_name
from morphoscope.recording.publishing import INDEX, MB_FOR_A_VIEW, File, Studio, live_address, views_in
from morphoscope.recording.shows import Show, lesson_show, page_show, show_of, tour_show
from morphoscope.sharing.scene_file import SUFFIX
from morphoscope.stage.kept import Kept
from morphoscope.stage.panels import Message
from morphoscope.stage.stage import Stage
from morphoscope.tours.tour import MAX_BYTES, Tour, shipped_tours
from morphoscope.workspace.workspace import Workspace

_LIST = (
    "published.txt"  # of the files that were written, so that publishing again replaces those and no others
)


def publish(
    out: Path,
    tours: Sequence[str] = (),
    views: Sequence[str] = (),
    *,
    size: float | None = None,
    live: str = "",
) -> int:
    """Gives the bytes written. `size` is in MB for each view. A run that fails leaves `out` as it was."""
    if out.is_file() or (out.is_dir() and any(out.iterdir()) and not (out / _LIST).is_file()):
        raise InputError(f"{out} already holds something else. Name a new or empty folder.")
    is_whole = not tours and not views
    shows = {
        f"tour-{name}.html": tour_show(tour, Workspace())
        for name, tour in shipped_tours().items()
        if is_whole
    }
    shows |= {f"tour-{_name(given, number)}.html": _tour(given) for number, given in enumerate(tours, 1)}
    shows |= {f"view-{number}.html": _view(given) for number, given in enumerate(views, 1)}
    studio = Studio(Ways(live_address(live), INDEX if len(shows) > 1 else ""))
    files = _site(studio, shows, 1e6 * (size or MB_FOR_A_VIEW), with_pages=is_whole)
    try:
        out.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=out.parent) as partial:
            names = {name: _write(Path(partial) / name, data) for name, data in files}
            _replace(out, Path(partial), [*names])
    except OSError as error:
        raise InputError(f"{out} cannot be written: {error.strerror}.") from error
    return sum(names.values())


def _site(studio: Studio, shows: dict[str, Show], size: float, *, with_pages: bool) -> Iterator[File]:
    for name, show in shows.items():
        yield from studio.files(name if len(shows) > 1 else INDEX, show, size * max(views_in(show), 1))
    lessons = {}
    for path, entry in PAGES.items() if with_pages else ():
        reeled = studio.record(show := page_show(path), size)
        yield from studio.files_of(f"{path}.html", show, reeled)
        yield picture_name(entry), entry.picture.read_bytes()
        lessons[path] = f"{path}-lesson.html" * ("learn" in reeled[0].tabs)
        if lessons[path]:
            yield from studio.files(lessons[path], show := lesson_show(path), size * views_in(show))
    if len(shows) > 1:
        listed = {
            name: (show.title, f"A tour of {len(show.reels)} stops." if show.reels[1:] else "One view.")
            for name, show in shows.items()
        }
        yield INDEX, gallery(listed, lessons, studio.ways.live)


def _write(path: Path, data: bytes) -> int:
    path.parent.mkdir(exist_ok=True)
    return path.write_bytes(data)


def _replace(out: Path, made: Path, names: list[str]) -> None:
    listed = set((out / _LIST).read_text("utf-8").splitlines()) if (out / _LIST).is_file() else set()
    for path in list(out.rglob("*")):
        if path.relative_to(out).as_posix() in listed:
            path.unlink()
    (out / _LIST).write_text("\n".join(names), "utf-8")
    for name in names:
        (out / name).parent.mkdir(exist_ok=True)
        (made / name).replace(out / name)


def _name(given: str, number: int) -> str:
    return given if given in shipped_tours() else str(number)


def _tour(given: str) -> Show:
    if given in shipped_tours():
        return tour_show(shipped_tours()[given], Workspace())
    if not Path(given).is_file():
        raise InputError(f"{given} is no file, and none of the tours {', '.join(shipped_tours())}.")
    if given.lower().endswith(SUFFIX):
        return _view(given)
    return tour_show(Tour.from_file(NamedFile(given, read_bytes(given, MAX_BYTES))), Workspace())


def _view(given: str) -> Show:
    view = opened_view(given, tours=True)
    view.draw(stage := Stage(view.settings))
    if view.page in PAGES and all(isinstance(panel, Message) for panel in stage.panels):
        words = " ".join(
            text for panel in stage.panels if isinstance(panel, Message) for text in panel.paragraphs
        )
        raise InputError(
            f"That view shows nothing here. A view of your own files needs its scene file. The page says: {words}"
        )
    if view.settings.complaints:
        raise InputError(view.settings.complaints[0])
    return show_of(view, Kept())
