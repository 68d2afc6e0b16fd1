"""What Streamlit's own routes would let through: too many tabs, too many uploads, and facts about the server."""

import os
import re
from collections import Counter

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ui.locations import SHELL
from ui.server import housekeeping, sessions
from ui.server.connection import tell
from ui.server.guard import STREAM, is_personal, refuse
from ui.server.limits import most_tabs, upload_room

_UPLOAD = re.compile(r"/_stcore/upload_file/([^/]+)/")
_SHELL_PATH, _SHELL_NAME = os.fsencode(SHELL), os.fsencode(SHELL.name)


class Admission:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._tabs = 0
        self._arriving: Counter[str] = Counter()  # bytes, by session

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            async with housekeeping.running():
                return await self.app(scope, receive, send)
        path, headers = scope["path"], Headers(scope=scope)
        is_tab = scope["type"] == "websocket" and path.endswith(STREAM)
        if self._tabs >= most_tabs() and (is_tab or "text/html" in headers.get("accept", "")):
            text = f"This Morphoscope is full: it serves {most_tabs()} browser tabs at once. Try again in a minute."
            return await refuse(text, 503, scope, receive, send)
        if is_tab:
            return await self._serve_tab(scope, receive, send)
        if not is_personal():
            if path.endswith("/_stcore/metrics"):
                return await refuse("Not Found", 404, scope, receive, send)
            if scope.get("method") == "PUT" and (upload := _UPLOAD.search(path)):
                return await self._take_upload(upload[1], headers, scope, receive, send)
        return await self.app(scope, receive, send)

    async def _serve_tab(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_discreetly(message: Message) -> None:
            if discreet := without_server_files(message):
                await send(discreet)

        self._tabs += 1
        try:
            await self.app(scope, receive, send_discreetly)
        finally:
            self._tabs -= 1

    async def _take_upload(
        self, session: str, headers: Headers, scope: Scope, receive: Receive, send: Send
    ) -> None:
        if "content-length" not in headers or "transfer-encoding" in headers:
            return await refuse("An upload must state its length.", 411, scope, receive, send)
        size = int(headers["content-length"])
        if refusal := self._make_room(session, size):
            for visit in sessions.visits_of(session):
                await tell(visit, refusal)
            while (await receive()).get("more_body"):
                pass  # a sender that is cut off sees a broken connection, and not the answer
            return await refuse(refusal, 413, scope, receive, send)
        self._arriving += Counter({session: size})
        try:
            return await self.app(scope, receive, send)
        finally:
            self._arriving -= Counter({session: size})

    def _make_room(self, session: str, size: int) -> str | None:
        """Tabs that were closed lose their uploads before a visitor who is here is refused."""
        held = {other: sessions.held_bytes(other) for other in sessions.session_ids()}
        if held.get(session, 0) + self._arriving[session] + size > upload_room() / 2:
            return (
                f"This server holds {upload_room() / 2e6:,.0f} MB of uploads for one browser tab, and that file would "
                "pass it. Remove earlier files, or reload the page to drop them all."
            )
        lacking = sum(held.values()) + self._arriving.total() + size - upload_room()
        for other in filter(held.get, sessions.absent()) if session in held else ():
            if lacking > 0:
                sessions.close(other)
                housekeeping.note_garbage()
                lacking -= held[other]
        if lacking > 0:
            return "This server's room for uploads is taken by other visitors. Try again later, or use a smaller file."
        return None


def without_server_files(message: Message) -> Message | None:
    """Streamlit tells every browser where its script lies, and lists the checkout's files if asked.

    The path is overwritten by as many bytes, which keeps a message valid whatever its format. The list is
    the only other message that names the script, and is dropped.
    """
    data = message.get("bytes") or b""
    if _SHELL_NAME not in data:
        return message
    masked = data.replace(_SHELL_PATH, b"-" * len(_SHELL_PATH))
    return None if _SHELL_NAME in masked else {**message, "bytes": masked}
