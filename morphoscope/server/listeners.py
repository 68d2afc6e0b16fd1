"""A listener's WebSocket: the hall's newest issue goes out whenever the listener is ready for one."""

import asyncio
import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.websockets import WebSocket, WebSocketDisconnect

from morphoscope.following.hall import Hall, hall_named, sentence
from morphoscope.following.issues import Issue, Issuer
from morphoscope.server.limits import most_followers

RATE = 20  # issues a second, at most
WINDOW = 2  # issues on their way to one listener
_BETWEEN_QUESTIONS = 0.2  # seconds
_ENDED, _POLICY_VIOLATION, _TRY_LATER = 1000, 1008, 1013
_NO_HALL = "Nobody is sharing a view at this link now. If the talk goes on, scan the speaker's code again."
_FAULT = "This view could not be sent. Please look at the speaker's screen."

_encoding = ThreadPoolExecutor(1, thread_name_prefix="hall")
_sockets: set[WebSocket] = set()
_log = logging.getLogger(__name__)


class _Listener:
    def __init__(self, socket: WebSocket) -> None:
        self.socket = socket
        self.unacknowledged = 0
        self.news = asyncio.Event()

    async def send_issues(self, broadcast: "_Broadcast") -> None:
        last = None
        while not broadcast.hall.farewell:
            if (issue := broadcast.issue) and issue is not last and self.unacknowledged < WINDOW:
                message, last = issue.after(last), issue
                self.unacknowledged += 1
                await self.socket.send_bytes(message)
            else:
                await self.news.wait()
                self.news.clear()
        await self.socket.close(_ENDED, broadcast.hall.farewell)

    async def hear(self, hall: Hall) -> None:
        while True:
            text = await _receive(self.socket)
            if text == "seen" and self.unacknowledged:
                if self.unacknowledged == WINDOW:
                    self.news.set()
                self.unacknowledged -= 1
            elif text == "where":
                await self.socket.send_text(hall.place)
                await asyncio.sleep(_BETWEEN_QUESTIONS)
            else:
                return await self.socket.close(_POLICY_VIOLATION, "A listener can only watch.")


class _Broadcast:
    """It lasts only while somebody listens, so nothing is encoded for nobody, and no issue is ever stale."""

    def __init__(self, hall: Hall) -> None:
        self.hall = hall
        self._issue: Issue | None = None
        self._cuts = -1
        self.listeners: set[_Listener] = set()
        self.running = asyncio.create_task(self._run())

    @property
    def issue(self) -> Issue | None:
        return self._issue if self._cuts == self.hall.cuts else None

    async def _run(self) -> None:
        loop, issuer, frame = asyncio.get_running_loop(), Issuer(), None
        while not self.hall.farewell:
            began = time.monotonic()
            if self.hall.frame is not frame or not self.issue:
                cuts, frame = self.hall.cuts, self.hall.frame
                try:
                    issue = await loop.run_in_executor(_encoding, issuer.issue, frame)
                except Exception:
                    _log.exception("A frame could not be made for listeners")
                    issuer = Issuer()
                    issue = issuer.issue(sentence(_FAULT))
                self._issue, self._cuts = issue, cuts
                self._wake()
            await asyncio.sleep(began + 1 / RATE - time.monotonic())
        self._wake()

    def _wake(self) -> None:
        for listener in self.listeners:
            listener.news.set()


_broadcasts: dict[Hall, _Broadcast] = {}


@contextmanager
def _joined(hall: Hall, listener: _Listener) -> Iterator[_Broadcast]:
    broadcast = _broadcasts.get(hall) or _broadcasts.setdefault(hall, _Broadcast(hall))
    broadcast.listeners.add(listener)
    hall.listeners += 1
    try:
        yield broadcast
    finally:
        broadcast.listeners.remove(listener)
        hall.listeners -= 1
        if not broadcast.listeners:
            _broadcasts.pop(hall).running.cancel()


async def serve_listener(socket: WebSocket) -> None:
    """The first message is the hall's id."""
    await socket.accept()
    _sockets.add(socket)
    # Starlette raises RuntimeError on a send to a socket that has closed.
    with suppress(WebSocketDisconnect, RuntimeError):
        try:
            await _admit(socket)
        except TimeoutError:
            await socket.close(_POLICY_VIOLATION, "The message names no hall.")
        finally:
            _sockets.discard(socket)


async def _admit(socket: WebSocket) -> None:
    if len(_sockets) > most_followers():
        full = f"This server lets {most_followers()} listeners follow at once. Waiting for a place…"
        return await socket.close(_TRY_LATER, full)
    if not (hall := hall_named(await asyncio.wait_for(_receive(socket), timeout=10))):
        return await socket.close(_ENDED, _NO_HALL)
    return await _attend(socket, hall)


async def _attend(socket: WebSocket, hall: Hall) -> None:
    with _joined(hall, listener := _Listener(socket)) as broadcast:
        tasks = [asyncio.create_task(each) for each in (listener.send_issues(broadcast), listener.hear(hall))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
        await asyncio.gather(*done)


async def _receive(socket: WebSocket) -> str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or ""


async def attendance(request: Request) -> Response:
    """The id comes in a header, which proxies do not log. On a 404, a proxy may ask its other replicas."""
    hall = hall_named(request.headers.get("morphoscope-hall", ""))
    return JSONResponse(hall and hall.attendance, 200 if hall else 404, {"Cache-Control": "no-store"})
