"""A frame as bytes: the length of a JSON header, the header, then the images and arrays it points to."""

import io
import json
import struct
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial
from math import inf
from typing import Any

import numpy as np
from PIL import Image

from engine.arrays import Array
from engine.image.crop import Crop
from engine.pixels import to_bytes
from morphoscope.glossary import TERMS
from morphoscope.stage.detail import Part
from morphoscope.stage.frame import Frame
from morphoscope.stage.panels import Message, Panel, Picture, Prose, Space
from morphoscope.stage.request import EXPORT_SIDES
from morphoscope.stage.rich_text import rich
from morphoscope.stage.sight import Sight
from morphoscope.stage.stage import Row

MAX_FRAME_BYTES = 32_000_000  # without downloads; three of the largest pictures as PNG, however noisy
_TOO_LARGE = "This view is too large to send. Choose a coarser setting, or export the result instead."
_SERVER_ONLY = {
    "image",
    "on_gesture",
    "on_scroll",
    "on_reset",
    "on_edit",
    "numbers",
    "reading",
    "whole",
    "sight",
}
_MOST_LOSSLESS = 1_200_000  # pixels of a rendering; a larger one rests as a fine JPEG
_MOST_HURRIED = 256**2  # the same for any picture, while the server is crowded


@dataclass(frozen=True)
class Sent:
    source: Array
    part: Part | None  # of the source; None for a rendering
    pixels: Array
    covers: Crop
    lossless: bool


def packed(header: object) -> bytes:
    """Equal images and arrays travel once."""
    blobs: dict[bytes, tuple[int, int]] = {}  # with the start and stop of each
    size = 0

    def attach(blob: bytes) -> tuple[int, int]:
        nonlocal size
        if blob not in blobs:
            blobs[blob] = (size, size := size + len(blob))
        return blobs[blob]

    def pointed_to(value: Any) -> Any:
        if isinstance(value, bytes):
            return {"$bytes": attach(value)}
        if isinstance(value, np.ndarray):
            return {"$floats": attach(value.astype("<f4").tobytes())}
        return _for_the_browser(value) if is_dataclass(value) else value.item()  # a NumPy scalar

    text = json.dumps(header, default=pointed_to, separators=(",", ":")).encode()
    return b"".join([struct.pack("<I", len(text)), text, *blobs])


