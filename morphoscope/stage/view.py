"""A page's scene with all that decides its picture: the settings, and the workspace whose items they name."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from engine.data.catalogue import install_from
from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.public_sets.registry import CATALOGUE
from morphoscope.server.guard import is_personal
from morphoscope.sharing import store
from morphoscope.sharing.saved import SavedScene
from morphoscope.stage.panels import Message
from morphoscope.stage.settings import Settings, link_of
from morphoscope.stage.slots import Slot
from morphoscope.stage.stage import Stage
from morphoscope.workspace.ledger import Owner, Texts
from morphoscope.workspace.links import renamed, sets_in, settings_without
from morphoscope.workspace.routing import route
from morphoscope.workspace.sources import COPY, OWN_CREDIT
from morphoscope.workspace.workspace import Workspace

FAULT = "Something went wrong in Morphoscope, and the server's log has the details. Your data is unchanged."
_SHARED_CREDIT = "Uploaded data, from a stored scene. Anyone who has this link can see it."

_log = logging.getLogger(__name__)


class Scene(Protocol):
    def __init__(self, settings: Settings) -> None: ...

    def draw(self, stage: Stage) -> None: ...


@runtime_checkable
class WithSlots(Protocol):
    def slots(self) -> Mapping[str, Slot]: ...


class Interruption(BaseException):
    """Stops a job wherever it is. Not an Exception, which readers would take for a damaged file."""


class OutOfTime(Interruption):
    """Its text is for the visitor."""


@contextmanager
def reported(tell: Callable[[str], object]) -> Iterator[None]:
    try:
        yield
    except (InputError, OutOfTime) as error:
        tell(str(error))
    except Exception:
        _log.exception("A scene failed")
        tell(FAULT)


@dataclass(frozen=True)
class Stored:
    """A copy of the view on the server, and what the view was when the two were alike."""

    id: str
    settings: Texts = field(default_factory=dict)
    items: Set[str] = frozenset()
    work: Mapping[Owner, Texts] = field(default_factory=dict)
    originals: bool = False
    scene: SavedScene | None = None  # held, so that the store can give it to the next visitor too


class View:
    def __init__(
        self, page: str, scene: Callable[[Settings], Scene], workspace: Workspace | None = None
    ) -> None:
        self.page = page
        self.settings = Settings(workspace, page)
        self.desk = self.settings.desk
        self.scene = scene(self.settings)
        self.stored: Stored | None = None
        self._refusal = ""

    def draw(self, stage: Stage) -> None:
        self.desk.read, self.desk.in_use = {}, []
        with (
            stage.reading(self.settings),
            reported(lambda text: stage.show(Message(key="problem", paragraphs=[text]))),
        ):
            if self._refusal:
                stage.buttons("", {"Open this page's example": lambda: self.restore("")})
                raise InputError(self._refusal)
            self.desk.align()
            self.scene.draw(stage)
        if self.stored and self.desk.read and self.stored.items >= self.desk.read.keys():
            stage.credit = stage.credit.replace(OWN_CREDIT, _SHARED_CREDIT)

    def link(self, left_out: Set[str] = frozenset(), *, short: bool = True) -> str:
        """To the last frame. It names the stored copy only if that has all that the view needs, and none left out."""
        texts, stored = settings_without(self.desk, left_out), self.stored
        if stored and stored.items.isdisjoint(left_out):
            needed = self.desk.read.keys() - left_out
            if self._refusal or (short and texts == stored.settings and needed <= stored.items):
                return link_of({"stored": stored.id})
            if needed and needed <= stored.items:
                return link_of({**texts, "stored": stored.id})
        return link_of(texts)

    def restore(self, link: str) -> None:
        self.desk.align()
        self.settings.restore(link)
        stored, self._refusal, self.stored = self.settings.take("stored"), "", None
        named = link_of(self.settings.all()) if self.settings else None
        if stored:
            try:
                self._open_stored(stored)
            except InputError as error:
                if named is None:
                    self.stored, self._refusal = Stored(stored[: store.ID_LENGTH]), str(error)
                elif not (sets := sets_in(named)) or not all(map(self.desk.workspace.has, sets)):
                    self.settings.complaints.append(str(error))
        if named:
            self.settings.restore(renamed(named, self.desk.workspace.resolved))

    def _open_stored(self, stored: str) -> None:
        saved, workspace = store.load(stored), self.desk.workspace
        self.open(saved, with_work=stored not in workspace.opened)  # or it would undo the visitor's since
        workspace.opened.add(stored)
        copies = {at: item.id for at, item in saved.items.items()}
        work = {
            owner._replace(items=tuple(copies.get(at, at) for at in owner.items)): texts
            for owner, texts in saved.work.items()
        }
        originals = not all(item.is_bare for item in saved.items.values())
        self.stored = Stored(stored, self.settings.all(), {*copies, *copies.values()}, work, originals, saved)

    def open(self, saved: SavedScene, *, with_work: bool = True) -> None:
        if saved.page != self.page:
            raise InputError(f"This scene belongs to the page /{saved.page[:40]}. Open it there.")
        Settings().restore(saved.link)  # a link that is refused costs the visitor nothing
        self.desk.align()
        self.settings.restore(saved.bring_into(self.desk.workspace, with_work=with_work))
        self.stored, self._refusal = None, ""

    def receive(self, slot: str, files: Sequence[NamedFile]) -> None:
        """`slot` is one of the scene's, or as `route` has it."""
        slots = self.scene.slots() if isinstance(self.scene, WithSlots) else {}
        if not slot:
            slot = next((name for name, each in slots.items() if each.fits(files)), "")
        if slot in slots:
            slots[slot].receive(list(files))
        elif slot.startswith(COPY) and slot.removeprefix(COPY) in CATALOGUE and is_personal():
            install_from(slot.removeprefix(COPY), list(files))
        else:
            route(self.desk, slot, files)
        if self._refusal:
            self.stored, self._refusal = None, ""

    def drop_caches(self) -> None:
        """A scene holds nothing but caches, so a new one draws the same."""
        self.desk.align()
        self.desk.clear()
        self.scene = type(self.scene)(self.settings)
        for scope in self.desk.scopes:
            scope.resume()
