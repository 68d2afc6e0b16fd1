"""The halls on this server. Each belongs to one browser tab, and its id gives only the right to watch."""

import secrets
from dataclasses import dataclass, field
from threading import Lock

from engine.errors import InputError
from morphoscope.server.limits import MOST_HALLS, SPEAKER_ABSENCE
from morphoscope.stage.frame import Frame
from morphoscope.stage.panels import Message
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.workspace.workspace import Workspace

_AWAY = "The speaker's page is closed, or has lost the server. Their view will appear here if they come back."
_BETWEEN_PAGES = 15.0  # seconds


def sentence(text: str) -> Frame:
    """In place of the speaker's view."""
    stage = Stage(Settings())
    stage.show(Message(key="hall", paragraphs=[text]))
    return Frame(stage)


@dataclass(eq=False)
class Hall:
    workspace: Workspace
    tab: str
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    frame: Frame = field(default_factory=lambda: sentence("Waiting for the speaker."))
    place: str = ""  # the page and link at which a listener explores that frame
    allowed: frozenset[str] = frozenset()  # the items that the speaker has chosen to show
    turn: object = None  # the tab's page that was last asked for a frame
    cuts: int = (
        0  # how often a sentence has replaced the view; what was encoded before one is not sent after it
    )
    listeners: int = 0
    farewell: str = ""  # why it has ended
    _saying: str = ""

    @property
    def attendance(self) -> str:
        return f"Live: {self.listeners} following"

    def show(self, frame: Frame, place: str) -> None:
        self.frame, self.place, self._saying = frame, place, ""

    def say(self, text: str, place: str = "") -> None:
        self.place = place
        if text != self._saying:
            self.frame, self._saying = sentence(text), text
            self.cuts += 1

    def end(self, farewell: str) -> None:
        self.farewell = farewell
        with _lock:
            _halls.pop(self.id, None)

    def note_absence(self, seconds: float) -> None:
        if seconds > SPEAKER_ABSENCE:
            self.end("The speaker has left, so there is nothing more to follow.")
        elif seconds > _BETWEEN_PAGES:
            self.say(_AWAY, self.place)


_halls: dict[str, Hall] = {}
_lock = Lock()


def open_hall(workspace: Workspace, tab: str) -> None:
    with _lock:
        if len(_halls) >= MOST_HALLS:
            raise InputError(f"This server lets {MOST_HALLS} speakers be followed at once. Try again later.")
        if not hall_of(workspace, tab):
            hall = Hall(workspace, tab)
            _halls[hall.id] = hall


def all_halls() -> list[Hall]:
    return list(_halls.values())


def hall_of(workspace: Workspace, tab: str) -> Hall | None:
    return next((hall for hall in all_halls() if hall.workspace is workspace and hall.tab == tab), None)


def hall_named(identity: str) -> Hall | None:
    return _halls.get(identity)
