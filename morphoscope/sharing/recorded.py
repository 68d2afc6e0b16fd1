"""The part of the Share dialog that records a view for readers who have no server."""

import io
import zipfile
from collections.abc import Callable

from engine.formats.containers.files import NamedFile
from morphoscope.recording.document import Ways
from morphoscope.recording.publishing import INDEX, Studio, check_fit, live_address
from morphoscope.recording.shows import show_of
from morphoscope.server.limits import job_seconds
from morphoscope.stage.kept import Kept
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View

SIZES = {"2": "2 MB", "5": "5 MB", "20": "20 MB", "60": "60 MB"}
_LONGEST_ADDRESS = 200
_SECONDS = {False: 25.0, True: 240.0}  # for a view, and for a tour


class Recordings:
    def __init__(self, page: str, kept: Kept) -> None:
        self._page, self._kept = page, kept
        self._live = ""

    def draw(self, stage: Stage, shown: Stage, copy: Callable[[], View]) -> None:
        """`copy` gives the view as its receiver will have it."""
        if shown.restricted and not shown.guided:
            stage.note(
                f"The terms of “{shown.restricted[0]}” do not allow passing it on, so it cannot be recorded."
            )
            return
        is_tour = "tour" in shown.on_change and shown.guided
        usual = "20" if is_tour else "5"
        stage.choice(
            "share.size", "Record it for readers with no server, in at most", SIZES, usual, buttons=True
        )

        def made(as_site: bool) -> NamedFile:
            size = 1e6 * float(stage.settings.option("share.size", usual, SIZES))
            studio = Studio(Ways(live_address(self._live)), min(_SECONDS[is_tour], job_seconds() / 2))
            show = show_of(copy(), self._kept)
            if not as_site:
                return NamedFile(f"{self._page}.html", studio.single_file(show, size))
            check_fit(files := dict(studio.files(INDEX, show, size)), size)
            return NamedFile(f"{self._page}-site.zip", _zipped(files))

        stage.buttons("", {"HTML replay": lambda: made(False), "Site (zip)": lambda: made(True)})
        stage.note(
            "Its main controls and its 3D views still move; more megabytes give finer steps. A replay is one file "
            "to send. A site goes on any web host, and opens sooner."
        )
        with stage.placed("Link the recording to a live app"):
            stage.writing("share.live", "Its address", self._live, _LONGEST_ADDRESS, self._name_live)

    def _name_live(self, text: str) -> None:
        self._live = text


def _zipped(files: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