def plain(value: Any) -> Any:
    """A copy made of dicts, lists and what `packed` takes whole."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [*map(plain, value)]
    if isinstance(value, np.ndarray):
        return value.astype("<f4")
    return plain(_for_the_browser(value)) if is_dataclass(value) else value


def _for_the_browser(value: Any) -> dict[str, Any]:
    kept = {
        field.name: getattr(value, field.name) for field in fields(value) if field.name not in _SERVER_ONLY
    }
    return {"kind": type(value).__name__.lower(), **kept}


def encoded(sent: Sent, *, hurried: bool = False) -> bytes:
    image, buffer = Image.fromarray(sent.pixels), io.BytesIO()
    if not sent.lossless:
        image.save(buffer, "JPEG", quality=90)
    elif image.width * image.height <= (_MOST_HURRIED if hurried else inf if sent.part else _MOST_LOSSLESS):
        image.save(buffer, "PNG", compress_level=1)
    else:
        image.save(buffer, "JPEG", quality=96, subsampling=0)
    return buffer.getvalue()


class FrameEncoder:
    """Remembers what one browser shows, to send only the images that changed."""

    def __init__(self, image_of: Callable[[Sent], object] = encoded) -> None:
        """`image_of` gives what a panel holds for a new image."""
        self._image_of = image_of
        self._sent: dict[str, Sent] = {}
        self._terms: dict[str, str] | None = TERMS  # until they have been sent

    def encode(self, frame: Frame, *, lossless: bool, hurried: bool = False, **more: object) -> bytes:
        """`more` is added to the header."""
        image_of = partial(encoded, hurried=True) if hurried else None
        return self.within_limit(
            frame, lambda shown: packed(self.describe(shown, lossless=lossless, image_of=image_of) | more)
        )

    def within_limit(self, frame: Frame, pack: Callable[[Frame], bytes]) -> bytes:
        """The frame packed, or else a refusal."""
        data = pack(frame)
        if len(data) - sum(len(content) for _, content in frame.files) <= MAX_FRAME_BYTES:
            return data
        self.forget()
        refusal = Row([Message(key="problem", paragraphs=[_TOO_LARGE])], 1, False)
        stage = replace(frame.stage, rows=[refusal], animating=False)
        return pack(replace(frame, stage=stage))

    def forget(self) -> None:
        """The next frame will hold all its images."""
        self._sent = {}

    def forget_only(self, keys: Collection[str]) -> None:
        self._sent = {key: sent for key, sent in self._sent.items() if key not in keys}

    def describe(
        self, frame: Frame, *, lossless: bool, image_of: Callable[[Sent], object] | None = None
    ) -> dict[str, Any]:
        image_of = image_of or self._image_of
        stage, before, self._sent = frame.stage, self._sent, {}
        terms, self._terms = self._terms, None
        lossless = lossless and not stage.animating
        rows = [
            vars(row)
            | {"panels": [self._panel(panel, frame, before, lossless, image_of) for panel in row.panels]}
            for row in stage.rows
        ]
        return {
            "rows": rows,
            "controls": stage.controls,
            "exports": [(key, export.label, export.sized) for key, export in stage.exports.items()],
            "export_sides": EXPORT_SIDES,
            "hint": stage.hint[:1].lower() + stage.hint[1:],  # it follows "Try:"
            "credit": stage.credit,
            "animating": stage.animating,
            "rough": stage.moving or stage.is_draft or not all(sent.lossless for sent in self._sent.values()),
            "link": frame.link,
            "notices": frame.notices,
            "files": frame.files,
            "keep": frame.keep,
            "clears": frame.clears,
            "unexported": frame.unexported,
            "go": frame.go,
            "ahead": frame.ahead,
            "presenting": stage.presenting,
            "heading": stage.heading,
            "caption": rich(stage.caption),
            "terms": terms,
            "keys": stage.keys,
            "prompts": stage.prompts,
            "dialog": frame.dialog and {"heading": frame.dialog.heading, "controls": frame.dialog.controls},
        }

    def _panel(
        self,
        panel: Panel,
        frame: Frame,
        before: dict[str, Sent],
        lossless: bool,
        image_of: Callable[[Sent], object],
    ) -> dict[str, Any]:
        described = _for_the_browser(panel) | {"handled": bool(getattr(panel, "on_gesture", None))}
        if sight := frame.stage.sights.get(panel.key):
            described["sight"] = {
                name: getattr(sight, name) for name in ("setting", "look", "zooms", "fills")
            }
        if isinstance(panel, Prose):
            described["paragraphs"] = [
                rich(" ".join(text.split()), ours=panel.ours) for text in panel.paragraphs
            ]
        if isinstance(panel, Picture):
            sight = frame.stage.sights[panel.key]
            source = frame.originals.get(panel.key, panel.image)
            sent, is_new = _to_send(panel, sight, source, before.get(panel.key), lossless)
            self._sent[panel.key] = sent
            described |= {
                "x_range": (sight.home.left, sight.home.right),
                "y_range": (sight.home.bottom, sight.home.top),
                "covers": (sent.covers.left, sent.covers.top, sent.covers.right, sent.covers.bottom),
                "image": image_of(sent) if is_new else None,
                "rendered": not sent.part,
                "sharpens": not sent.part or sent.part.step > 1 or sight.look.zoom > 1,
                "marks": panel.marks_for(sight.crop),
                "bar": panel.scale_bar(sight.crop),
                "reads": bool(panel.reading),
                "scrolls": bool(panel.on_scroll),
            }
        if isinstance(panel, Picture | Space):
            described["turned"] = bool(panel.on_reset)
        return described


def _to_send(
    picture: Picture, sight: Sight, source: Array, before: Sent | None, lossless: bool
) -> tuple[Sent, bool]:
    """What the browser should have, and whether it has not."""
    good = before if before and (before.lossless or not lossless) else None
    if picture.sight:
        part, pixels, covers = None, to_bytes(source), sight.crop
    else:
        seen, home = (crop.in_copy(picture.shape, source.shape) for crop in (sight.crop, sight.home))
        part = Part.needed(seen, home)
        if good and good.source is source and good.part and good.part.shows(seen, part.step):
            return good, False
        pixels, covers = part.of(source), part.crop.in_copy(source.shape, picture.shape)
    if good and (good.pixels is pixels or np.array_equal(good.pixels, pixels)):
        return Sent(source, part, pixels, covers, good.lossless), False
    return Sent(source, part, pixels, covers, lossless), True
