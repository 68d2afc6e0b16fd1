"""Shows as a static site, or one show as a single file."""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from engine.errors import InputError
from morphoscope.locations import PLOTLY
from morphoscope.recording.document import PACKS, Ways, document
from morphoscope.recording.planning import Budget
from morphoscope.recording.reel import Reeled, record
from morphoscope.recording.shows import Show

INDEX = "index.html"
MB_FOR_A_VIEW = 4.0
_SECONDS_FOR_A_MB = 10.0
_DOCUMENT_BYTES = 160_000
_BASE64 = 4 / 3

File = tuple[str, bytes]


@dataclass
class Studio:
    """Records reels within their shares of a size. One that several shows hold is recorded once."""

    ways: Ways = field(default_factory=Ways)
    seconds: float = math.inf  # for one show
    _done: dict[object, Reeled] = field(default_factory=dict)

    def record(self, show: Show, size: float) -> list[Reeled]:
        """What a reel leaves of its share goes to those after it."""
        reeled: list[Reeled] = []
        ends = time.monotonic() + min(self.seconds, size / 1e6 * _SECONDS_FOR_A_MB)
        for number, reel in enumerate(show.reels):
            views_left = max(views_in(replace(show, reels=show.reels[number:])), 1)
            task = f"Recording {show.title}" + f", {number + 1} of {len(show.reels)}" * bool(show.reels[1:])
            identity = reel.stop if reel.guided and reel.stop.kind == "view" else object()
            if identity not in self._done:
                budget = Budget(size / views_left, (ends - time.monotonic()) / views_left)
                self._done[identity] = record(reel, budget, task, with_links=bool(self.ways.live))
            reeled.append(self._done[identity])
            size -= sum(map(len, reeled[-1].packs.values()))
        return reeled

    def files(self, name: str, show: Show, size: float) -> Iterator[File]:
        """A page of a site, and what it fetches."""
        reeled = self.record(show, size - _DOCUMENT_BYTES)
        yield from self.files_of(name, show, reeled)

    def files_of(self, name: str, show: Show, reeled: list[Reeled]) -> Iterator[File]:
        yield from ((PACKS + pack, data) for each in reeled for pack, data in each.packs.items())
        if any(each.needs_plotly for each in reeled):
            yield PACKS + PLOTLY.name, PLOTLY.read_bytes()
        yield name, document(show, reeled, self.ways, whole=False)

    def single_file(self, show: Show, size: float) -> bytes:
        page = document(show, self.record(show, (size - _DOCUMENT_BYTES) / _BASE64), self.ways, whole=True)
        check_fit({"": page}, size)
        return page


def views_in(show: Show) -> int:
    return sum(reel.stop.kind == "view" for reel in show.reels)


def check_fit(files: Mapping[str, bytes], size: float) -> None:
    if (needed := sum(map(len, files.values()))) > size:
        raise InputError(f"Even as stills this takes {needed / 1e6:.1f} MB. Choose a larger size.")


def live_address(text: str) -> str:
    """Of a running Morphoscope, as people type it."""
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text or not text else f"https://{text}")
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if text and (not is_address or parts.username or any(map(str.isspace, text))):
        raise InputError("The live app needs an address such as https://lab.example.org/morphoscope.")
    return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}/" if text else ""
