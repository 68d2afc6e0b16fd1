"""The speaker's side of a hall: starting and stopping it, and deciding what of each frame it gets."""

from collections.abc import Mapping, Set
from dataclasses import replace
from functools import partial
from typing import Protocol, runtime_checkable
from urllib.parse import urljoin
from zlib import crc32

from engine.arrays import Array
from morphoscope.contents import PAGES, TOURS
from morphoscope.following.hall import Hall, hall_of, open_hall
from morphoscope.stage.controls import Action
from morphoscope.stage.frame import Frame
from morphoscope.stage.settings import link_of
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.workspace.links import settings_without

PRIVATE = "The speaker is looking at files of their own, which are not shown here."
_CHOOSING = "The speaker is choosing a page."
_STOPPED = "The speaker has stopped sharing their view."


@runtime_checkable
class Touring(Protocol):
    """A scene that reads more items than it shows, and shows other pages' views."""

    def items_on_screen(self) -> Set[str]: ...

    def place_on_screen(self) -> View | str:
        """A view, or a page with a link that holds nothing of the visitor's."""


class Speaker:
    """One page of a tab that may be followed."""

    def __init__(self, view: View, tab: str) -> None:
        self._view, self._workspace, self._tab = view, view.desk.workspace, tab
        self._page = object()

    @property
    def hall(self) -> Hall | None:
        return hall_of(self._workspace, self._tab)

    def take_turn(self) -> None:
        """From now on, a slow frame of the page that the tab has left does not reach the hall."""
        if hall := self.hall:
            hall.turn = self._page

    def link(self, address: str) -> str:
        """Empty with no hall. The id comes after the #, and so stays out of proxies' logs."""
        return urljoin(address, f"stage/follow.html#{hall.id}") if (hall := self.hall) else ""

    def show(self, stage: Stage, originals: Mapping[str, Array]) -> None:
        """Hand the drawn stage to the hall, and say on it that it is followed."""
        if not (hall := self.hall):
            return
        items, page = self._items_on_screen(), self._view.page
        is_hidden = not items <= hall.allowed - self._workspace.withheld
        if hall.turn is self._page:
            if is_hidden or not page:
                hall.say(PRIVATE if page else _CHOOSING, page)
            else:
                hall.show(Frame(self._headed(stage), originals=dict(originals)), self._place())
        with stage.placed("tools" if page else "side"):
            stage.buttons(hall.attendance, {"Stop": partial(hall.end, _STOPPED)}, key="hall")
            stage.controls[-1]["hall"] = hall.id  # with which the browser keeps the count up to date
            if items:
                self._draw_choice(stage, hall, items, "Hidden from them" * is_hidden)

    def draw_offer(self, dialog: Stage, address: str) -> None:
        """In the Share dialog."""
        if not (hall := self.hall):
            dialog.buttons("", {"Let listeners follow": self._start}, key="hall")
            dialog.note("They see this tab live on their own screens, from page to page. Only you steer.")
            return
        dialog.copyable("hall.link", "Copy follow link", self.link(address))
        dialog.buttons(hall.attendance, {"Stop": partial(hall.end, _STOPPED)}, key="hall")
        dialog.note("Anyone with the follow link sees this tab's pictures and captions, until you stop.")
        if (items := self._view.desk.read.keys() | self._items_on_screen()) or hall.allowed:
            self._draw_choice(dialog, hall, items, "")
            dialog.note(
                "A view of your own files is hidden from listeners until you show them. That covers the files "
                "ticked now, with any names that the stage shows, and no later ones."
            )

    def _start(self) -> None:
        open_hall(self._workspace, self._tab)
        self.take_turn()

    def _draw_choice(self, stage: Stage, hall: Hall, items: Set[str], label: str) -> None:
        ticked = frozenset(items - self._workspace.withheld)

        def allow() -> None:
            hall.allowed |= ticked

        def hide() -> None:
            hall.allowed = frozenset()
            if self._items_on_screen():  # at once, since the next frame may take long
                hall.say(PRIVATE, self._view.page)

        actions: dict[str, Action | None] = {}
        if ticked - hall.allowed or (items and not ticked):
            actions["Show my files"] = allow if ticked else None
        if hall.allowed and not (label and actions):
            actions["Hide my files"] = hide
        # The key names the items, so a press that was meant for an earlier frame's cannot show these.
        stage.buttons(label, actions, key=f"hall.files.{crc32(repr(sorted(ticked)).encode()):x}")

    def _items_on_screen(self) -> Set[str]:
        scene = self._view.scene
        return scene.items_on_screen() if isinstance(scene, Touring) else set(self._view.desk.read)

    def _headed(self, stage: Stage) -> Stage:
        """A copy. Listeners have no menu and no tabs to say where the speaker is."""
        tabs = (control for control in stage.controls if control["place"] == "tabs" and "options" in control)
        chosen = [dict(control["options"])[control["value"]] for control in tabs]
        heading = ": ".join(
            dict.fromkeys([stage.heading or PAGES.get(self._view.page, TOURS).title, *chosen[:1]])
        )
        return replace(stage, heading=heading, controls=list(stage.controls))

    def _place(self) -> str:
        """It never names a stored scene, since that would hand over its files."""
        scene = self._view.scene
        view = scene.place_on_screen() if isinstance(scene, Touring) else self._view
        if isinstance(view, str):
            return view
        named = {at for menu in view.desk.menus for at in menu.ids}
        return f"{view.page}?{link_of(settings_without(view.desk, named | view.desk.read.keys()))}"
