"""A setting that holds strokes drawn by hand."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache

from engine.errors import InputError
from morphoscope.stage.settings import Settings
from morphoscope.stage.strokes import Stroke, decode_strokes, encode_strokes
from morphoscope.workspace.members import Tagged


class Drawing:
    def __init__(
        self,
        settings: Settings,
        key: str,
        most: int,
        *,
        resets: Collection[str] = (),
        at: Collection[str] = (),
        by_member: bool = False,
    ) -> None:
        """`most` bounds the number of strokes, and `Desk.by_hand` explains the rest."""
        self._settings, self._key, self._most = settings, key, most
        self._decode = lru_cache(1)(lambda text: tuple(decode_strokes(text)))
        settings.desk.by_hand(key, resets=resets, at=at, by_member=Tagged(key) if by_member else None)

    def strokes(self, default: Sequence[Stroke], fits: Callable[[Stroke], bool]) -> tuple[Stroke, ...]:
        """The same objects for as long as the drawing stays the same, so results can be cached on them."""

        def parse(text: str) -> tuple[Stroke, ...] | None:
            strokes = self._decode(text)
            return strokes if len(strokes) <= self._most and all(map(fits, strokes)) else None

        return self._settings.read(self._key, encode_strokes(default), parse)

    def replace(self, strokes: Sequence[Stroke]) -> None:
        if len(strokes) > self._most:
            raise InputError(f"There can be {self._most} at most. Erase one first.")
        self._settings[self._key] = encode_strokes(strokes)
