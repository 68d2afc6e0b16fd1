"""The route by which files come: the length of a JSON manifest, the manifest, then each file's bytes."""

import asyncio
import json
from contextlib import suppress
from io import BytesIO
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from morphoscope.server import visitors
from morphoscope.server.limits import FILES_AT_ONCE

_LONGEST_MANIFEST = 8_000_000
_LONGEST_NAME = 1_000
_STALLED = 60.0  # seconds without a byte, after which the room that was held is given back
_MALFORMED = "The upload is not in the stage's form."


class _Body:
    def __init__(self, request: Request) -> None:
        self._chunks, self._rest = request.stream(), memoryview(b"")

    async def read(self, size: int) -> bytes:
        gathered = BytesIO()
        while lacking := size - gathered.tell():
            if not self._rest:
                self._rest = memoryview(await asyncio.wait_for(anext(self._chunks, b""), _STALLED))
            if not self._rest:
                raise InputError("The upload was cut short. Give the files again.")
            gathered.write(self._rest[:lacking])
            self._rest = self._rest[lacking:]
        return gathered.getvalue()


async def take_files(request: Request) -> Response:
    """With `?ask`, the manifest comes alone, to learn at once whether the files would be refused."""
    with suppress(ClientDisconnect, TimeoutError):
        try:
            await _take(_Body(request), only_asking="ask" in request.query_params)
        except InputError as refusal:
            return PlainTextResponse(str(refusal), 422, {"Connection": "close"})
        return Response(status_code=204)
    return Response(status_code=408)


async def _take(body: _Body, *, only_asking: bool) -> None:
    length = int.from_bytes(await body.read(4), "little")
    if length > _LONGEST_MANIFEST:
        raise InputError(f"That is too many files. {FILES_AT_ONCE:,} at once is the most.")
    try:
        manifest = json.loads(await body.read(length))
    except (ValueError, RecursionError):
        raise InputError(_MALFORMED) from None
    visitor, visit = visitors.find(visitors.Ticket.parse(manifest))
    slot, listed = _contents(manifest)
    with visitor.receiving(length + sum(size for _, size in listed)):
        if not only_asking:
            visit.arrived.append((slot, [NamedFile(name, await body.read(size)) for name, size in listed]))


def _contents(manifest: Any) -> tuple[str, list[tuple[str, int]]]:
    def entry(described: Any) -> tuple[str, int]:
        match described:
            case [str(name), int(size)] if size >= 0:
                return "".join(filter(str.isprintable, name[-_LONGEST_NAME:])), size
        raise InputError(_MALFORMED)

    match manifest:
        case {"slot": str(slot), "files": [_, *_] as files} if slot.isprintable():
            if len(files) > FILES_AT_ONCE:
                raise InputError(f"That is {len(files):,} files, and {FILES_AT_ONCE:,} at once is the most.")
            return slot, [*map(entry, files)]
    raise InputError(_MALFORMED)
