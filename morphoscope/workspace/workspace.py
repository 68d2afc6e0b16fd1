"""One visitor's items, the sets that they form, and the work done on them."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from engine.errors import InputError
from engine.progress import report
from morphoscope.workspace.items import Item
from morphoscope.workspace.ledger import Ledger

Ids = tuple[str, ...]
Room = Callable[
    ["Workspace", Sequence[Item[Any]]], object
]  # raises InputError if these do not fit in as well

OWN = "own"  # what a menu's setting says when it is on the visitor's items
MOST_ITEMS = 2_000


class Workspace:
    def __init__(self, room: Room = lambda _workspace, _items: None) -> None:
        self.items: dict[str, Item[Any]] = {}
        self.sets: list[Ids] = []  # what the menus list, oldest first; most hold one item
        self.ledger = Ledger()
        self.aliases: dict[str, str] = {}  # the ids that a sender's links use, for the copies that they sent
        self.withheld: set[str] = set()  # unticked under Share
        self.opened: set[str] = set()  # stored scenes whose work has been taken in
        self.aside: tuple[Item[Any], ...] = ()  # the last that were removed or refused, for second thoughts
        self.aside_since = 0.0
        self._outgrown: dict[str, str] = {}  # items that a larger one stands for; older links still name them
        self._room = room

    def check(self, items: Sequence[Item[Any]]) -> None:
        """Decode them, and refuse as soon as they would not fit."""
        if len(self.items.keys() | {item.id for item in items}) > MOST_ITEMS:
            raise InputError(f"You can have {MOST_ITEMS:,} files or sets open at once. Remove some first.")
        for count, item in enumerate(items, 1):
            item.value  # noqa: B018
            self._room(self, items[:count])
            if len(items) > 1:
                report("Reading", count / len(items))

    def keep(self, items: Sequence[Item[Any]], *, instead_of: Ids = ()) -> Ids:
        """List them as a set."""
        ids = tuple(item.id for item in items)
        self.items |= dict(zip(ids, items, strict=True))
        self.sets = [*(old for old in self.sets if old not in (ids, instead_of)), ids]
        self._outgrown = {old: new for old, new in self._outgrown.items() if old not in ids}
        return ids

    def outgrow(self, old: str, new: str) -> None:
        """The item `new` holds the files of `old` and more, and gets its work."""
        self._outgrown[old] = new
        self.ledger.copy(
            lambda owner: owner._replace(items=tuple(new if at == old else at for at in owner.items))
        )
        if old in self.withheld:
            self.withheld.add(new)

    def remove(self, ids: Ids) -> None:
        """The work on them stays, so putting them back, or giving the same files again, loses nothing."""
        self.put_aside([self.items[at] for at in ids if at in self.items])
        self.sets = [old for old in self.sets if old != ids]
        self.drop(ids)

    def put_aside(self, items: Sequence[Item[Any]]) -> None:
        self.aside, self.aside_since = tuple(items), time.monotonic()

    def drop(self, ids: Iterable[str]) -> None:
        """Those of them that are in no set, with what they had outgrown."""
        gone = set(ids).difference(*self.sets)
        self.items = {at: item for at, item in self.items.items() if at not in gone}
        if earlier := [old for old, new in self._outgrown.items() if new in gone and old in self.items]:
            self.drop(earlier)

    def drop_spares(self) -> None:
        self.aside = ()
        self.drop(self._outgrown)

    def held(self) -> set[Item[Any]]:
        return {*self.items.values(), *self.aside}

    def resolved(self, identity: str) -> str:
        return identity if identity in self.items else self.aliases.get(identity, identity)

    def has(self, ids: Iterable[str]) -> bool:
        return all(self.resolved(at) in self.items for at in ids)

    @property
    def has_unexported_work(self) -> bool:
        listed = set[str]().union(*self.sets)
        return any(listed.issuperset(owner.items) for owner in list(self.ledger.unexported))

    def imitate(self, other: "Workspace") -> None:
        """Become a copy of its items and their work, in which nothing that is done reaches the original."""
        self.items, self.aliases, self.opened = dict(other.items), dict(other.aliases), set(other.opened)
        self.sets, self.ledger, self._room = [], Ledger(), lambda _self, items: other._room(other, items)
        for owner, texts in other.ledger.entries().items():
            if not owner.place:
                self.ledger.write(owner, texts)
