"""One visitor on one page: their view, and the tools that every page has."""

import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Any
from weakref import WeakSet

from engine.errors import InputError
from engine.formats.containers.collection import CLUTTER
from engine.formats.containers.files import NamedFile
from morphoscope.contents import PAGES, TOURS
from morphoscope.following.speaker import Speaker, Touring
from morphoscope.recording.ahead import AHEAD
from morphoscope.sharing.dialog import SCENE_SLOT, ShareDialog
from morphoscope.sharing.embedding import EMBEDDED, restrict
from morphoscope.sharing.scene_file import SUFFIX, read_scene
from morphoscope.stage.detail import Originals
from morphoscope.stage.exports import offer_panels
from morphoscope.stage.frame import Frame
from morphoscope.stage.kept import Kept
from morphoscope.stage.panels import Picture
from morphoscope.stage.playback import Playback
from morphoscope.stage.request import Change, Edit, Event, Gesture, KeptText, Pointing, Press, Request, Scroll
from morphoscope.stage.settings import Settings
from morphoscope.stage.sight import Pace, Screen
from morphoscope.stage.stage import Destination, Export, Stage
from morphoscope.stage.view import Scene, View, reported
from morphoscope.tours.adding import add_stop
from morphoscope.workspace.workspace import Workspace

_visits: WeakSet["Visit"] = WeakSet()
_listing = Lock()
_LONG_ENOUGH_TO_GROW = 0.3  # seconds; a quicker frame has not made an item much heavier
_PRESENT = "&present=1"


