"""One visitor on one page: their view and its tools, reached only by an unguessable token."""

import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from threading import Lock
from weakref import WeakValueDictionary

from engine.errors import InputError
from engine.formats.files import NamedFile
from ui.contents import PAGES, TOURS
from ui.sharing.dialog import ShareDialog
from ui.stage.exports import offer_panels
from ui.stage.frame import Frame
from ui.stage.kept import Kept
from ui.stage.playback import Playback
from ui.stage.request import Change, Event, Gesture, Keepsake, Press, Request, Zoom
from ui.stage.settings import Settings
from ui.stage.stage import Stage
from ui.stage.view import Scene, View, reported
from ui.tours.adding import add_stop

# The Streamlit session owns a visit, so its uploads go when the session does.
_visits: WeakValueDictionary[str, "Visit"] = WeakValueDictionary()
_PRESENT = "&present=1"


class Visit:
    def __init__(self, page: str, scene: Callable[[Settings], Scene]) -> None:
        self.token = secrets.token_urlsafe(24)
        self.view = View(page, scene)
        self.revision = 0
        self._playback, self._kept = Playback(), Kept()
        self._sharing = ShareDialog(self.view, self._kept)
        self._shown = Frame(Stage(self.view.settings))
        self._presenting = False
        self._inbox: deque[Callable[[], object]] = deque()
        self._answering = Lock()
        self._rebuild: Callable[[], None] | None = None
        self._last_active = time.monotonic()
        _visits[self.token] = self

    def post(self, job: Callable[[], object]) -> None:
        """From the page's thread: run `job` before the next frame, which the new revision prompts."""
        self._inbox.append(job)
        self.revision += 1

    def upload(self, slot: str, files: Sequence[NamedFile]) -> None:
        self.post(partial(self.view.receive, slot, files))

    def complain(self, text: str) -> None:
        self.post(lambda: self.view.settings.complaints.append(text))

    @property
    def is_resting(self) -> bool:
        return self._rebuild is not None

    def rest(self) -> None:
        """Give back the scene's memory. The next frame builds it again, from the link and the uploads."""
        with self._answering:
            self._rebuild = self._rebuild or self.view.drop_caches()
            self._shown = Frame(Stage(self.view.settings), link=self._shown.link)

    def _wake(self, request: Request) -> None:
        if self._rebuild:
            with reported(self.complain):
                self._rebuild()
            self._rebuild = None
            if request.events and request.link is None:  # they need the handlers of what is on screen
                self._shown = Frame(Stage(self.view.settings, kept=self._kept, presenting=self._presenting))
                self._draw(self._shown)

    def respond(self, request: Request) -> Frame:
        with self._answering:
            self._wake(request)
            frame = Frame(Stage(self.view.settings, self._playback, request.moving, kept=self._kept))
            self._sharing.address = request.address or self._sharing.address
            # An address without settings is a return through the menu: the page stays as it was left.
            if request.link and request.link != self._shown.link:
                self._presenting = _PRESENT in f"&{request.link}"
                with reported(frame.notices.append):
                    self.view.restore(f"&{request.link}".replace(_PRESENT, "").removeprefix("&"))
            while self._inbox:
                self._sharing.close()
                with reported(frame.notices.append):
                    self._inbox[0]()
                self._inbox.popleft()  # only now, so that a cancelled reading starts again
            for event in request.events:
                with reported(frame.notices.append):
                    self._handle(event, frame)
            frame.stage.presenting = self._presenting
            self._draw(frame)
            self._shown = Frame(frame.stage, frame.dialog, frame.link)
            self._last_active = time.monotonic()
            return frame

    @property
    def seconds_quiet(self) -> float:
        return 0.0 if self._answering.locked() else time.monotonic() - self._last_active

    def _draw(self, frame: Frame) -> None:
        stage = frame.stage
        self.view.draw(stage)
        if stage.presenting:
            stage.keep_leads()
            stage.heading = stage.heading or PAGES.get(self.view.page, TOURS).title
        else:
            offer_panels(stage, self.view.page)
        self._draw_tools(stage)
        frame.link = self.view.link() + _PRESENT * stage.presenting
        with reported(frame.notices.append):
            frame.dialog = self._sharing.draw(frame.link, stage)
        frame.notices += self.view.settings.complaints
        self.view.settings.complaints.clear()
        frame.keep = self._kept.take_changes()

    def _present(self, presenting: bool) -> None:
        self._presenting = presenting

    def _draw_tools(self, stage: Stage) -> None:
        def share() -> None:
            self._playback.stop()
            self._sharing.open()

        with stage.placed("tools"):
            if stage.presenting:
                stage.buttons("", {"Share": share, "Leave": partial(self._present, False)})
                stage.keys["Escape"] = ":Leave"
            else:
                adding = (
                    {"Add to tour": partial(add_stop, self.view, stage)} if self.view.page != "tours" else {}
                )
                stage.buttons("", {"Present": partial(self._present, True), **adding, "Share": share})

    def _handle(self, event: Event, frame: Frame) -> None:
        """An event for something no longer on screen is dropped."""
        if isinstance(event, Keepsake):
            self._kept.texts[event.name] = event.text
        for shown in filter(None, (self._shown.stage, self._shown.dialog)):
            match event:
                case Change(key, value) if key in shown.on_change:
                    shown.change(key, value)
                case Press(key) if key in shown.on_press and not frame.files:
                    if isinstance(made := shown.on_press[key](), NamedFile):
                        frame.files.append((made.name, made.data))
                case Press(key) if key in shown.exports and not frame.files:
                    frame.files.append((shown.exports[key].file_name, shown.exports[key].make()))
                case Gesture(key) if key in shown.on_gesture:
                    shown.on_gesture[key](event)
                case Zoom(key, factor) if key in shown.on_zoom:
                    shown.on_zoom[key](factor)


def seconds_quiet() -> float:
    """Since any visitor last had a frame."""
    visits = (reference() for reference in _visits.valuerefs())
    return min((visit.seconds_quiet for visit in visits if visit), default=float("inf"))


def find_visit(token: str) -> Visit:
    visit = _visits.get(token)
    if visit is None:
        raise InputError("This visit has ended.")
    return visit
