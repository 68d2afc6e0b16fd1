"""Making one socket's frames, and sending them as suits its link."""

import time
from copy import copy

from starlette.websockets import WebSocket

from morphoscope.server.inbox import Inbox
from morphoscope.stage.narrow import NarrowEncoder
from morphoscope.stage.request import Request
from morphoscope.stage.visit import Visit
from morphoscope.stage.wire import FrameEncoder

_PIECE_SECONDS = 0.04
_SHARE = 0.85  # of the link, for pieces; its rate is only an estimate


class Answering:
    def __init__(self, socket: WebSocket, inbox: Inbox) -> None:
        self._socket, self._inbox = socket, inbox
        self._narrow = NarrowEncoder(FrameEncoder())
        self._without: NarrowEncoder | None = None  # as it was before a frame that may be given up

    def make(self, visit: Visit, request: Request) -> bytes:
        frame = visit.respond(request)
        more = {"answered": self._inbox.taken, "seconds": round(time.monotonic() - self._inbox.arrival, 3)}
        more["crowded"] = request.hurried
        if request.rate is None:
            self._narrow = NarrowEncoder(encoder := self._narrow.encoder)
            return encoder.encode(frame, lossless=not request.moving, hurried=request.hurried, **more)
        is_news = request.events or request.link is not None or frame.is_news or self._inbox.taken == 1
        only_sharpens = bool(request.rate) and not (is_news or request.moving or frame.stage.animating)
        self._without = copy(self._narrow) if only_sharpens else None
        return self._narrow.encode(
            frame, request.rate, may_be_long=only_sharpens, hurried=request.hurried, **more
        )

    async def send(self, data: bytes, rate: float | None) -> None:
        """On a slow link a frame is announced, so that the browser can time its arrival.

        One that only sharpens goes in pieces, no faster than the link takes them, and the next request ends it.
        """
        if rate is None:
            return await self._socket.send_bytes(data)
        piece = round(rate * _PIECE_SECONDS) if self._without else len(data)
        seconds = time.monotonic() - self._inbox.arrival
        await self._socket.send_json({"coming": len(data), "whole": len(data) <= piece, "seconds": seconds})
        for start in range(0, len(data), piece):
            if start and self._without and not await self._inbox.stays_empty(_PIECE_SECONDS / _SHARE):
                self._narrow = self._without
                break
            await self._socket.send_bytes(data[start : start + piece])
        return None
