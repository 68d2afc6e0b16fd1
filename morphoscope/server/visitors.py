"""The workspaces on this server, each reached only by a secret that its browser made, and the room that they share."""

import math
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock
from typing import Any

from engine.errors import InputError
from morphoscope.contents import PAGES, TOURS
from morphoscope.following.hall import all_halls
from morphoscope.scenes.lobby import Lobby
from morphoscope.server.jobs import watchers_of
from morphoscope.server.limits import (
    SECOND_THOUGHTS,
    VISITS_OF_A_VISITOR,
    absence_seconds,
    most_visitors,
    upload_room,
)
from morphoscope.stage.visit import Visit
from morphoscope.workspace.items import Item
from morphoscope.workspace.workspace import Workspace

_WORD = re.compile(r"[\w/-]{32,200}", re.ASCII)
_BETWEEN_PAGES = 20.0  # seconds without a socket that do not yet mean that the visitor has left


class Full(InputError):
    """Worth trying again."""


@dataclass(frozen=True)
class Ticket:
    """What a browser shows with its socket and its uploads. It stays out of URLs, and so out of proxies' logs."""

    workspace: str
    visit: str  # one for each page of each tab, and for each link that is opened there
    page: str

    @property
    def tab(self) -> str:
        return self.visit.partition("/")[0]

    @classmethod
    def parse(cls, described: Any) -> "Ticket":
        match described:
            case {"workspace": str(workspace), "visit": str(visit), "page": str(page)}:
                if _WORD.fullmatch(workspace) and _WORD.fullmatch(visit) and page in ("", TOURS.path, *PAGES):
                    return cls(workspace, visit, page)
        raise InputError("The message names no visit.")


class Visitor:
    def __init__(self) -> None:
        self.workspace = Workspace(lambda _workspace, items: self.make_room(items))
        self.visits: dict[tuple[str, str], Visit] = {}  # the longest unused first
        self._arriving = 0

    @property
    def seconds_absent(self) -> float:
        watched = [watchers_of(visit) for visit in list(self.visits.values())]
        if self._arriving or any(each.stages for each in watched):
            return 0.0
        return time.monotonic() - max((each.left for each in watched), default=time.monotonic())

    @contextmanager
    def receiving(self, size: int) -> Iterator[None]:
        with _lock:
            self.make_room((), size)
            self._arriving += size
        try:
            yield
        finally:
            self._arriving -= size

    def make_room(self, items: Sequence[Item[Any]], size: int = 0) -> None:
        """Those who have left lose their workspaces before a visitor who is here is refused."""

        def lacks(room: float, visitors: Sequence[Visitor]) -> bool:
            held = set(items).union(*(visitor.workspace.held() for visitor in visitors))
            # Files that are being read are among `items`, and do not count twice.
            unread = sum(visitor.unread_bytes() for visitor in visitors if not (items and visitor is self))
            return sum(item.weight for item in held) + unread + size > room

        with _lock:
            if lacks(upload_room() / 2, [self]):
                self.workspace.drop_spares()
            if lacks(upload_room() / 2, [self]):
                raise InputError(
                    f"This server holds {upload_room() / 2e6:,.0f} MB for one visitor, counting files and what they "
                    "decode to, and this would pass it. Remove earlier files, or use a smaller one."
                )
            while lacks(upload_room(), list(_visitors.values())):
                if not _dismiss_one(holding=True):
                    raise InputError(
                        "This server's room for uploads is taken by other visitors. Try again later, or use a "
                        "smaller file."
                    )

    def unread_bytes(self) -> int:
        arrived = (files for visit in list(self.visits.values()) for _, files in list(visit.arrived))
        return self._arriving + sum(len(file.data) for files in arrived for file in files)


_visitors: dict[str, Visitor] = {}
_lock = RLock()


def admit(ticket: Ticket) -> Visit:
    with _lock:
        if ticket.workspace not in _visitors:
            if len(_visitors) >= most_visitors() and not _dismiss_one(holding=False):
                raise Full
            _visitors[ticket.workspace] = Visitor()
        visitor, key = _visitors[ticket.workspace], (ticket.visit, ticket.page)
        if key not in visitor.visits and len(visitor.visits) >= VISITS_OF_A_VISITOR:
            unwatched = (old for old, visit in visitor.visits.items() if not watchers_of(visit).stages)
            if (oldest := next(unwatched, None)) is None:
                raise Full
            del visitor.visits[oldest]
        scene = PAGES.get(ticket.page, TOURS).scene if ticket.page else Lobby
        visit = visitor.visits.pop(key, None) or Visit(ticket.page, scene, visitor.workspace, ticket.tab)
        visitor.visits[key] = visit
        return visit


def find(ticket: Ticket) -> tuple[Visitor, Visit]:
    visitor = _visitors.get(ticket.workspace)
    if visitor is None or (visit := visitor.visits.get((ticket.visit, ticket.page))) is None:
        raise InputError("The page has lost the server. Once it is back, give the files again.")
    return visitor, visit


def all_visits() -> list[Visit]:
    with _lock:
        return [visit for visitor in _visitors.values() for visit in visitor.visits.values()]


def dismiss_expired() -> int:
    with _lock:
        expired = [
            secret for secret, visitor in _visitors.items() if visitor.seconds_absent > absence_seconds()
        ]
        for secret in expired:
            del _visitors[secret]
    return len(expired)


def note_absent_speakers() -> None:
    for hall in all_halls():
        pages = (watchers_of(visit) for visit in all_visits() if visit.speaker.hall is hall)
        absences = (0.0 if page.sockets else time.monotonic() - page.left for page in pages)
        hall.note_absence(min(absences, default=math.inf))


def let_go_of_removed_files() -> list[Visit]:
    """Gives the visits whose caches may still hold them."""
    with _lock:
        due = [
            visitor
            for visitor in _visitors.values()
            if visitor.workspace.aside and time.monotonic() - visitor.workspace.aside_since > SECOND_THOUGHTS
        ]
        for visitor in due:
            visitor.workspace.aside = ()
        return [visit for visitor in due for visit in visitor.visits.values()]


def _dismiss_one(*, holding: bool) -> bool:
    """The longest absent of those who hold files, or of those who hold none."""
    absences = {
        secret: seconds
        for secret, visitor in _visitors.items()
        if bool(visitor.workspace.held() or visitor.unread_bytes()) == holding
        and (seconds := visitor.seconds_absent) > _BETWEEN_PAGES
    }
    if absences:
        del _visitors[max(absences, key=absences.__getitem__)]
    return bool(absences)
