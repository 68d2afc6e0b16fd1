"""A stop's view, live: arriving at it, and keeping what the speaker does to it."""

from functools import lru_cache

from engine.data.real_captures import installed_captures
from engine.formats.public_sets.registry import CATALOGUE
from morphoscope.contents import PAGES
from morphoscope.stage.panels import Message
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.tours.slides import MISSING
from morphoscope.tours.stop import Stop
from morphoscope.tours.sweeping import SWEEPABLE, Sweeper, control_of
from morphoscope.workspace.sources import is_ready


def has_real_data(stop: Stop, *, to_pass_on: bool = False) -> bool:
    def will_do(name: str) -> bool:
        if name in CATALOGUE:
            return is_ready(name) and (CATALOGUE[name].may_be_passed_on or not to_pass_on)
        return name in installed_captures() and not to_pass_on

    return stop.real is not None and all(map(will_do, stop.real.sets))


def absent_page(stop: Stop) -> Message:
    text = f"This stop is on the page /{stop.page[:40]}, which this Morphoscope does not have."
    return Message(key="absent", paragraphs=[text])


class Showing:
    def __init__(self, settings: Settings) -> None:
        self.view: View | None = None
        self.sweepable: dict[str, str] = {}  # the view's controls, by key
        self._settings = settings
        self._view_of = lru_cache(3)(lambda page: View(page, PAGES[page].scene))
        self._entered: object = None
        self._untouched = self._written = ""
        self._sweeper: Sweeper | None = None

    @property
    def is_changed(self) -> bool:
        return bool(self._written)

    def leave(self) -> None:
        """The next stop to be drawn is arrived at, even if it is this one."""
        self.view = self._entered = self._sweeper = None
        self._written = ""
        self._settings.forget("view")

    def draw(self, stage: Stage, place: object, stop: Stop) -> None:
        if stop.page not in PAGES:
            self.leave()
            stage.show(absent_page(stop))
            return
        view = self.view = self._view_of(stop.page)
        stage.heading = PAGES[stop.page].title
        # The setting "view" holds what the speaker has done since arriving, so that a reload finds it again.
        changed = self._settings.texts("view").get("view", "")
        linked = changed if changed != self._written else ""
        entered = (place, stop.page, stop.link, stop.sweep)
        if arrives := bool(linked) or entered != self._entered:
            self._entered = entered
            self._arrive(stage, view, stop, linked)
        if sweeper := self._sweeper if self._sweeper and self._sweeper.is_running else None:
            sweeper.advance()
            stage.moving |= sweeper.is_running
        view.draw(stage)
        stage.heading = stop.title or stage.heading or PAGES[stop.page].title
        if arrives and stage.animating:
            stage.playback.start()  # the time that the stop took to draw is not owed to its player
        if sweeper:
            sweeper.yield_to_the_hand(stage)
            stage.animating |= sweeper.is_running
        self._trim(stage, stop)
        self._settings.complaints += view.settings.complaints
        view.settings.complaints.clear()
        if arrives or sweeper:
            self._untouched = "" if linked else view.link()
        self._written = "" if view.link() == self._untouched else view.link()
        self._settings.forget("view")
        if self._written:
            self._settings["view"] = self._written

    def _arrive(self, stage: Stage, view: View, stop: Stop, linked: str) -> None:
        view.desk.workspace.imitate(self._settings.desk.workspace)
        view.restore(linked or stop.link)
        moves, self._sweeper = not linked, None
        (stage.playback.start if stop.play and moves else stage.playback.stop)()
        if stop.sweep and moves:
            # Only a drawn view says what its controls are.
            view.draw(trial := Stage(view.settings, moving=True, guided=True, screen=stage.screen))
            if control := control_of(stop.sweep, trial):
                self._sweeper = Sweeper(stop.sweep, control, trial.on_change[stop.sweep.control])
            elif not all(isinstance(panel, Message) for panel in trial.panels):
                self._settings.complaints.append(
                    f"This stop cannot sweep {stop.sweep.control[:40]}: its view has no control that fits."
                )

    def _trim(self, stage: Stage, stop: Stop) -> None:
        if any(isinstance(panel, Message) and panel.key == "own" for panel in stage.panels):
            stage.rows.clear()
            stage.controls.clear()
            stage.show(MISSING)
        self.sweepable = {each["key"]: each["label"] for each in stage.controls if each["kind"] in SWEEPABLE}
        leads = [control["key"] for control in stage.leads]
        if stop.sweep and stop.sweep.control in self.sweepable.keys() - set(leads):
            stage.lead(stop.sweep.control, *leads[:1])
        stage.keep_leads(tabs=False)
        for control in stage.controls:
            if control["kind"] == "menu":
                control["opener"] = None  # files would come to the tour, which has no such menu
