"""The Share dialog: the link and its QR code, and the files and script that carry a view away."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.formats.containers.files import NamedFile
from morphoscope.contents import PAGES, TOURS
from morphoscope.following.speaker import Speaker
from morphoscope.sharing.embedding import iframe
from morphoscope.sharing.reach import is_local, reachable, serving_the_room
from morphoscope.sharing.recorded import Recordings
from morphoscope.sharing.saved import SavedScene, taken_from, ticked
from morphoscope.sharing.scene_file import SUFFIX, write_scene
from morphoscope.sharing.storing import Storing
from morphoscope.stage.controls import Chooser
from morphoscope.stage.kept import Kept
from morphoscope.stage.settings import Settings, link_of
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.workspace.items import Item
from morphoscope.workspace.links import settings_without

SCENE_SLOT = "scene-file"

_LONGEST_QR = 1_000  # characters; a denser code does not scan
_DENSE_QR = 400  # a denser one does not scan from the back of a hall
_TICKS_IN_SIGHT = 6


class ShareDialog:
    def __init__(self, view: View, kept: Kept, speaker: Speaker) -> None:
        self.address, self._speaker = "", speaker
        self._view, self._kept, self._desk = view, kept, view.desk
        self._storing, self._recordings = Storing(view, kept), Recordings(view.page, kept)
        self._choices: Settings | None = None
        self._qr_code, self._reachable = lru_cache(1)(_qr_code), lru_cache(1)(reachable)
        self._script_without = lru_cache(1)(self._script_of_the_rest)

    def open(self) -> None:
        self._choices = Settings()
        self._reachable.cache_clear()
        self._script_without.cache_clear()

    def close(self) -> None:
        self._choices = None

    def draw(self, shown: Stage, link_ending: str) -> Stage | None:
        if self._choices is None:
            return None
        stage = Stage(self._choices, heading="Share this view")
        withheld = frozenset(self._desk.workspace.withheld)
        address, audience = self._reachable(self.address)
        plain = f"{address}?{self._view.link(withheld)}"
        whole = plain + link_ending
        is_long = len(whole) > _DENSE_QR
        with stage.placed("picture"):
            self._draw_code(stage, address, whole)
        self._speaker.draw_offer(stage, address)
        stage.copyable("share.link", "Copy link", whole)
        stage.note(audience)
        self._storing.draw_state(stage, whole)
        self._draw_ticks(stage)
        if self._desk.read or is_long or "stored=" in whole:
            self._storing.draw_offer(stage, self._saved, self._wants_originals, is_needed=is_long)
        self._draw_embedding(stage, plain)
        self._recordings.draw(stage, shown, lambda: self._copy(self._saved()))
        stage.buttons(
            "A scene file opens in any Morphoscope, and holds what is ticked",
            {"Scene file": self._scene_file, "Open a scene file…": Chooser(SCENE_SLOT)},
            key="As a file",
        )
        if script := shown.script if withheld.isdisjoint(self._desk.read) else self._script_without(withheld):
            stage.copyable("share.script", "Copy as Python", script(), code=True)
        self._storing.draw_owned(stage)
        with stage.placed("tools"):
            stage.buttons("", {"Close": self.close})
        return stage

    def _draw_code(self, stage: Stage, address: str, link: str) -> None:
        if is_local(address):
            for text in serving_the_room():
                stage.note(text)
        elif following := self._speaker.link(address):
            stage.qr_code("QR code of the follow link", self._qr_code(following))
            stage.note("Scan to follow the speaker.")
        else:
            if len(link) <= _LONGEST_QR:
                stage.qr_code("QR code of the link", self._qr_code(link))
            if len(link) > _DENSE_QR:
                fault = "too long for a QR code" if len(link) > _LONGEST_QR else "hard to scan from afar"
                stage.note(f"This link is {fault}. Storing the view gives a short one.")

    def _draw_embedding(self, stage: Stage, link: str) -> None:
        stage.copyable("share.embed", "Copy iframe", iframe(link, PAGES.get(self._view.page, TOURS).title))
        note = (
            "This shows the view without menus in reveal.js, Quarto or a course page, while this server runs."
        )
        if self._desk.read and "stored=" not in link:
            note += " It shows your own files only once the view is stored."
        stage.note(note)

    def _draw_ticks(self, stage: Stage) -> None:
        items, withheld = self._desk.read, self._desk.workspace.withheld
        if not items:
            return
        stage.note(
            "A stored scene, a scene file or a recording holds what is ticked here, as pixels and geometry under "
            "neutral names. A face, or text that is part of a picture, can still be seen."
        )
        with stage.placed("side" if len(items) <= _TICKS_IN_SIGHT else f"{len(items):,} items"):
            for number, (at, item) in enumerate(items.items()):
                key = f"share.item.{number}"
                stage.settings[key] = int(at not in withheld)
                stage.toggle(key, _described(item), on_change=partial(self._tick, stage.settings, key, at))
        if not all(item.is_bare for item in items.values()):
            stage.toggle(
                "share.originals",
                "Send the original files instead, with their names and all that is in them, such as a patient's "
                "name or a photo's place",
            )

    def _tick(self, choices: Settings, key: str, identity: str) -> None:
        withheld = self._desk.workspace.withheld
        (withheld.discard if choices.holds(key, "1") else withheld.add)(identity)

    def _wants_originals(self) -> bool:
        return self._choices is not None and self._choices.holds("share.originals", "1")

    def _saved(self, *, originals: bool = False) -> SavedScene:
        """By the ticks as they are at the press, which may come with no frame after the last tick."""
        link = link_of(settings_without(self._desk, self._desk.workspace.withheld))
        return taken_from(self._desk, link, originals=originals or self._wants_originals())

    def _scene_file(self) -> NamedFile:
        file = NamedFile(self._view.page + SUFFIX, write_scene(self._saved()))
        self._desk.note_export(ticked(self._desk))
        return file

    def _copy(self, saved: SavedScene) -> View:
        """What the receiver will have. Whatever is drawn from it can hold nothing else."""
        view = View(self._view.page, type(self._view.scene))
        view.open(saved)
        return view

    def _script_of_the_rest(self, _withheld: frozenset[str]) -> Callable[[], str] | None:
        view = self._copy(self._saved(originals=True))
        view.draw(stage := Stage(view.settings, kept=self._kept))
        return stage.script


def _qr_code(text: str) -> Array:
    import segno  # here, so that pages start without it

    return np.array(segno.make_qr(text, error="L").matrix, bool)


def _described(item: Item[Any]) -> str:
    return f"{item.name} ({max(item.file_bytes / 1e6, 0.1):,.1f} MB)"
