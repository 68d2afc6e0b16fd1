"""One stage's WebSocket: a request in, a frame out, and progress in between."""

import asyncio
import json
import time
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from engine.errors import InputError
from engine.progress import listening
from ui.stage.request import Request, parse_request
from ui.stage.visit import Visit, find_visit
from ui.stage.wire import FrameEncoder

_FASTEST_FRAME = 1 / 250  # seconds; above any screen's rate, so it slows only a runaway client
_PROGRESS_INTERVAL = 0.1
_POLICY_VIOLATION = 1008


async def serve_stage(socket: WebSocket) -> None:
    """The first message is the visit's token, which stays out of URLs and so out of proxies' logs."""
    await socket.accept()
    # Starlette raises RuntimeError on a send to a socket that closed while the frame was being made.
    with suppress(WebSocketDisconnect, RuntimeError):
        try:
            visit = find_visit(await asyncio.wait_for(_receive(socket), timeout=10))
            encoder = FrameEncoder()
            while True:
                request = parse_request(await _receive(socket))
                started = time.monotonic()
                progress = _ProgressSender(socket)
                await socket.send_bytes(await run_in_threadpool(_answer, visit, request, encoder, progress))
                await asyncio.sleep(started + _FASTEST_FRAME - time.monotonic())
        except (InputError, TimeoutError) as refusal:
            await socket.close(_POLICY_VIOLATION, str(refusal))


async def _receive(socket: WebSocket) -> str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or ""


class _ProgressSender:
    """Passes a worker thread's progress to the browser, a few times a second."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket
        self._loop = asyncio.get_running_loop()
        self._last = time.monotonic()

    def __call__(self, task: str, fraction: float) -> None:
        if time.monotonic() - self._last > _PROGRESS_INTERVAL or fraction == 0:
            self._last = time.monotonic()
            asyncio.run_coroutine_threadsafe(self._send(json.dumps([task, fraction])), self._loop)

    async def _send(self, text: str) -> None:
        # The job goes on without its visitor: its result is cached for their return.
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.send_text(text)


def _answer(visit: Visit, request: Request, encoder: FrameEncoder, progress: _ProgressSender) -> bytes:
    with listening(progress):
        return encoder.encode(visit.respond(request), lossless=not request.moving)
