"""The route by which browsers fetch a lead control's frames, and the lines of them that are kept."""

import asyncio
import json
import logging
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from threading import Lock
from typing import Any
from weakref import WeakSet

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from engine.errors import InputError
from morphoscope.recording.ahead import Lead, Line, Sizes
from morphoscope.server import jobs, visitors
from morphoscope.stage.view import View, reported
from morphoscope.stage.visit import Visit

_MOST_BYTES, _MOST_LINES = 200e6, 1_000  # of public lines
_OWN_LINES = 2
_LONGEST_ASKING, _STALLED = 2_000, 10.0  # bytes, seconds
_NEVER, _LATER = 204, 202

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class _Kept:
    line: Line
    subject: str
    sizes: Sizes
    wanted_by: WeakSet[Visit] = field(default_factory=WeakSet)
    recording: Lock = field(default_factory=Lock)


Shelf = OrderedDict[str, _Kept]  # the longest unused first

_public: Shelf = OrderedDict()
_shelving = Lock()
_for_several = asyncio.Lock()
_asking: WeakSet[Visit] = WeakSet()


async def give_ahead(request: Request) -> Response:
    with suppress(ClientDisconnect, TimeoutError):
        try:
            visit, key, identity, part = _parsed(await asyncio.wait_for(_body(request), _STALLED))
        except InputError as refusal:
            return PlainTextResponse(str(refusal), 422, {"Connection": "close"})
        if visit in _asking:
            return Response(status_code=_LATER)
        _asking.add(visit)
        try:
            return await _answer(visit, key, identity, part)
        finally:
            _asking.discard(visit)
    return Response(status_code=408)


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _LONGEST_ASKING:
            raise InputError("The message is too long.")
    return body


def _parsed(body: bytes) -> tuple[Visit, str, str, int]:
    asked: Any = None
    with suppress(ValueError, RecursionError):
        asked = json.loads(body)
    match asked:
        case {"key": str(key), "line": str(identity), "part": int(part)} if part >= 0:
            return visitors.find(visitors.Ticket.parse(asked))[1], key, identity, part
    raise InputError("The message asks for no frames.")


async def _answer(visit: Visit, key: str, identity: str, part: int) -> Response:
    """What has been recorded takes no turn. Nor does recording for several, which relieves the queue."""
    kept = _public.get(identity) or visit.own_lines.get(identity)
    if kept and part < len(kept.line.parts):
        return _sent(kept.line.parts[part])
    if kept and kept.recording.locked():
        return Response(status_code=_LATER)
    work = partial(_record, visit, key, identity, part)
    if kept and len(kept.wanted_by) > 1 and not _for_several.locked():
        async with _for_several:
            answer = await jobs.at_once(visit, work)
    else:
        answer = await (await jobs.start(visit, work))
    return _sent(answer) if len(answer) > 1 else Response(status_code=_LATER if answer else _NEVER)


def _sent(data: bytes) -> Response:
    return Response(data, media_type="application/octet-stream", headers={"Cache-Control": "no-store"})


def _record(visit: Visit, key: str, identity: str, part: int) -> bytes:
    """The part; or one byte if it may be had later, or none if never."""
    with reported(_log.debug), visit.lent() as (view, shown):
        lead = Lead.of(view, shown, key) if isinstance(view, View) else None
        if lead and lead.is_public:
            lead = replace(lead, sizes=_shared_sizes(lead, identity))
        if not lead or identity not in ("", lead.identity):
            return b""
        kept = _shelved(_public if lead.is_public else visit.own_lines, lead)
        kept.wanted_by.add(visit)
        # In a crowd, frames that only one visitor wants would cost the others more than they save.
        is_worth_it = not jobs.is_crowded() or len(kept.wanted_by) > 1
        if part == len(kept.line.parts) and is_worth_it and kept.recording.acquire(blocking=False):
            try:
                if part == len(kept.line.parts) and not kept.line.is_whole:
                    visit.has_strayed = True
                    kept.line.extend(lead)
            finally:
                kept.recording.release()
        if part < len(kept.line.parts):
            return kept.line.parts[part]
        return b"?" if part == len(kept.line.parts) and not kept.line.is_whole else b""
    return b""


def _shared_sizes(lead: Lead, identity: str) -> Sizes:
    """A crowd joins the line that is furthest on, whatever screen it was begun for."""
    with _shelving:
        alike = {name: kept for name, kept in _public.items() if kept.subject == lead.subject}
    own = alike.get(identity or lead.identity)
    if own and (identity or own.line.is_whole):
        return own.sizes
    if identity or not alike or not jobs.is_crowded():
        return lead.sizes
    return max(alike.values(), key=lambda kept: (kept.line.is_whole, len(kept.line.parts))).sizes


def _shelved(shelf: Shelf, lead: Lead) -> _Kept:
    identity = lead.identity
    with _shelving:
        kept = shelf.setdefault(identity, _Kept(Line(identity), lead.subject, lead.sizes))
        shelf.move_to_end(identity)
        most = _MOST_LINES if shelf is _public else _OWN_LINES
        while len(shelf) > most or (
            len(shelf) > 1 and sum(each.line.size for each in shelf.values()) > _MOST_BYTES
        ):
            shelf.popitem(last=False)
        return kept
