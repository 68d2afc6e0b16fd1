"""A tour, as a JSON file and as link text. docs/reference/formats.md describes both."""

import json
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from engine.errors import InputError
from engine.formats.containers.files import NamedFile, check_size
from morphoscope.locations import ASSETS
from morphoscope.stage.deflating import MAX_TEXT, deflated_text, inflated_bytes
from morphoscope.tours.stop import Stop, described, read_stop, read_words

VERSION = 2
MOST_STOPS = 100
MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Tour:
    title: str = "Your tour"
    stops: tuple[Stop, ...] = ()

    @property
    def has_notes(self) -> bool:
        return any(stop.notes for stop in self.stops)

    def without_notes(self) -> "Tour":
        return replace(self, stops=tuple(replace(stop, notes="") for stop in self.stops))

    def to_file(self) -> bytes:
        whole = {"version": VERSION, "title": self.title, "stops": [*map(described, self.stops)]}
        return json.dumps(whole, indent=1, ensure_ascii=False).encode()

    def to_text(self) -> str:
        text = deflated_text(self.to_file())
        _check_stops(len(self.stops))
        if len(text) > MAX_TEXT:
            raise InputError(
                "The tour would grow too long for a link. Shorten its text, or store its long drawings first, under Share."
            )
        return text

    @classmethod
    def from_text(cls, text: str) -> "Tour":
        """No text is the empty tour."""
        try:
            return cls.from_file(NamedFile("The tour", inflated_bytes(text, MAX_BYTES))) if text else cls()
        except ValueError as error:
            raise InputError(
                "The tour in this link is damaged or cut short. Ask for the link again."
            ) from error

    @classmethod
    def from_file(cls, file: NamedFile) -> "Tour":
        check_size(file.name, len(file.data), MAX_BYTES)
        try:
            given = json.loads(file.data)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{file.name} is not JSON ({error}). Choose a tour saved from this page."
            ) from None
        match given:
            case {"version": int(version)} if version > VERSION:
                raise InputError(
                    f"{file.name} is in format {version}, from a newer Morphoscope. Upgrade to open it."
                )
            case {"version": int(), "title": str(), "stops": list(stops)}:
                _check_stops(len(stops))
                read = (
                    read_stop(stop, f"Stop {number} of {file.name}") for number, stop in enumerate(stops, 1)
                )
                return cls(read_words(given, "title", file.name), tuple(read))
        raise InputError(f'{file.name} is not a tour: it needs a "version", a "title" and "stops".')


def _check_stops(count: int) -> None:
    if count > MOST_STOPS:
        raise InputError(f"A tour may have {MOST_STOPS} stops at most. Remove one first.")


@lru_cache(16)
def decoded(text: str) -> Tour:
    return Tour.from_text(text)


@lru_cache(16)
def without_notes(text: str) -> str:
    return decoded(text).without_notes().to_text() if decoded(text).has_notes else text


@cache
def shipped_tours() -> dict[str, Tour]:
    paths = sorted((ASSETS / "tours").glob("*.json"))
    return {path.stem: Tour.from_file(NamedFile(path.name, path.read_bytes())) for path in paths}
