"""The tours scene: slides and other pages' views, one after another on one stage."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from morphoscope.stage.kept import Kept
from morphoscope.stage.panels import Message
from morphoscope.stage.rich_text import rich
from morphoscope.stage.settings import Settings, link_of
from morphoscope.stage.slots import Slot, single
from morphoscope.stage.stage import Destination, Stage
from morphoscope.stage.view import View
from morphoscope.tours.cargo import Cargo
from morphoscope.tours.editing import MINE, PICTURE_SLOT, Editor
from morphoscope.tours.editions import find_stop_again
from morphoscope.tours.showing import Showing, has_real_data
from morphoscope.tours.slides import draw_slide, is_picture, label, paragraphs
from morphoscope.tours.stop import Stop
from morphoscope.tours.tour import Tour, decoded, shipped_tours, without_notes

_GIVEN = "given"
_FORWARD, _BACK = ("ArrowRight", "ArrowDown", "PageDown"), ("ArrowLeft", "ArrowUp", "PageUp")
_HOW = (
    "Set up a view on any page, and press Add to tour. Then come back to order the stops, give them captions, "
    "and put slides between them.",
    "Your tour is kept in this browser. Export saves it as a file, and Share gives a link that carries it.",
)


class ToursScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._showing, self._cargo = Showing(settings), Cargo(settings)
        self._editor = Editor(settings, self._showing)
        self._on_this_machine = lru_cache(2)(
            _on_this_machine
        )  # looking for sets takes too long for every frame
        self._place: tuple[str, int] | None = None
        self._shown: Stop | None = None

    def items_on_screen(self) -> set[str]:
        """A stop's view may also read a stored scene's, which the tour's workspace lacks."""
        view, named = self._showing.view, self._shown.items if self._shown else ()
        read = view.desk.read if view and self._shown else ()
        return {*map(self._settings.desk.workspace.resolved, named), *read}

    def place_on_screen(self) -> View | str:
        """The link of a tour that is not ours would give away all its stops."""
        if self._shown and self._showing.view:
            return self._showing.view
        if self._place and self._place[0] in shipped_tours():
            return f"tours?{link_of({'tour': self._place[0], 'stop': str(self._place[1])})}"
        return ""

    def slots(self) -> dict[str, Slot]:
        return {
            PICTURE_SLOT: Slot(self._editor.receive_pictures, fits=is_picture),
            "tour": Slot(single(self._receive), fits=lambda _files: True),
        }

    def _receive(self, file: NamedFile) -> None:
        text = Tour.from_file(file).to_text()
        self._settings.forget(*self._settings.all())
        self._settings["tour"], self._settings["stops"] = _GIVEN, text

    def draw(self, stage: Stage) -> None:
        self._editor.kept, self._shown = stage.kept, None
        name, options = self._chosen(stage.kept)
        try:
            tour = self._tour(name, stage.kept)
        except InputError:
            stage.choice("tour", "Tour", options, on_change=self._start)
            raise
        index = self._settings.integer("stop", 0, 0, max(len(tour.stops) - 1, 0))
        if self._place not in (None, (name, index)) or stage.presenting:
            self._editor.shows_fallback = False
        if self._place not in (None, (name, index)):
            self._settings.forget_under("look.")
            self._on_this_machine.cache_clear()
        self._place, stops = (name, index), self._on_this_machine(tour)
        shown = (tour.stops if self._editor.shows_fallback else stops)[index] if stops else None
        if shown:
            self._shown = shown
            self._draw_stop(stage, tour, shown)
        else:
            stage.show(Message(key="empty", title="Your tour has no stops yet", paragraphs=_HOW))
        leads = [control["key"] for control in stage.leads]
        stage.choice("tour", "Tour", options, on_change=self._start)
        self._cargo.read(tour)
        if shown:
            self._draw_stepping(stage, stops, index)
            stage.lead(*leads)
        if not stage.presenting:
            self._draw_desk(stage, name, tour, index, shown)

    def as_shown(self, kept: Kept) -> tuple[Tour, int]:
        """The chosen tour, with what has been done to the stop on screen, and that stop's index."""
        tour = self._tour(self._chosen(kept)[0], kept)
        index = self._settings.integer("stop", 0, 0, max(len(tour.stops) - 1, 0))
        changed = self._settings.texts("view").get("view")
        stops = list(tour.stops)
        if changed and stops and not stops[index].real:
            stops[index] = replace(stops[index], link=changed, play=False, sweep=None)
        return replace(tour, stops=tuple(stops)), index

    def _draw_desk(self, stage: Stage, name: str, tour: Tour, index: int, shown: Stop | None) -> None:
        """All that an audience does not see."""
        if shown and (view := self._showing.view):
            stage.buttons("", {"Open this view on its page": lambda: Destination(view.page, view.link())})
        if name == MINE:
            self._editor.draw(stage, index, shown)
        elif shown:
            chosen = {"This stop": tour.stops[index : index + 1], "All": tour.stops}
            actions = {text: partial(self._editor.append, stops) for text, stops in chosen.items()}
            stage.buttons("Add to your tour", actions)
        if shown:
            self._cargo.draw(stage, tour)
        stage.upload_button("tour", "Open a tour file…")
        stage.hint = "step with Next or the arrow keys, and handle each view. For a talk, press Present."

    def _chosen(self, kept: Kept) -> tuple[str, dict[str, str]]:
        """A link carries the stops of its sender's tour, and never replaces the reader's."""
        settings, options = self._settings, {name: tour.title for name, tour in shipped_tours().items()}
        linked = settings.texts("stops").get("stops", "")
        if settings.is_linked("tour", MINE):
            settings["tour"] = _GIVEN if linked and not _are_alike(linked, kept["tour"]) else MINE
        options[MINE] = "Your tour"
        if settings.holds("tour", _GIVEN):
            options[_GIVEN] = "The tour that you opened"
        return settings.option("tour", MINE if kept["tour"] else next(iter(options)), options), options

    def _tour(self, name: str, kept: Kept) -> Tour:
        """Notes stay in the browser. All that is shared comes from the settings, which never hold them."""
        text = self._settings.texts("stops").get("stops", "")
        if name in shipped_tours():
            self._settings.forget("stops")
            find_stop_again(self._settings, name)
            return shipped_tours()[name]
        if name == MINE:
            text = kept["tour"]
        elif decoded(text).has_notes:
            kept["opened"] = text
        elif _are_alike(text, kept["opened"]):
            text = kept["opened"]
        self._settings["stops"] = without_notes(text)
        return decoded(text)

    def _start(self) -> None:
        self._settings.forget("stop", "view")

    def _draw_stop(self, stage: Stage, tour: Tour, stop: Stop) -> None:
        stage.caption, stage.guided = stop.caption, True
        if stop.kind == "view":
            self._showing.draw(stage, self._place, stop)
            if stop.sweep:
                with stage.placed("tools"):
                    stage.buttons("", {"Sweep again": self._showing.leave})
        else:
            self._showing.leave()
            stage.playback.stop()
            stage.heading = tour.title
            draw_slide(stage, stop, self._settings.desk.workspace)

    def _draw_stepping(self, stage: Stage, stops: tuple[Stop, ...], index: int) -> None:
        last = len(stops) - 1

        def step(by: int) -> None:
            self._settings["stop"] = min(max(self._settings.integer("stop", 0, 0, last) + by, 0), last)

        labels = {str(at): f"{at + 1}. {label(stop)}" for at, stop in enumerate(stops)}
        with stage.placed("tools" if stage.presenting else "side"):
            self._settings["stop"] = index
            stage.choice("stop", "" if stage.presenting else "Stop", labels)
            count = f"{index + 1} / {last + 1}" if stage.presenting else ""
            stage.buttons(count, {"Back": partial(step, -1), "Next": partial(step, 1)}, key="step")
        # At either end of an embedded tour, the keys go to the page around it.
        if index < last or not stage.embedded:
            stage.keys |= dict.fromkeys(_FORWARD, "step:Next")
        if index or not stage.embedded:
            stage.keys |= dict.fromkeys(_BACK, "step:Back")
        if not stage.presenting:
            del stage.keys["ArrowUp"], stage.keys["ArrowDown"]  # they scroll the page
        if not stage.embedded:
            stage.prompts = _prompts(stops, index) | {"stops": [*labels.values()]}
            with stage.placed("tools"):
                stage.buttons("", {"Notes": lambda: None})  # the browser opens the window


def _on_this_machine(tour: Tour) -> tuple[Stop, ...]:
    return tuple(stop.on_real_data() if has_real_data(stop) else stop for stop in tour.stops)


def _prompts(stops: tuple[Stop, ...], index: int) -> dict[str, Any]:
    def said(stop: Stop) -> list[Any]:
        return [rich(text) for text in (stop.title, *paragraphs(stop.text), stop.caption) if text]

    return {
        "index": index,
        "notes": [rich(text) for text in paragraphs(stops[index].notes)],
        "now": said(stops[index]),
        "next": said(stops[index + 1]) if index + 1 < len(stops) else [],
    }


def _are_alike(text: str, other: str) -> bool:
    """But for their notes and their format's version."""
    with suppress(InputError):
        return decoded(without_notes(text)) == decoded(without_notes(other))
    return False
