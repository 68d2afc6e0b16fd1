"""One stage's WebSocket: a request in, a frame out, and progress in between."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from starlette.websockets import WebSocket, WebSocketDisconnect

from engine.errors import InputError
from morphoscope.server import jobs, visitors
from morphoscope.server.answering import Answering
from morphoscope.server.inbox import Inbox, receive
from morphoscope.server.limits import STAGES_OF_A_VISIT, most_stages
from morphoscope.stage.request import Pointing
from morphoscope.stage.visit import Visit

_FASTEST_FRAME = 1 / 250  # seconds; above any screen's rate, so it slows only a runaway client
_HEARTBEAT = 1.0  # seconds; only a send shows that the visitor of a silent job has left
_LONGEST_GREETING = 600
_POLICY_VIOLATION, _TRY_LATER = 1008, 1013
_FULL = "This server is full. Waiting for a place…"

_stages: set[WebSocket] = set()


async def serve_stage(socket: WebSocket) -> None:
    """The first message is the browser's ticket."""
    await socket.accept()
    _stages.add(socket)
    # Starlette raises RuntimeError on a send to a socket that closed while the frame was being made.
    with suppress(WebSocketDisconnect, RuntimeError):
        try:
            await _admit(socket)
        except (InputError, TimeoutError) as refusal:
            await socket.close(_POLICY_VIOLATION, str(refusal))
        finally:
            _stages.discard(socket)


async def _admit(socket: WebSocket) -> None:
    if len(_stages) > most_stages():
        return await socket.close(_TRY_LATER, _FULL)
    greeting = await asyncio.wait_for(receive(socket), timeout=10)
    try:
        visit = visitors.admit(visitors.Ticket.parse(json.loads(greeting[:_LONGEST_GREETING])))
    except visitors.Full:
        return await socket.close(_TRY_LATER, _FULL)
    except ValueError:
        raise InputError("The message names no visit.") from None
    if jobs.watchers_of(visit).stages >= STAGES_OF_A_VISIT:
        return await socket.close(_TRY_LATER, _FULL)
    return await _converse(socket, visit)


async def _converse(socket: WebSocket, visit: Visit) -> None:
    watching, inbox, job = jobs.watchers_of(visit), Inbox(socket), None
    answering = Answering(socket, inbox)
    watching.sockets.add(socket)
    watching.stages += 1
    try:
        while True:
            request = await inbox.take()
            if isinstance(request, Pointing):
                await socket.send_json({"value": visit.value_under(request)})
                await asyncio.sleep(_FASTEST_FRAME)
                continue
            if visit.has_begun and job is None:  # it is as the visitor left it; the address may lag behind
                request = replace(request, link=None)
            started = time.monotonic()
            request = replace(request, hurried=jobs.is_crowded(), is_superseded=inbox.has_events)
            job = await jobs.start(visit, partial(answering.make, visit, request))
            await _report_until_done(socket, job, watching)
            await answering.send(job.result(), request.rate)
            await asyncio.sleep(started + _FASTEST_FRAME - time.monotonic())
    finally:
        inbox.close()
        watching.sockets.discard(socket)
        watching.left = time.monotonic()
        if job:  # it holds a thread, so it counts against the limits until it ends
            await asyncio.wait([job])
        watching.stages -= 1


async def _report_until_done(socket: WebSocket, job: asyncio.Future[bytes], watching: jobs.Watchers) -> None:
    """A quick frame travels alone: behind another small message, TCP would hold it back for 40 ms."""
    told, last_sent = None, time.monotonic()
    while not job.done():
        if watching.progress != told or time.monotonic() - last_sent > _HEARTBEAT:
            told, last_sent = watching.progress, time.monotonic()
            await socket.send_json(told or ("Working…", 0))
        await asyncio.wait([job], timeout=jobs.TURN)
