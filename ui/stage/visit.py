"""One visitor on one page: their scene, settings and uploads, reached only by an unguessable token."""

import logging
import secrets
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Lock
from typing import Protocol
from weakref import WeakValueDictionary

from engine.errors import InputError
from ui.stage.exports import offer_panels
from ui.stage.panels import Message
from ui.stage.request import Change, Event, Gesture, Press, Request, Zoom
from ui.stage.settings import Settings
from ui.stage.stage import Playback, Stage

FAULT = "Something went wrong in Morphoscope, and the server's log has the details. Your data is unchanged."

_log = logging.getLogger(__name__)
# The Streamlit session owns a visit, so its uploads go when the session does.
_visits: WeakValueDictionary[str, "Visit"] = WeakValueDictionary()


class Scene(Protocol):
    def __init__(self, settings: Settings) -> None: ...

    def draw(self, stage: Stage) -> None: ...


@dataclass
class Frame:
    stage: Stage
    link: str = ""
    notices: list[str] = field(default_factory=list)
    files: list[tuple[str, bytes]] = field(default_factory=list)


class Visit:
    def __init__(self, name: str, scene: Callable[[Settings], Scene]) -> None:
        self.name = name
        self.token = secrets.token_urlsafe(24)
        self.settings = Settings()
        self.scene = scene(self.settings)
        self.revision = 0
        self._playback = Playback()
        self._shown = Stage(self.settings)
        self._inbox: deque[Callable[[], object]] = deque()
        self._answering = Lock()
        _visits[self.token] = self

    def post(self, job: Callable[[], object]) -> None:
        """From the page's thread: run `job` before the next frame, which the new revision prompts."""
        self._inbox.append(job)
        self.revision += 1

    def complain(self, text: str) -> None:
        self.post(lambda: self.settings.complaints.append(text))

    def respond(self, request: Request) -> Frame:
        with self._answering:
            frame = Frame(Stage(self.settings, self._playback, request.moving))
            # An address without settings is a return through the menu: the page stays as it was left.
            if request.link and request.link != self.settings.link():
                with _reported(frame.notices.append):
                    self.settings.restore(request.link)
            while self._inbox:
                with _reported(frame.notices.append):
                    self._inbox.popleft()()
            for event in request.events:
                with _reported(frame.notices.append):
                    self._handle(event, frame)
            with _reported(lambda text: frame.stage.show(Message(key="problem", paragraphs=[text]))):
                self.scene.draw(frame.stage)
            offer_panels(frame.stage, self.name)
            frame.notices += self.settings.complaints
            self.settings.complaints.clear()
            frame.link, self._shown = self.settings.link(), frame.stage
            return frame

    def _handle(self, event: Event, frame: Frame) -> None:
        """An event for something no longer on screen is dropped."""
        shown = self._shown
        match event:
            case Change(key, value) if key in shown.on_change:
                self.settings[key] = value
                if action := shown.on_change[key]:
                    action()
            case Press(key) if key in shown.on_press:
                shown.on_press[key]()
            case Press(key) if key in shown.exports and not frame.files:
                frame.files.append((shown.exports[key].file_name, shown.exports[key].make()))
            case Gesture(key) if key in shown.on_gesture:
                shown.on_gesture[key](event)
            case Zoom(key, factor) if key in shown.on_zoom:
                shown.on_zoom[key](factor)


@contextmanager
def _reported(tell: Callable[[str], object]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        tell(str(error))
    except Exception:
        _log.exception("A scene failed")
        tell(FAULT)


def find_visit(token: str) -> Visit:
    visit = _visits.get(token)
    if visit is None:
        raise InputError("This visit has ended.")
    return visit
