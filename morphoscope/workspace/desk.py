"""Where one view meets the workspace: which items it reads, whose its settings are, and what Undo reaches."""

import secrets
from collections.abc import Callable, Collection, Iterator, Set
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from morphoscope.workspace.items import Item
from morphoscope.workspace.ledger import Owner, Step, Texts
from morphoscope.workspace.members import ByMember
from morphoscope.workspace.scopes import Scope, Subject
from morphoscope.workspace.work import Work
from morphoscope.workspace.workspace import Workspace

if TYPE_CHECKING:
    from morphoscope.stage.settings import Settings
    from morphoscope.workspace.sources import SourceMenu


@dataclass(frozen=True)
class _Handiwork:
    resets: Collection[str]
    by_member: ByMember | None


class Desk:
    def __init__(self, settings: "Settings", workspace: Workspace, page: str) -> None:
        self.settings, self.workspace, self.page = settings, workspace, page
        self.mark = _new_mark()
        self.read: dict[str, Item[Any]] = {}  # by the last frame
        self.in_use: list[SourceMenu[Any]] = []  # by the last frame, in order
        self._step: Step | None = None
        self._last: tuple[object, Step] = (None, Step())
        self.clear()

    def clear(self) -> None:
        """Ready for a scene to be built."""
        self.menus: list[SourceMenu[Any]] = []
        self.scopes: list[Scope] = []
        self.places = {"tab"}
        self.read, self.in_use = {}, []
        # For a scene whose settings hold other views' links: those settings, without some items.
        self.redact: Callable[[Texts, Set[str]], Texts] = lambda texts, _left_out: texts
        self._has_work = False
        self._handiwork: dict[str, _Handiwork] = {}
        self.scope_of, self.is_by_hand = lru_cache(1024)(self._scope_of), lru_cache(1024)(self._is_by_hand)
        self.root = Scope(self, "", Subject, ())

    def add_scope(self, scope: Scope) -> None:
        self.scopes.append(scope)
        self.scope_of.cache_clear()

    def by_hand(
        self,
        pattern: str,
        *,
        resets: Collection[str] = (),
        at: Collection[str] = (),
        by_member: ByMember | None = None,
    ) -> None:
        """Declare settings as hand work, which Undo takes back.

        resets: settings that Undo then forgets, such as a player's step, so that the result is shown finished.
        at: settings that say where the work was done, such as the slice, to which Undo returns.
        by_member: how the work on a set divides among its members, so that it follows them from set to set.
        """
        self._handiwork[pattern] = _Handiwork(resets, by_member)
        self.places.update(at)
        self.is_by_hand.cache_clear()

    def by_member(self, scope: Scope) -> dict[str, ByMember]:
        declared = ((key, each.by_member) for key, each in self._handiwork.items())
        return {key: codec for key, codec in declared if codec and self.scope_of(key) is scope}

    def work(self, item: Item[Any]) -> Work:
        self._has_work = True
        return Work(self.workspace.ledger, item.id, lambda: self._step)

    def start_afresh(self) -> None:
        """The settings have been replaced by a link's."""
        mark, self.mark = self.mark, _new_mark()
        self.workspace.ledger.discard(lambda owner: owner.detail.endswith(mark))
        for scope in self.scopes:
            scope.owner = None

    def align(self, *, carrying: bool = False) -> None:
        """File what has changed, and then give each scope the settings of the data that is now chosen."""
        for scope in self.scopes:
            scope.file(self._step)
        for scope in self.scopes:
            scope.align(carrying=carrying)

    @contextmanager
    def acting(self, run: object = None, continues: bool = False) -> Iterator[None]:
        """The hand work in the block is one step, or part of the last if it `continues` the same `run`."""
        self.align()
        if not (continues and run == self._last[0]):
            self._last = run, Step(self.page, self.settings.texts(*self.places))
        self._step = self._last[1]
        try:
            yield
        finally:
            try:
                self.align()
            finally:
                self._step = None

    @property
    def takes_handiwork(self) -> bool:
        return bool(self._handiwork) or self._has_work

    def can_turn(self, *, back: bool) -> bool:
        return self.workspace.ledger.can_turn(self._owners(), back=back)

    def turn(self, *, back: bool) -> None:
        """Undo, or redo."""
        before = self.settings.all()
        if step := self.workspace.ledger.turn(self._owners(), back=back):
            for scope in self.scopes:
                if not step.before.keys().isdisjoint(scope.owners()):
                    scope.reload_handiwork()
            changed = {key for key, _ in before.items() ^ self.settings.all().items()}
            for pattern, handiwork in self._handiwork.items():
                if any(fnmatchcase(key, pattern) for key in changed):
                    self.settings.forget(*handiwork.resets)
            for key, text in step.where.items() if step.page == self.page else ():
                self.settings[key] = text

    def note_export(self, ids: Collection[str] | None = None) -> None:
        """Of the work on these items; by default, those on screen."""
        saved, unexported = set(self.read if ids is None else ids), self.workspace.ledger.unexported
        unexported -= {owner for owner in list(unexported) if saved.issuperset(owner.items)}

    def handiwork_on(self, ids: Collection[str]) -> dict[Owner, Texts]:
        """What was done by hand to these items, on this page or for all pages."""
        found = {}
        for owner, texts in self.workspace.ledger.entries().items():
            page, _, scope = owner.place.partition("/")
            if owner.items and all(at in ids for at in owner.items) and page in ("", self.page):
                is_whole = not page or scope.endswith("/member")
                found[owner] = {key: text for key, text in texts.items() if is_whole or self.is_by_hand(key)}
        return {owner: texts for owner, texts in found.items() if texts}

    def _owners(self) -> set[Owner]:
        scoped = (owner for scope in self.scopes for owner in scope.owners())
        shown = {owner for owner in scoped if self.read.keys() >= set(owner.items)}
        return shown | {Owner("", (at,)) for at in self.read}

    def _scope_of(self, key: str) -> Scope:
        for menu in self.menus:
            if key in menu.keys:
                return menu.within.scope if menu.within else self.root
        return max(self.scopes, key=lambda scope: scope.claim(key))

    def _is_by_hand(self, key: str) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in self._handiwork)


def _new_mark() -> str:
    return f"#{secrets.token_hex(8)}"
