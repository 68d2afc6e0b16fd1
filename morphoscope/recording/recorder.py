"""Drawing a view with its dials at given values, and keeping each picture once."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha1
from typing import Any

from PIL import Image

from morphoscope.recording.dials import Dial, Values
from morphoscope.stage.detail import Originals
from morphoscope.stage.frame import Frame
from morphoscope.stage.onlooking import for_onlookers
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.stage.wire import FrameEncoder, Sent

Recorded = dict[str, Any]  # a frame as the browser takes it
Position = tuple[Values, ...]  # of each dial
Stills = dict[tuple[bytes, tuple[int, ...]], bytes]  # encoded pictures, by their pixels' digest and shape

_ALWAYS_EXACT = 100**2  # pixels; a picture so small is shown much enlarged
_QUALITY, _FINE_QUALITY = 72, 88
_LONGEST_WEBP = 16_383


class Recorder:
    def __init__(
        self,
        view: View,
        draw: Callable[[], Stage],
        dials: Sequence[Dial],
        exact_bytes: float = 0,
        stills: Stills | None = None,
    ) -> None:
        """`draw` draws the view as it is set. A fine frame's picture is lossless if that takes at most `exact_bytes`."""
        self.dials, self._exact_bytes = dials, exact_bytes
        self._view, self._draw = view, draw
        self._encoder, self._originals = FrameEncoder(self._image), Originals()
        self._images = {} if stills is None else stills
        self._lasts: dict[str, float] = {}  # of each player, whose run may grow or shrink with another dial

    def take(self, position: Position, *, fine: bool = False, whole_pictures: bool = False) -> Recorded:
        """whole_pictures: for the visitor's own browser, which keeps its zoom and its gestures."""
        moved = dict(zip(self.dials, position, strict=True))
        with self._view.settings.put_back():
            stage = self._drawn(moved)
            link = self._view.link(self._view.desk.read.keys())
        by_key = {control["key"]: control for control in stage.controls}
        controls = [by_key[dial.key] | {"place": "under"} for dial in self.dials if dial.key in by_key]
        shown = replace(stage, controls=controls) if whole_pictures else for_onlookers(stage, controls)
        self._encoder.forget()
        frame = Frame(shown, link=link, originals=self._originals.needed_by(stage))
        return self._encoder.describe(frame, lossless=fine)

    def _drawn(self, moved: Mapping[Dial, Values]) -> Stage:
        for dial, values in moved.items():
            if dial.kind != "player" and values != dial.start:
                dial.move(values)
        for dial, (step,) in ((dial, values) for dial, values in moved.items() if dial.kind == "player"):
            return self._played(dial, step)
        return self._draw()

    def _played(self, player: Dial, step: float) -> Stage:
        """The player keeps its share of the run."""
        first_last = player.axes[0].values[-1]
        last = self._lasts.get(player.key, first_last)
        player.move((round(step / first_last * last),))
        stage = self._draw()
        now = next((control["high"] for control in stage.controls if control["key"] == player.key), last)
        self._lasts[player.key] = now
        if now != last:
            player.move((round(step / first_last * now),))
            stage = self._draw()
        return stage

    def _image(self, sent: Sent) -> bytes:
        key = sha1(sent.pixels.tobytes(), usedforsecurity=False).digest(), sent.pixels.shape
        if key not in self._images:
            self._images[key] = _webp(Image.fromarray(sent.pixels), sent.lossless, self._exact_bytes)
        return self._images[key]


def _webp(image: Image.Image, fine: bool, exact_bytes: float) -> bytes:
    def saved(**options: Any) -> bytes:
        image.save(buffer := io.BytesIO(), "WEBP", **options)
        return buffer.getvalue()

    image.thumbnail((_LONGEST_WEBP, _LONGEST_WEBP))
    is_small = image.width * image.height <= _ALWAYS_EXACT
    if is_small or (fine and exact_bytes):
        exact = saved(lossless=True, quality=10, method=1)
        if is_small or len(exact) <= exact_bytes:
            return exact
    return saved(quality=_FINE_QUALITY if fine else _QUALITY, method=2)
