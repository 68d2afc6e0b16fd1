"""The Share dialog: the link and its QR code, storing, and the files and script that carry a view away."""

from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.files import NamedFile
from ui.sharing import store
from ui.sharing.reach import reachable
from ui.sharing.replay import record_replay
from ui.sharing.scene_file import SUFFIX, SavedScene, write_scene
from ui.stage.kept import Kept
from ui.stage.settings import Settings
from ui.stage.slots import Upload
from ui.stage.stage import Stage
from ui.stage.view import View

_LONGEST_QR = 1_000  # characters; a denser code does not scan
_DENSE_QR = 400  # a denser one does not scan from the back of a hall
_MOST_OWNED = 50
_DAYS = {"1": "A day", "7": "A week", "30": "A month", "365": "A year"}
_Owned = dict[str, tuple[str, store.Entry]]  # by the key that deletes it: a scene's page and its file


class ShareDialog:
    def __init__(self, view: View, kept: Kept) -> None:
        self.address = ""
        self._view, self._kept = view, kept
        self._choices: Settings | None = None
        self._qr_code, self._reachable = lru_cache(1)(_qr_code), lru_cache(1)(reachable)

    def open(self) -> None:
        self._choices = Settings()
        self._reachable.cache_clear()

    def close(self) -> None:
        self._choices = None

    def draw(self, link: str, shown: Stage) -> Stage | None:
        if self._choices is None:
            return None
        stage = Stage(self._choices, heading="Share this view")
        address, audience = self._reachable(self.address)
        whole = f"{address}?{link}"
        is_long = len(whole) > _DENSE_QR
        with stage.placed("picture"):
            if len(whole) <= _LONGEST_QR:
                stage.qr_code("QR code of the link", self._qr_code(whole))
            if is_long:
                fault = "too long for a QR code" if len(whole) > _LONGEST_QR else "hard to scan from afar"
                stage.note(f"This link is {fault}. Storing the view gives a short one.")
        stage.copyable("share.link", "Copy link", whole)
        stage.note(audience)
        scene = SavedScene(self._view.page, self._view.settings.link(), self._chosen_uploads(stage))
        owned = self._owned()
        if self._view.uploads() or self._view.stored or is_long:
            self._draw_storing(stage, scene, is_long, owned)
        stage.buttons(
            "As a file",
            {
                "Scene file": lambda: NamedFile(scene.page + SUFFIX, write_scene(scene)),
                "HTML replay": lambda: NamedFile(f"{scene.page}.html", record_replay(self._view, self._kept)),
            },
        )
        stage.note(
            "A scene file opens in any Morphoscope, and holds the ticked files. A replay opens in a browser with "
            "no server, and holds only what the stage shows."
        )
        stage.upload_button("scene", "Open a scene file…")
        if shown.script:
            stage.copyable("share.script", "Copy as Python", shown.script(), code=True)
        self._draw_owned(stage, owned)
        with stage.placed("tools"):
            stage.buttons("", {"Close": self.close})
        return stage

    def _chosen_uploads(self, stage: Stage) -> tuple[Upload, ...]:
        uploads = self._view.uploads()
        if uploads and self._view.stored:
            stage.note(
                "This link opens a stored scene: whoever has it can see and save the files that were stored. "
                "A new copy, or a scene file, holds those ticked here:"
            )
        elif uploads:
            stage.note(
                "The link leaves out your files. A stored scene or a scene file holds those ticked here, whole, "
                "with their names and whatever is in their headers, such as a patient's name or a photo's place:"
            )
        return tuple(
            upload
            for number, upload in enumerate(uploads)
            if stage.toggle(f"share.upload.{number}", _described(upload), True)
        )

    def _draw_storing(self, stage: Stage, scene: SavedScene, is_long: bool, owned: _Owned) -> None:
        entry = store.find(self._view.stored) if self._view.stored else None
        if entry:
            stage.note(f"Stored on this server until {entry.date}.")
        for key in owned:
            if entry and store.id_of(key) == entry.id:
                stage.buttons("", {"Delete it from the server": partial(self._delete, key)})
        if not store.quota():
            stage.note("This server stores no scenes.")
            return
        with stage.placed("Store another copy" if entry and not is_long else "side"):
            days = stage.choice("share.days", "Store the view for", _DAYS, "7", buttons=True)
            stage.buttons("", {"Store on this server": partial(self._store, scene, int(days))})

    def _draw_owned(self, stage: Stage, owned: _Owned) -> None:
        with stage.placed("Scenes stored from this browser"):
            for key, (page, entry) in owned.items():
                label = f"/{page}, {entry.size / 1e6:.1f} MB, until {entry.date} ({entry.id[:6]})"
                stage.buttons(label, {"Delete": partial(self._delete, key)})

    def _owned(self) -> _Owned:
        """The browser keeps `page:key` for each scene that it stored."""
        pairs = (word.partition(":") for word in self._kept["stored"].split()[:_MOST_OWNED])
        return {key: (page, entry) for page, _, key in pairs if (entry := store.find(store.id_of(key)))}

    def _store(self, scene: SavedScene, days: int) -> None:
        owned = [f"{page}:{key}" for key, (page, _) in self._owned().items()]
        if len(owned) >= _MOST_OWNED:
            raise InputError(f"You have {_MOST_OWNED} stored scenes, which is the most. Delete one first.")
        key = store.save(scene, days)
        self._kept["stored"] = " ".join([*owned, f"{scene.page}:{key}"])
        self._view.mark_stored(store.id_of(key))

    def _delete(self, key: str) -> None:
        store.delete(store.id_of(key))
        if self._view.stored == store.id_of(key):
            self._view.mark_stored(None)


def _qr_code(text: str) -> Array:
    import segno  # here, so that pages start without it

    return np.array(segno.make_qr(text, error="L").matrix, bool)


def _described(upload: Upload) -> str:
    others = f" and {len(upload.files) - 1:,} more" if len(upload.files) > 1 else ""
    return f"{upload.files[0].name[-60:]}{others} ({max(upload.size / 1e6, 0.1):,.1f} MB)"
