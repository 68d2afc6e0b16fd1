"""Who may open a socket."""

from ipaddress import ip_address
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_personal() -> bool:
    """Whether the only visitor is the person at this machine: loopback, with no proxy's name allowed."""
    return is_loopback(st.get_option("server.address")) and not st.get_option("server.allowedHosts")


def _is_welcome(headers: Headers) -> bool:
    host = headers.get("host", "")
    try:
        # Another site can point its own name at 127.0.0.1, and then Origin and Host agree.
        if is_personal() and not is_loopback(urlsplit(f"//{host}").hostname):
            return False
        return "origin" not in headers or urlsplit(headers["origin"]).netloc == host
    except ValueError:
        return False


class SameSiteSockets:
    """Refuses WebSockets opened by other sites' pages.

    It covers Streamlit's socket too, whose own check of a foreign Origin makes a request to the internet.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = scope["type"] == "websocket" and not _is_welcome(Headers(scope=scope))
        await (WebSocketClose(code=1008) if refused else self.app)(scope, receive, send)
