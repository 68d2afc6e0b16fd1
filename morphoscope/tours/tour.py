"""A tour, as a JSON file and as link text. docs/reference/formats.md describes both."""

import json
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

from engine.errors import InputError
from engine.formats.containers.files import NamedFile, check_size
from morphoscope.locations import ASSETS
from morphoscope.stage.deflating import MAX_TEXT, deflated_text, inflated_bytes
from morphoscope.workspace.links import sets_in

VERSION = 1
MOST_STOPS = 100
LONGEST_TITLE, LONGEST_CAPTION = 80, 300
_MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Stop:
    page: str
    link: str
    caption: str = ""
    play: bool = False  # the page's player starts on arrival

    @property
    def stored(self) -> str:
        """The id of the stored scene that its link names, if any."""
        return dict(parse_qsl(self.link)).get("stored", "")

    @property
    def items(self) -> set[str]:
        return set[str]().union(*sets_in(self.link))


@dataclass(frozen=True)
class Tour:
    title: str = "Your tour"
    stops: tuple[Stop, ...] = ()

    def to_file(self) -> bytes:
        return json.dumps({"version": VERSION, **asdict(self)}, indent=1, ensure_ascii=False).encode()

    def to_text(self) -> str:
        text = deflated_text(self.to_file())
        _check_stops(len(self.stops))
        if len(text) > MAX_TEXT:
            raise InputError(
                "The tour would grow too long for a link. Store its long drawings first, under Share."
            )
        return text

    @classmethod
    def from_text(cls, text: str) -> "Tour":
        """No text is the empty tour."""
        try:
            return cls.from_file(NamedFile("The tour", inflated_bytes(text, _MAX_BYTES))) if text else cls()
        except ValueError as error:
            raise InputError(
                "The tour in this link is damaged or cut short. Ask for the link again."
            ) from error

    @classmethod
    def from_file(cls, file: NamedFile) -> "Tour":
        check_size(file.name, len(file.data), _MAX_BYTES)
        try:
            described = json.loads(file.data)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{file.name} is not JSON ({error}). Choose a tour saved from this page."
            ) from None
        match described:
            case {"version": int(version)} if version > VERSION:
                raise InputError(
                    f"{file.name} is in format {version}, from a newer Morphoscope. Upgrade to open it."
                )
            case {"version": int(), "title": str(title), "stops": list(stops)}:
                _check_stops(len(stops))
                read = (_stop(stop, f"Stop {number} of {file.name}") for number, stop in enumerate(stops, 1))
                return cls(_line(title, LONGEST_TITLE, f"The title of {file.name}"), tuple(read))
        raise InputError(f'{file.name} is not a tour: it needs a "version", a "title" and "stops".')


def _check_stops(count: int) -> None:
    if count > MOST_STOPS:
        raise InputError(f"A tour may have {MOST_STOPS} stops at most. Remove one first.")


def _stop(described: Any, name: str) -> Stop:
    match described:
        case {"page": str(page), "link": str(link)} if f"{page}{link}".isprintable():
            caption, play = described.get("caption", ""), described.get("play", False)
            if isinstance(caption, str) and isinstance(play, bool):
                return Stop(page, link, _line(caption, LONGEST_CAPTION, f"{name} has a caption that"), play)
    raise InputError(f'{name} needs a "page" and a "link" as text, and may have a "caption" and "play".')


def _line(text: str, most: int, name: str) -> str:
    if len(text) > most:
        raise InputError(f"{name} is over {most} characters long. Shorten it.")
    return " ".join(text.encode(errors="replace").decode().split())


@cache
def shipped_tours() -> dict[str, Tour]:
    paths = sorted((ASSETS / "tours").glob("*.json"))
    return {path.stem: Tour.from_file(NamedFile(path.name, path.read_bytes())) for path in paths}