class Visit:
    def __init__(
        self, page: str, scene: Callable[[Settings], Scene], workspace: Workspace | None = None, tab: str = ""
    ) -> None:
        self.view = View(page, scene, workspace)
        self.has_begun = False
        self.is_resting = False
        self.has_strayed = False  # the scene last drew another frame than the one on screen
        self.own_lines: OrderedDict[str, Any] = OrderedDict()  # frames of private data, recorded ahead
        self.arrived: deque[tuple[str, Sequence[NamedFile]]] = deque()  # uploads, which the next frame reads
        self._playback, self._kept = Playback(), Kept()
        self.speaker = Speaker(self.view, tab)
        self._sharing = ShareDialog(self.view, self._kept, self.speaker)
        self._shown = Frame(Stage(self.view.settings))
        self._presenting = self._embedded = False
        self._sizes: dict[str, tuple[int, int]] = {}
        self._pace, self._originals = Pace(), Originals()
        self._answering = Lock()
        self._last_active = time.monotonic()
        with _listing:
            _visits.add(self)

    def rest(self) -> None:
        """Give back the scene's memory. The next frame builds it again."""
        with self._answering:
            self.view.drop_caches()
            self._originals = Originals()
            self.own_lines.clear()
            self._shown, self.is_resting = Frame(Stage(self.view.settings), link=self._shown.link), True

    def respond(self, request: Request) -> Frame:
        with self._answering:
            self.speaker.take_turn()
            self._sizes = self._sizes if request.sizes is None else request.sizes
            blank = partial(
                Stage,
                self.view.settings,
                kept=self._kept,
                screen=Screen(self._sizes, self._pace.allowed(request.hurried)),
            )
            if (self.is_resting or self.has_strayed) and (
                request.events or self.arrived
            ):  # they need what is on screen
                self._shown = Frame(blank(self._playback, presenting=self._presenting))
                self._draw(self._shown)
            self.is_resting = self.has_strayed = False
            prompt = request.drafts and any(isinstance(event, Change) for event in request.events)
            frame = Frame(blank(self._playback, request.moving, prompt, request.is_superseded))
            frame.clears = bool(self.arrived) or any(map(_is_deliberate, request.events))
            self._sharing.address = request.address or self._sharing.address
            if request.link and request.link != self._shown.link:
                link = f"&{request.link}"
                self._embedded = EMBEDDED in link
                self._presenting = _PRESENT in link or self._embedded
                with reported(frame.notices.append):
                    self.view.restore(link.replace(_PRESENT, "").replace(EMBEDDED, "").removeprefix("&"))
            self.has_begun = True
            for number, event in enumerate(request.events):
                with reported(frame.notices.append), self.view.desk.acting(*_run_of(event)):
                    self._handle(event, frame, is_outdated=number > 0)
            while self.arrived:
                with reported(frame.notices.append), self.view.desk.acting():
                    self._receive(*self.arrived[0], frame)
                self.arrived.popleft()  # only now, so that a cancelled reading starts again
            frame.stage.presenting = self._presenting
            self._draw(frame)
            self._shown = Frame(frame.stage, frame.dialog, frame.link)
            self._last_active = time.monotonic()
            return frame

    @contextmanager
    def lent(self) -> Iterator[tuple[View | str, Stage]]:
        """The view on screen, which on a tour is its stop's, with the last stage. No frame is made meanwhile."""
        with self._answering:
            scene = self.view.scene
            view = scene.place_on_screen() if isinstance(scene, Touring) else self.view
            try:
                yield view, self._shown.stage
            finally:
                if isinstance(view, View):
                    view.desk.align()

    def value_under(self, pointer: Pointing) -> str:
        for panel in self._shown.stage.panels:
            if isinstance(panel, Picture) and panel.key == pointer.key and panel.reading:
                return panel.reading(pointer.x, pointer.y)
        return ""

    @property
    def seconds_quiet(self) -> float:
        return 0.0 if self._answering.locked() else time.monotonic() - self._last_active

    def _receive(self, slot: str, files: Sequence[NamedFile], frame: Frame) -> None:
        if self._embedded:
            raise InputError("An embedded view takes no files. Press Open, and give them there.")
        self._sharing.close()
        files = [file for file in files if not CLUTTER.search(file.name)] or files  # as a dropped folder has
        if slot != SCENE_SLOT and not files[0].name.lower().endswith(SUFFIX):
            return self.view.receive(slot, files)
        self._playback.stop()
        saved = read_scene(files[0])
        if saved.page == self.view.page:
            return self.view.open(saved)
        if saved.page not in (*PAGES, TOURS.path):
            raise InputError(
                f"{files[0].name} is for the page /{saved.page[:40]}, which this Morphoscope lacks."
            )
        frame.go = f"{saved.page}?{saved.bring_into(self.view.desk.workspace)}"
        return None

    def _draw(self, frame: Frame) -> None:
        stage, desk = frame.stage, self.view.desk
        stage.embedded, began = self._embedded, time.monotonic()
        self.view.draw(stage)
        seconds = time.monotonic() - began
        for item in desk.read.values() if seconds > _LONG_ENOUGH_TO_GROW else ():
            item.reweigh()
        rendered = [each.sight.crop.size for each in stage.panels if isinstance(each, Picture) and each.sight]
        if rendered and (stage.moving or stage.animating):
            self._pace.note(seconds, max(height * width for height, width in rendered))
        with reported(frame.notices.append):
            frame.originals = self._originals.needed_by(stage)
        if stage.presenting:
            stage.keep_leads()
            stage.drop_diagnostics()
            stage.heading = stage.heading or PAGES.get(self.view.page, TOURS).title
        else:
            offer_panels(stage, self.view)
        (restrict if stage.embedded else self._draw_tools)(stage)
        desk.align()
        if not self.speaker.hall:  # listeners see only what is drawn live
            frame.ahead = [each["key"] for each in stage.leads if each["kind"] in AHEAD]
        with reported(frame.notices.append):
            self.speaker.show(stage, frame.originals)
        frame.link = self.view.link() + (EMBEDDED if stage.embedded else _PRESENT * stage.presenting)
        with reported(frame.notices.append):
            frame.dialog = self._sharing.draw(stage, _PRESENT * stage.presenting)
        frame.notices += self.view.settings.complaints
        self.view.settings.complaints.clear()
        frame.keep, frame.unexported = self._kept.take_changes(), desk.workspace.has_unexported_work

    def _present(self, presenting: bool) -> None:
        self._presenting = presenting

    def _draw_tools(self, stage: Stage) -> None:
        desk = self.view.desk

        def share() -> None:
            self._playback.stop()
            self._sharing.open()

        def turn(back: bool) -> None:
            self._playback.stop()
            desk.turn(back=back)

        with stage.placed("tools"):
            turns = {
                name: partial(turn, back) if desk.can_turn(back=back) else None
                for name, back in (("Undo", True), ("Redo", False))
            }
            if desk.takes_handiwork:
                stage.buttons("", turns, key="history")
                stage.keys |= {
                    "Control+z": "history:Undo",
                    "Control+Z": "history:Redo",
                    "Control+y": "history:Redo",
                }
            if stage.presenting:
                stage.buttons("", {"Share": share, "Leave": partial(self._present, False)})
                stage.keys["Escape"] = ":Leave"
            else:
                adding = (
                    {"Add to tour": partial(add_stop, self.view, stage)} if self.view.page != "tours" else {}
                )
                stage.buttons("", {"Present": partial(self._present, True), **adding, "Share": share})

    def _exact_export(self, key: str) -> Export:
        """From the settings as they are now, however long that takes."""
        stage = Stage(self.view.settings, self._playback, kept=self._kept, screen=self._shown.stage.screen)
        self.view.draw(stage)
        offer_panels(stage, self.view)
        if key not in stage.exports:
            raise InputError("The view changed, and no longer has that to export. Choose again.")
        return stage.exports[key]

    def _handle(self, event: Event, frame: Frame, *, is_outdated: bool) -> None:
        """An event for something no longer on screen is dropped. is_outdated: others came since it was drawn."""
        if isinstance(event, KeptText):
            self._kept.texts[event.name] = event.text
        for shown in filter(None, (self._shown.stage, self._shown.dialog)):
            match event:
                case Change(key, value) if key in shown.on_change:
                    shown.change(key, value)
                case Press(key) if key in shown.on_press and not frame.files:
                    if isinstance(made := shown.on_press[key](), NamedFile):
                        frame.files.append((made.name, made.data))
                    elif isinstance(made, Destination):
                        frame.go = f"{made.page}?{made.link}"
                case Press(key, side) if key in shown.exports and not frame.files:
                    export = self._exact_export(key) if shown.is_draft or is_outdated else shown.exports[key]
                    frame.files.append(
                        (export.file_name, export.make(side) if export.sized else export.make())
                    )
                    if export.holds_work:
                        self.view.desk.note_export()
                case Gesture(key) if key in shown.on_gesture:
                    shown.on_gesture[key](event)
                case Scroll(key, step) if key in shown.on_scroll:
                    shown.on_scroll[key](step)
                case Edit(key, row, column, text) if key in shown.on_edit:
                    shown.on_edit[key](row, column, text)


def _is_deliberate(event: Event) -> bool:
    return event.phase == "down" if isinstance(event, Gesture) else not isinstance(event, KeptText)


def _run_of(event: Event) -> tuple[object, bool]:
    """A whole drag, of the pointer or of a slider, is one step for Undo."""
    if isinstance(event, Gesture):
        return (Gesture, event.key), event.phase != "down"
    return ((Change, event.key), True) if isinstance(event, Change) else (None, False)


def seconds_quiet() -> float:
    """Since any visitor last had a frame."""
    with _listing:
        return min((visit.seconds_quiet for visit in _visits), default=float("inf"))
