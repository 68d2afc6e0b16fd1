"""The menu of data on a page: built in, one click away, or the visitor's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from engine.data.catalogue import CATALOGUE, install, is_installed
from ui.server.guard import is_personal
from ui.stage.panels import Message
from ui.stage.settings import Settings
from ui.stage.stage import Stage

Data = TypeVar("Data")

OWN = "own"
OWN_CREDIT = (
    "Your own data. It stays in this server's memory for your visit, unless you store it under Share."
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

    @property
    def is_ready(self) -> bool:
        return self.download is None or is_ready(self.download)


@dataclass
class SourceMenu(Generic[Data]):
    settings: Settings
    sources: Mapping[str, Source[Data]]
    slot: str  # the page's uploader for the visitor's own data
    own_label: str
    key: str = "data"
    on_switch: Callable[[], None] | None = (
        None  # forgets what belonged to the last data; by default, everything
    )
    own: Data | None = None
    own_code: str = ""  # Python that loads the visitor's data, under a file name that stands for theirs

    @property
    def code(self) -> str:
        """Python that loads the chosen data."""
        source = self.sources.get(self.settings.texts(self.key).get(self.key, ""))
        return source.code if source else self.own_code

    def switch_to(self, name: str) -> None:
        self.settings[self.key] = name
        self._start_afresh()

    def receive(self, own: Data) -> bool:
        """Show the visitor's data; says whether it starts afresh, which it does unless a link was waiting for it."""
        awaited = self.own is None and self.settings.is_linked(self.key, OWN)
        self.own = own
        if not awaited:
            self.switch_to(OWN)
        return not awaited

    def choose(self, stage: Stage, label: str) -> Data | None:
        """The chosen data, or None once the stage says how to get it. Other data is never shown in its place."""
        options = {
            name: source.label + ("" if source.is_ready else " (download)")
            for name, source in self.sources.items()
        }
        options[OWN] = self.own_label
        stage.ready_data[self.key] = [name for name, source in self.sources.items() if source.is_ready]
        named = self.settings.texts(self.key).get(self.key)
        if named and named not in options and self.settings.is_linked(self.key, named):
            options[named] = f"{named[:40]} (not here)"
        name = stage.choice(self.key, label, options, on_change=self._start_afresh)
        if name != OWN and name not in self.sources:
            paragraphs = [
                f"The link names data that this installation does not have: {name[:40]}. Choose other data."
            ]
            stage.show(Message(key="absent", paragraphs=paragraphs))
            return None
        if name == OWN:
            return self._own(stage)
        source = self.sources[name]
        if source.download and not source.is_ready:
            _offer(stage, source.download)
            return None
        measured = f"Measured: {CATALOGUE[source.download].credit}" if source.download else ""
        stage.credit = source.credit or measured
        return source.load()

    def _start_afresh(self) -> None:
        if self.on_switch:
            self.on_switch()
        else:
            self.settings.keep_only(self.key, "tab")

    def _own(self, stage: Stage) -> Data | None:
        if self.own is None:
            paragraphs = [
                "Choose a file here, or open the fold beneath the stage, which lists what can be read.",
                "If a link brought you here: uploads are private, and this link does not carry them. "
                "Choose the same files as its sender, and the view comes back; or ask them for a stored link.",
            ]
            stage.show(Message(key="own", title=self.own_label, paragraphs=paragraphs))
            stage.upload_button(self.slot, "Choose files…")
        else:
            stage.credit = OWN_CREDIT
        return self.own


def _offer(stage: Stage, name: str) -> None:
    entry = CATALOGUE[name]
    paragraphs = [entry.content, f"Credit: {entry.credit}", f"Terms: {entry.terms}"]
    if is_personal():
        paragraphs.append("This set is not installed yet. Nothing is fetched until you press Download.")
        stage.buttons("", {f"Download {max(entry.size / 1e6, 1):.0f} MB": partial(install, name)})
        stage.upload_button(f"copy-{name}", "Install a copy that you have…")
    else:
        paragraphs.append(
            f"This set is not installed. The server's owner gets it with: morphoscope install {name}"
        )
    stage.show(Message(key="download", title=entry.title, paragraphs=paragraphs))
