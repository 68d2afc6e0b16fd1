"""One stage's WebSocket: a request in, a frame out, and progress in between."""

import asyncio
import time
from collections import deque
from contextlib import suppress

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from engine.errors import InputError
from engine.progress import listening
from ui.stage.request import Request, parse_request
from ui.stage.visit import Visit, find_visit
from ui.stage.wire import FrameEncoder

_FASTEST_FRAME = 1 / 250  # seconds; above any screen's rate, so it slows only a runaway client
_PROGRESS_INTERVAL = 0.2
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
                await _answer(socket, visit, request, encoder)
                await asyncio.sleep(started + _FASTEST_FRAME - time.monotonic())
        except (InputError, TimeoutError) as refusal:
            await socket.close(_POLICY_VIOLATION, str(refusal))


async def _receive(socket: WebSocket) -> str:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or ""


async def _answer(socket: WebSocket, visit: Visit, request: Request, encoder: FrameEncoder) -> None:
    """If the visitor leaves, the job still runs to its end, and its result is cached for their return."""
    latest: deque[tuple[str, float]] = deque(maxlen=1)

    def work() -> bytes:
        with listening(lambda task, fraction: latest.append((task, fraction))):
            return encoder.encode(visit.respond(request), lossless=not request.moving)

    job = asyncio.ensure_future(run_in_threadpool(work))
    # A quick frame must travel alone: behind another small message, TCP holds it back for 40 ms.
    while (await asyncio.wait([job], timeout=_PROGRESS_INTERVAL))[1]:
        if latest:
            await socket.send_json(latest.pop())
    await socket.send_bytes(job.result())
