"""Frames for a slow link: only what changed, deflated, and within the bytes that the link carries in time."""

import zlib
from copy import copy
from typing import Any

from morphoscope.stage.changes import changes
from morphoscope.stage.frame import Frame
from morphoscope.stage.squeezing import Squeezer, round_marks
from morphoscope.stage.wire import FrameEncoder, Sent, encoded, packed, plain

_MOVING_SECONDS, _STILL_SECONDS = 1 / 16, 0.25  # that a frame may take of the link
_LEAST_FOR_PICTURES = 0.25  # of a frame's allowance, however large its header


class NarrowEncoder:
    """A picture sharpens in three stages: as it moves, as it stops, and then without loss."""

    def __init__(self, encoder: FrameEncoder) -> None:
        self.encoder = encoder
        self._header: Any = None  # as the browser has it
        self._coarse: frozenset[str] = frozenset()  # pictures that were last sent in motion
        self._squeezer = Squeezer()

    def __copy__(self) -> "NarrowEncoder":
        """To go back to, if the next frame is not sent after all."""
        twin = NarrowEncoder(self.encoder)
        vars(twin).update(vars(self), encoder=copy(self.encoder))
        return twin

    def encode(self, frame: Frame, rate: float, *, may_be_long: bool, hurried: bool, **more: object) -> bytes:
        """`rate` is the link's, in bytes a second, or 0 if it is not known. `more` is added to the header."""
        before, moving = self._header, frame.stage.moving or frame.stage.animating
        lossless = not moving and (not rate or (may_be_long and not self._coarse))
        if not moving:
            self.encoder.forget_only(self._coarse)
            self._coarse = frozenset()

        def pack(shown: Frame) -> bytes:
            header = plain(self.encoder.describe(shown, lossless=lossless, image_of=_Unsent) | more)
            panels = [panel for row in header["rows"] for panel in row["panels"]]
            new = {panel["key"]: panel["image"].sent for panel in panels if panel.get("image")}
            pictures = [panel for panel in panels if panel["key"] in new]
            for panel in pictures:
                panel["image"] = None
            if moving:
                self._coarse |= new.keys()
                for panel in panels:
                    round_marks(panel)
            if lossless or not rate:
                images = [encoded(sent, hurried=hurried) for sent in new.values()]
            else:
                allowance = rate * (_MOVING_SECONDS if moving else _STILL_SECONDS)
                left = max(
                    allowance - len(_deflated(packed(changes(before, header)))),
                    _LEAST_FOR_PICTURES * allowance,
                )
                squeezer = self._squeezer if moving else Squeezer()
                images = squeezer.fit([sent.pixels for sent in new.values()], left)
            for panel, image in zip(pictures, images, strict=True):
                panel["image"] = image
            self._header = header
            return packed(changes(before, header))

        return _deflated(self.encoder.within_limit(frame, pack))


class _Unsent:
    """Stands for an image until it is known how many bytes are left for it."""

    def __init__(self, sent: Sent) -> None:
        self.sent = sent


def _deflated(data: bytes) -> bytes:
    return zlib.compress(data, 6 if len(data) < 200_000 else 1)
