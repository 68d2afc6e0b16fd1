"""Hand work on a set, which a link holds by each member's place and the ledger under each member."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from morphoscope.stage.strokes import Stroke, decode_strokes, encode_strokes
from morphoscope.workspace.ledger import Texts


class ByMember(Protocol):
    def split(self, texts: Texts, count: int) -> list[Texts]: ...

    def join(self, parts: Sequence[Texts]) -> Texts: ...


class Tagged:
    """One setting of strokes, whose first tag is the member's place."""

    def __init__(self, key: str) -> None:
        self._key = key

    def split(self, texts: Texts, count: int) -> list[Texts]:
        parts: list[list[Stroke]] = [[] for _ in range(count)]
        for stroke in self._strokes(texts):
            if stroke.tags and 0 <= stroke.tags[0] < count:
                parts[stroke.tags[0]].append(Stroke(stroke.points, stroke.tags[1:]))
        return [{self._key: encode_strokes(strokes)} if strokes else {} for strokes in parts]

    def join(self, parts: Sequence[Texts]) -> Texts:
        strokes = [
            Stroke(stroke.points, (place, *stroke.tags))
            for place, part in enumerate(parts)
            for stroke in self._strokes(part)
        ]
        return {self._key: encode_strokes(strokes)} if strokes else {}

    def _strokes(self, texts: Texts) -> list[Stroke]:
        if self._key in texts:
            with suppress(ValueError):  # the scene complains of it when it reads the setting
                return decode_strokes(texts[self._key])
        return []


class Numbered:
    """A setting for each member, named `prefix` and its place."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def split(self, texts: Texts, count: int) -> list[Texts]:
        keys = (f"{self._prefix}{place}" for place in range(count))
        return [{self._prefix: texts[key]} if key in texts else {} for key in keys]

    def join(self, parts: Sequence[Texts]) -> Texts:
        prefix = self._prefix
        return {f"{prefix}{place}": part[prefix] for place, part in enumerate(parts) if prefix in part}
