"""A setting that holds strokes, with undo."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import lru_cache

from engine.errors import InputError
from ui.stage.settings import Settings
from ui.stage.strokes import Stroke, decode_strokes, encode_strokes


class Drawing:
    def __init__(self, settings: Settings, key: str, step_key: str, most: int) -> None:
        """`step_key` is the player's setting, which undo restores too; `most` bounds the number of strokes."""
        self._settings, self._key, self._step_key, self._most = settings, key, step_key, most
        self._earlier: deque[dict[str, str]] = deque(maxlen=100)
        self._decode = lru_cache(1)(lambda text: tuple(decode_strokes(text)))

    def strokes(self, default: Sequence[Stroke], fits: Callable[[Stroke], bool]) -> tuple[Stroke, ...]:
        """The same objects for as long as the drawing stays the same, so results can be cached on them."""

        def parse(text: str) -> tuple[Stroke, ...] | None:
            strokes = self._decode(text)
            return strokes if len(strokes) <= self._most and all(map(fits, strokes)) else None

        return self._settings.read(self._key, encode_strokes(default), parse)

    def replace(self, strokes: Sequence[Stroke]) -> None:
        if len(strokes) > self._most:
            raise InputError(f"There can be {self._most} at most. Erase one first.")
        text = encode_strokes(strokes)
        self._earlier.append(self._settings.texts(self._key, self._step_key))
        self._settings[self._key] = text

    @property
    def can_undo(self) -> bool:
        return bool(self._earlier)

    def undo(self) -> None:
        if self._earlier:
            self._settings.forget(self._key, self._step_key)
            for key, text in self._earlier.pop().items():
                self._settings[key] = text

    def forget(self) -> None:
        self._earlier.clear()
        self._settings.forget(self._key, self._step_key)
