"""Settings that belong to the data on screen: they leave with it, and come back with it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from morphoscope.workspace.ledger import Owner, Step, Texts

if TYPE_CHECKING:
    from morphoscope.workspace.desk import Desk


@dataclass(frozen=True)
class Subject:
    """The data that some settings are about: the ids of the visitor's items, and a name for the rest."""

    items: tuple[str, ...] = ()
    detail: str = ""

    def __add__(self, other: "Subject") -> "Subject":
        return Subject(self.items + other.items, f"{self.detail}/{other.detail}")


class Scope:
    def __init__(
        self,
        desk: "Desk",
        name: str,
        subject: Callable[[], Subject],
        owns: Collection[str],
        keeps: Collection[str] = (),
    ) -> None:
        """`owns` and `keeps` are patterns such as "snake.*". Of two scopes, the longer pattern gets a setting.

        `subject` is asked between frames, so it looks only at the settings. Scene files hold `name`.
        """
        self._settings, self._desk, self._subject = desk.settings, desk, subject
        self._place, self._owns, self._keeps = f"{self._desk.page}/{name}", owns, keeps
        self._filed: Texts = {}
        self.owner: Owner | None = None
        self._desk.add_scope(self)

    def claim(self, key: str) -> int:
        """How closely the setting is named here; 0 if it is not."""
        if any(fnmatchcase(key, pattern) for pattern in self._keeps):
            return 0
        return max((len(pattern) for pattern in self._owns if fnmatchcase(key, pattern)), default=0)

    def texts(self) -> dict[str, str]:
        return {key: text for key, text in self._settings.all().items() if self._desk.scope_of(key) is self}

    def owner_for(self, subject: Subject) -> Owner:
        """What is done to an example stays with this view, so another tab or link opens on the example itself."""
        return Owner(self._place, subject.items, subject.detail + ("" if subject.items else self._desk.mark))

    def owners(self) -> list[Owner]:
        return [self.owner, *self._members(self.owner)] if self.owner else []

    def shelved(self, owner: Owner) -> dict[str, str]:
        ledger = self._desk.workspace.ledger
        texts = dict(ledger[owner])
        if parts := [ledger[member] for member in self._members(owner)]:
            for codec in self._desk.by_member(self).values():
                texts |= codec.join(parts)
        return texts

    def file(self, step: Step | None) -> None:
        """Write to the ledger what has changed since the last time, and no more: another tab may be writing too."""
        texts = self.texts()
        if self.owner and texts != self._filed:
            before, ledger = self._parts(self.owner, self._filed), self._desk.workspace.ledger
            for owner, now in self._parts(self.owner, texts).items():
                changes = {
                    key: now.get(key)
                    for key in {*now, *before[owner]}
                    if now.get(key) != before[owner].get(key)
                }
                is_member = owner is not self.owner
                by_hand = {
                    key: text for key, text in changes.items() if is_member or self._desk.is_by_hand(key)
                }
                ledger.write(owner, by_hand, step)
                ledger.write(owner, changes)
        self._filed = texts

    def align(self, *, carrying: bool = False) -> None:
        """Follow the subject. Settings that a link brought, or that are `carrying`, lie over the shelved ones."""
        owner = self.owner_for(self._subject())
        if owner == self.owner:
            return
        brought = self.texts() if carrying or self.owner is None else {}
        self.owner, shelved = owner, self.shelved(owner)
        if brought:
            # A link leaves out an attached file that its frame had no use for.
            attached = {key for menu in self._desk.menus if menu.within for key in menu.keys}
            shelved = {
                key: text for key, text in shelved.items() if self._desk.is_by_hand(key) or key in attached
            }
        self._settings.forget(*(self.texts().keys() - brought.keys()))
        self._take({key: text for key, text in shelved.items() if key not in brought})
        self._filed = shelved
        overwrites = any(brought.get(key, text) != text for key, text in shelved.items())
        self.file(Step() if overwrites else None)

    def resume(self) -> None:
        """Take over from the scope of a scene that was dropped, which had filed everything."""
        self.owner, self._filed = self.owner_for(self._subject()), self.texts()

    def reload_handiwork(self) -> None:
        if self.owner:
            self._settings.forget(*filter(self._desk.is_by_hand, self.texts()))
            self._take(
                {key: text for key, text in self.shelved(self.owner).items() if self._desk.is_by_hand(key)}
            )
            self._filed = self.texts()

    def _take(self, texts: Texts) -> None:
        for key, text in texts.items():
            if self._desk.scope_of(key) is self:  # a scene file may say anything
                self._settings[key] = text

    def _members(self, owner: Owner) -> list[Owner]:
        split = owner.items if self._desk.by_member(self) else ()
        return [Owner(f"{self._place}/member", (member,)) for member in split]

    def _parts(self, owner: Owner, texts: Texts) -> dict[Owner, Texts]:
        members, codecs = self._members(owner), self._desk.by_member(self)
        if not members:
            return {owner: texts}
        shared = {
            key: text for key, text in texts.items() if not any(fnmatchcase(key, each) for each in codecs)
        }
        parts: dict[Owner, Texts] = {owner: shared, **{member: {} for member in members}}
        for codec in codecs.values():
            for member, part in zip(members, codec.split(texts, len(members)), strict=True):
                parts[member] = {**parts[member], **part}
        return parts
