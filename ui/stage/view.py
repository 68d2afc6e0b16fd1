"""A page's scene with all that decides its picture: the settings and the uploads."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol, runtime_checkable
from urllib.parse import urlencode

from engine.errors import InputError
from engine.formats.files import NamedFile
from ui.sharing import store
from ui.sharing.scene_file import SavedScene
from ui.sources import OWN, OWN_CREDIT
from ui.stage.panels import Message
from ui.stage.settings import LINK_VERSION, Settings
from ui.stage.slots import Slot, Upload
from ui.stage.stage import Stage

FAULT = "Something went wrong in Morphoscope, and the server's log has the details. Your data is unchanged."
_SHARED_CREDIT = "Uploaded data, from a stored scene. Anyone who has this link can see it."

_log = logging.getLogger(__name__)


class Scene(Protocol):
    def __init__(self, settings: Settings) -> None: ...

    def draw(self, stage: Stage) -> None: ...

    def slots(self) -> Mapping[str, Slot]: ...


@runtime_checkable
class WorkedByHand(Protocol):
    """A scene that keeps work too large for a link, and gives it as files for its own slots."""

    def handiwork(self) -> Sequence[Upload]: ...


@contextmanager
def reported(tell: Callable[[str], object]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        tell(str(error))
    except Exception:
        _log.exception("A scene failed")
        tell(FAULT)


def _is_on_own_data(upload: Upload) -> bool:
    return f"={OWN}&" in f"{upload.link}&"


class View:
    def __init__(self, page: str, scene: Callable[[Settings], Scene]) -> None:
        self.page = page
        self.settings = Settings()
        self.scene = scene(self.settings)
        self.stored: str | None = None  # the id under which the server keeps these uploads
        self._stored_link = ""
        self._uploads: list[Upload] = []
        self._opened: SavedScene | None = None  # held, so that the store can give it to the next visitor too
        self._shows_own = False
        self._refusal = ""

    def draw(self, stage: Stage) -> None:
        with (
            stage.reading(self.settings),
            reported(lambda text: stage.show(Message(key="problem", paragraphs=[text]))),
        ):
            if self._refusal:
                stage.buttons("", {"Open this page's example": lambda: self.restore("")})
                raise InputError(self._refusal)
            self.scene.draw(stage)
        self._shows_own = stage.credit == OWN_CREDIT or self.settings.names(OWN)
        if self.stored and stage.credit == OWN_CREDIT:
            stage.credit = _SHARED_CREDIT

    def link(self) -> str:
        link = self.settings.link()
        if self.stored and (self._refusal or link == self._stored_link):
            return urlencode({"v": LINK_VERSION, "stored": self.stored})
        return f"{link}&stored={self.stored}" if self.stored and self.uploads() else link

    def restore(self, link: str) -> None:
        self.settings.restore(link)
        stored, self._refusal = self.settings.take("stored"), ""
        named = self.settings.link() if self.settings else None
        if stored and stored != self.stored:
            try:
                self.open(store.load(stored))
            except InputError as error:
                if named is None:
                    self.stored, self._refusal = stored[: store.ID_LENGTH], str(error)
                    return
                self.settings.complaints.append(str(error))
                stored = None
            self._stored_link = self.settings.link()
        self.stored = stored
        if stored or named:
            self.settings.restore(named or self._stored_link)

    def receive(self, slot: str, files: Sequence[NamedFile]) -> None:
        slots = self.scene.slots()
        if slot not in slots:
            raise InputError(f'This page takes no files of the kind "{slot[:40]}".')
        taker, holds = slots[slot], slots[slot].holds or slot
        upload = Upload(slot, tuple(files), self.settings.link() if taker.on_view else "")
        taker.receive(list(files))
        if not taker.adds:
            self._uploads = [old for old in self._uploads if (slots[old.slot].holds or old.slot) != holds]
        if not (taker.adds or taker.on_view):  # a mask goes with the picture that it was for
            self._uploads = [old for old in self._uploads if not _is_on_own_data(old)]
        if not taker.derived:
            self._uploads.append(upload)
        self.stored, self._refusal = None, ""

    def uploads(self) -> list[Upload]:
        """Those that the picture may depend on: none of the visitor's data once they have left it for ours."""
        if not self._shows_own:
            return [upload for upload in self._uploads if upload.link and not _is_on_own_data(upload)]
        return self._all_uploads()

    def _all_uploads(self) -> list[Upload]:
        return [*self._uploads, *(self.scene.handiwork() if isinstance(self.scene, WorkedByHand) else ())]

    def open(self, saved: SavedScene) -> None:
        """Built on the side, so a scene that cannot be read costs the visitor nothing."""
        if saved.page != self.page:
            raise InputError(f"This scene belongs to the page /{saved.page[:40]}. Open it there.")
        fresh = View(self.page, type(self.scene))
        for upload in saved.uploads:
            if upload.link:
                fresh.settings.restore(upload.link)
                fresh.draw(Stage(fresh.settings))
            fresh.receive(upload.slot, upload.files)
        fresh.settings.restore(saved.link)
        fresh._opened = saved
        vars(self).update(vars(fresh))

    def drop_caches(self) -> Callable[[], None]:
        """Keep only the settings and the uploads. The call that is returned builds the scene from them again."""
        saved = SavedScene(self.page, self.settings.link(), tuple(self._all_uploads()))
        kept = self.stored, self._stored_link, self._refusal, self._shows_own
        self.scene = type(self.scene)(self.settings)

        def rebuild() -> None:
            self.open(saved)
            self.stored, self._stored_link, self._refusal, self._shows_own = kept

        return rebuild

    def mark_stored(self, stored: str | None) -> None:
        self.stored, self._stored_link = stored, self.settings.link()
