"""What a stage has asked and not yet been answered. Requests that have gathered get one frame, so none queues."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace

from starlette.websockets import WebSocket, WebSocketDisconnect

from morphoscope.stage.request import MAX_EVENTS, Pointing, Request, parse_request

_MOST_WAITING = 16  # more than a browser keeps in flight; past it, the socket is left unread


async def receive(socket: WebSocket) -> str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or ""


class Inbox:
    def __init__(self, socket: WebSocket) -> None:
        self.taken = 0  # requests, in all
        self.arrival = 0.0  # of the last that was taken
        self._waiting: deque[tuple[float, Request | Pointing | Exception]] = deque()
        self._filled, self._room = asyncio.Event(), asyncio.Semaphore(_MOST_WAITING)
        self._reading = asyncio.create_task(self._read(socket))

    def close(self) -> None:
        self._reading.cancel()

    def has_events(self) -> bool:
        """For a frame's thread."""
        return any(isinstance(message, Request) and message.events for _, message in self._waiting.copy())

    async def stays_empty(self, seconds: float) -> bool:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._filled.wait(), seconds)
        return not self._waiting

    async def take(self) -> Request | Pointing:
        """Raises what reading raised, in its turn."""
        await self._filled.wait()
        message = self._pop()
        while isinstance(message, Request) and self._waiting:
            later = self._waiting[0][1]
            if not isinstance(later, Request) or later.link is not None:
                break
            if len(events := message.events + later.events) > MAX_EVENTS:
                break
            self._pop()
            sizes = message.sizes if later.sizes is None else later.sizes
            message = replace(message, events=events, moving=later.moving, sizes=sizes, rate=later.rate)
        return message

    def _pop(self) -> Request | Pointing:
        self.arrival, message = self._waiting.popleft()
        self._room.release()
        if not self._waiting:
            self._filled.clear()
        if isinstance(message, Exception):
            raise message
        self.taken += isinstance(message, Request)
        return message

    async def _read(self, socket: WebSocket) -> None:
        message: Request | Pointing | Exception | None = None
        while not isinstance(message, Exception):
            await self._room.acquire()
            try:
                message = parse_request(await receive(socket))
            except Exception as ending:
                message = ending
            self._waiting.append((time.monotonic(), message))
            self._filled.set()
