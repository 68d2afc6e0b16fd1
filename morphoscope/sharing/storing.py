"""The part of the Share dialog that stores a view on the server, and deletes what this browser has stored."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from engine.errors import InputError
from morphoscope.sharing import store
from morphoscope.sharing.saved import SavedScene, ticked
from morphoscope.stage.kept import Kept
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import Stored, View
from morphoscope.workspace.ledger import Owner, Texts
from morphoscope.workspace.links import settings_without

_MOST_OWNED = 50
_DAYS = {"1": "A day", "7": "A week", "30": "A month", "365": "A year"}
STALE = (
    "You have worked on these files since they were stored, and the link shows them as they were then. "
    "Store the view again to send it as it is now."
)


class Storing:
    def __init__(self, view: View, kept: Kept) -> None:
        self._view, self._kept, self._desk = view, kept, view.desk
        self._days = ""  # of the last copy

    def draw_state(self, stage: Stage, link: str) -> None:
        stored = self._view.stored
        entry = store.find(stored.id) if stored else None
        if stored and entry and f"stored={stored.id}" in link:
            holding = "the original files" if stored.originals else "the data"
            seen = f" Whoever has the link can see and save {holding}." * bool(stored.items)
            stage.note(f"Stored on this server until {entry.date}.{seen}")
            if self._is_stale(stored):
                stage.warning(STALE)
            for key in self._owned():
                if store.id_of(key) == stored.id:
                    stage.buttons("", {"Delete it from the server": partial(self._delete, key)})
        elif self._desk.read:
            stage.note("This link leaves out your files. Store the view to get one that opens them.")

    def draw_offer(
        self, stage: Stage, saved: Callable[[], SavedScene], originals: Callable[[], bool], *, is_needed: bool
    ) -> None:
        if not store.quota():
            stage.note("This server stores no scenes.")
            return
        stored = self._view.stored
        is_spare = stored and self._is_copied(stored, originals()) and not is_needed
        with stage.placed("Store another copy" if is_spare else "side"):
            stage.choice("share.days", "Store the view for", _DAYS, "7", buttons=True)
            days = partial(stage.settings.option, "share.days", "7", _DAYS)
            stage.buttons("", {"Store on this server": lambda: self._store(saved, originals(), days())})

    def draw_owned(self, stage: Stage) -> None:
        with stage.placed("Scenes stored from this browser"):
            for key, (page, entry) in self._owned().items():
                label = f"/{page}, {entry.size / 1e6:.1f} MB, until {entry.date} ({entry.id[:6]})"
                stage.buttons(label, {"Delete": partial(self._delete, key)})

    def _is_stale(self, stored: Stored) -> bool:
        """Work that the link itself holds is never stale."""
        linked = {owner for scope in self._desk.scopes for owner in scope.owners()}
        items = ticked(self._desk)

        def unlinked(work: dict[Owner, Texts]) -> dict[Owner, Texts]:
            shown = (owner for owner in work if owner not in linked and items.keys() >= set(owner.items))
            return {owner: work[owner] for owner in shown}

        return unlinked(self._desk.handiwork_on(items)) != unlinked(dict(stored.work))

    def _is_copied(self, stored: Stored, originals: bool) -> bool:
        is_alike = self._view.link(self._desk.workspace.withheld).endswith(f"stored={stored.id}")
        return (
            is_alike
            and stored.originals == originals
            and not self._is_stale(stored)
            and bool(store.find(stored.id))
        )

    def _owned(self) -> dict[str, tuple[str, store.Entry]]:
        """By the key that deletes it, a scene's page and its file. The browser keeps `page:key` for each."""
        pairs = (word.partition(":") for word in self._kept["stored"].split()[:_MOST_OWNED])
        return {key: (page, entry) for page, _, key in pairs if (entry := store.find(store.id_of(key)))}

    def _store(self, saved: Callable[[], SavedScene], originals: bool, days: str) -> None:
        desk, last = self._desk, self._view.stored
        items = ticked(desk)
        now = Stored(
            "",
            settings_without(desk, desk.workspace.withheld),
            set(items),
            desk.handiwork_on(items),
            originals,
        )
        if last and store.find(last.id) and (replace(now, id=last.id), days) == (last, self._days):
            return  # a double click
        owned = [f"{page}:{key}" for key, (page, _) in self._owned().items()]
        if len(owned) >= _MOST_OWNED:
            raise InputError(f"You have {_MOST_OWNED} stored scenes, which is the most. Delete one first.")
        key = store.save(saved(), int(days))
        self._kept["stored"] = " ".join([*owned, f"{self._view.page}:{key}"])
        self._view.stored, self._days = replace(now, id=store.id_of(key)), days
        desk.note_export(items)

    def _delete(self, key: str) -> None:
        store.delete(store.id_of(key))
        if self._view.stored and self._view.stored.id == store.id_of(key):
            self._view.stored = None
