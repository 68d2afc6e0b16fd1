"""The menu of data on a page: built in, one click away, or the visitor's own."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar
from zlib import crc32

from engine.data.catalogue import install
from engine.formats.public_sets.registry import CATALOGUE, is_installed
from morphoscope.server.guard import is_personal
from morphoscope.stage.controls import Chooser
from morphoscope.stage.panels import Message
from morphoscope.stage.settings import Settings
from morphoscope.stage.sight import PREFIX as ZOOM
from morphoscope.stage.stage import Stage
from morphoscope.workspace.intake import Intake, Own
from morphoscope.workspace.items import Item, described
from morphoscope.workspace.links import ITEMS, ids_in
from morphoscope.workspace.scopes import Scope, Subject
from morphoscope.workspace.workspace import OWN, Ids

Data = TypeVar("Data")

COPY = "copy-"  # with a set's name, the slot that installs it
OWN_CREDIT = "Your own data. It stays in this server's memory, and only you see it until you share it."
_HOW = "Drop files on the stage, paste them, or press Open. They stay private until you share them."
_MISSING = (
    "This view is of files that are not here: uploads are private, and a plain link does not carry them. "
    "Open the same files and the view comes back, or ask its sender for a stored link."
)

_seen_installed: set[str] = set()  # checking a set's files takes too long for every frame


def is_ready(download: str) -> bool:
    if download not in _seen_installed and is_installed(download):
        _seen_installed.add(download)
    return download in _seen_installed


@dataclass(frozen=True)
class Source(Generic[Data]):
    label: str
    load: Callable[[], Data]
    credit: str = ""
    download: str | None = None  # its name in the catalogue, which gives the credit if there is none
    code: str = ""  # Python that loads it, for the page's script
    is_local: bool = False  # the owner's copy of a set that the catalogue lacks, and so not ours to pass on

    @property
    def is_ready(self) -> bool:
        return self.download is None or is_ready(self.download)


class SourceMenu(Generic[Data]):
    def __init__(
        self,
        settings: Settings,
        sources: Mapping[str, Source[Data]],
        own_label: str,
        *own: Own[Data],
        key: str = "data",
        owns: Collection[str] = ("*",),
        keeps: Collection[str] = ("tab",),
        within: "SourceMenu[Any] | None" = None,
    ) -> None:
        """The first source is the default, and `own` lists the kinds of file that the menu takes.

        The settings that it `owns`, but for those that it `keeps`, belong to the chosen data; see `Scope`.
        within: the menu to whose data this choice belongs, as a mask does to a picture.
        """
        self.settings, self.sources, self.own_label, self.key, self.within = (
            settings,
            sources,
            own_label,
            key,
            within,
        )
        self.items_key = key + ITEMS
        self.keys = (key, self.items_key)
        self.desk = settings.desk
        self.intake = Intake(self, own)
        self.desk.menus.append(self)
        self.scope = Scope(self.desk, key, self.subject, owns, keeps)

    @property
    def name(self) -> str:
        """Of the chosen source, or `OWN`."""
        return self.settings.texts(self.key).get(self.key, next(iter(self.sources), ""))

    @property
    def is_own(self) -> bool:
        return self.name == OWN

    @property
    def ids(self) -> Ids:
        return ids_in(self.settings.texts(self.items_key).get(self.items_key, "")) if self.is_own else ()

    @property
    def code(self) -> str:
        """Python that loads the chosen data."""
        if items := self.held():
            return self.intake.own_for(items).code_for(items)
        return self.sources[self.name].code if self.name in self.sources else ""

    def subject(self) -> Subject:
        chosen = Subject(self.ids) if self.ids else Subject(detail=self.name)
        return self.within.subject() + chosen if self.within else chosen

    def held(self, ids: Ids | None = None) -> list[Item[Any]]:
        """The chosen items, or those with these ids; none unless all are here, and of this menu's kinds."""
        wanted, present = self.ids if ids is None else ids, self.desk.workspace.items
        items = [item for at in wanted if (item := present.get(at))]
        return items if len(items) == len(wanted) and self.intake.takes(items) else []

    def read(self) -> list[Item[Any]]:
        """As `held`, for a frame that depends on them: they are what Share then offers."""
        if self not in self.desk.in_use:
            self.desk.in_use.append(self)
        items = self.held()
        self.desk.read |= {item.id: item for item in items}
        return items

    def switch_to(self, name: str, ids: Ids = (), *, carrying: bool = False, is_same: bool = False) -> None:
        """Other data is seen whole, unless it brings back a zoom of its own.

        is_same: it is what the data on screen has become, with a file more or read in another way.
        """
        self.desk.align()
        if not (carrying or is_same or self.within) and (name, ids) != (self.name, self.ids):
            zooms = [key for key in self.settings.all() if key.startswith(ZOOM)]
            self.settings.forget(*(key for key in zooms if self.desk.scope_of(key) is not self.scope))
        self.settings[self.key] = name
        self.settings.forget(self.items_key, *[self.key] * (not name))
        if ids:
            self.settings[self.items_key] = "_".join(ids)
        self.intake.withdraw_offers()
        self.desk.align(carrying=carrying)

    def sets(self) -> list[Ids]:
        """The visitor's, oldest first."""
        listed = self.desk.workspace.sets
        return [ids for ids in [*listed, *[self.ids] * (self.ids not in listed)] if self.held(ids)]

    def choose(self, stage: Stage, label: str) -> Data | None:
        """The chosen data, or None once the stage says how to get it. Other data is never shown in its place."""
        name, items = self.name, self.read()
        if name not in (*self.sources, OWN) and not self.settings.is_linked(self.key, name):
            self.switch_to(name := next(iter(self.sources), OWN))
        self.settings.read(self.key, name, str)
        self._draw_menu(stage, label, name)
        self.intake.draw(stage, items, with_opener=name == OWN)
        if name == OWN:
            return self._own(stage, items)
        if name not in self.sources:
            paragraphs = [
                f"The link names data that this installation does not have: {name[:40]}. Choose other data."
            ]
            stage.show(Message(key="absent", paragraphs=paragraphs))
            return None
        source = self.sources[name]
        if source.download and not source.is_ready:
            _offer(stage, source.download)
            return None
        measured = f"Measured: {CATALOGUE[source.download].credit}" if source.download else ""
        stage.credit = source.credit or measured
        if source.download and CATALOGUE[source.download].may_be_passed_on:
            stage.terms.append(f"{CATALOGUE[source.download].title}: {CATALOGUE[source.download].terms}")
        elif source.download or source.is_local:
            stage.restricted.append(source.label)
        data = source.load()
        stage.notes(getattr(data, "notes", ()))
        return data

    def attached(self, stage: Stage) -> Data | None:
        """For a menu with no sources, of a file that may go with the data, such as a reference mask."""
        items = self.read()
        state = described(items) if items else "its file is not here" * self.is_own
        self.intake.draw(stage, items, f"{self.own_label}: {state}" if state else self.own_label)
        return self.intake.own_for(items).make(*items) if items else None

    def _draw_menu(self, stage: Stage, label: str, name: str) -> None:
        options = {
            name: source.label + ("" if source.is_ready else " (download)")
            for name, source in self.sources.items()
        }
        stage.ready_data[self.key] = [name for name, source in self.sources.items() if source.is_ready]
        listed = self.sets()
        foremost = self.ids if name == OWN or not listed else listed[-1]
        sets = {OWN if ids == foremost else f"{OWN}:{crc32(repr(ids).encode()):x}": ids for ids in listed}
        options |= {option: described(self.held(ids)) for option, ids in sets.items()}
        options.setdefault(OWN, self.own_label)
        options.setdefault(name, f"{name[:40]} (not here)")

        def pick(option: str) -> None:
            if option in options and option != self.name:
                self.switch_to(OWN if option in sets else option, sets.get(option, ()))

        stage.picker(self.key, label, options, name, pick, None if name == OWN else self.intake.opener)

    def _own(self, stage: Stage, items: Sequence[Item[Any]]) -> Data | None:
        if items:
            stage.credit = OWN_CREDIT
            data = self.intake.own_for(items).make(*items)
            stage.notes(getattr(data, "notes", ()))
            return data
        is_awaited = self.ids or self.settings.is_linked(self.key, OWN)
        paragraphs = [_MISSING if is_awaited else _HOW, *self.intake.help]
        stage.show(Message(key="own", title=self.own_label, paragraphs=paragraphs))
        return None


def _offer(stage: Stage, name: str) -> None:
    entry = CATALOGUE[name]
    paragraphs = [entry.content, f"Credit: {entry.credit}", f"Terms: {entry.terms}"]
    if is_personal():
        paragraphs.append("This set is not installed yet. Nothing is fetched until you press Download.")
        stage.buttons("", {f"Download {max(entry.size / 1e6, 1):.0f} MB": partial(install, name)})
        stage.buttons("", {"Install a zip of your own copy…": Chooser(COPY + name)})
    else:
        paragraphs.append(
            f"This set is not installed. The server's owner gets it with: morphoscope install {name}"
        )
    stage.show(Message(key="download", title=entry.title, paragraphs=paragraphs))
