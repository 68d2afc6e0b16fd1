"""Running app.py under uvicorn, for the `morphoscope` command."""

import logging
import os
import runpy
import socket
import webbrowser
from collections.abc import Sequence
from contextlib import chdir, suppress
from threading import Thread

import streamlit as st
import uvicorn
from starlette.types import ASGIApp

from engine.errors import InputError
from morphoscope.locations import ROOT
from morphoscope.server.framing import framing_hosts

_USUAL_PORTS = range(8501, 8601)
_EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_LONGEST_HEAD = 512 * 1024  # bytes of a request's line and headers; a link may hold a drawing
_PING_SECONDS = 30  # keeps a quiet socket open through a proxy


def serve(
    host: str, port: int | None, *, public_names: Sequence[str], base_path: str | None, open_browser: bool
) -> None:
    """Returns after Ctrl+C. With no `port`, the first free one of the usual is taken."""
    framing_hosts()  # a mistake in them is told now, not to the first visitor
    with _listen(host, port) as listener:
        # Or the end of a frame waits a round trip, for the last one to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = int(listener.getsockname()[1])
        _configure_streamlit(host, port, public_names, base_path)
        server = _server(runpy.run_path(str(ROOT / "app.py"))["app"])
        address = _address(host, port)
        print(f"Morphoscope is at {address}  (Ctrl+C stops it)", flush=True)
        if open_browser:  # some browsers return only when they are closed
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([listener])
    logging.disable()  # a page that is still warming up fails as Python ends, and that is no fault
    if not server.started:
        raise InputError("The server could not start. The lines above say why.")


def _listen(host: str, wanted: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both_families = host == "::" and socket.has_dualstack_ipv6()
    for port in _USUAL_PORTS if wanted is None else [wanted]:
        try:
            return socket.create_server((host, port), family=family, dualstack_ipv6=both_families)
        except (OSError, OverflowError) as error:
            failure = error
    raise InputError(f"Cannot listen on {host}: {failure}. Try another --port or --host.") from failure


def _configure_streamlit(host: str, port: int, public_names: Sequence[str], base_path: str | None) -> None:
    """Streamlit reads its options once, on first use, from the working folder and then the environment."""
    os.environ.update(STREAMLIT_SERVER_ADDRESS=host, STREAMLIT_SERVER_PORT=str(port))
    if public_names:
        os.environ["STREAMLIT_SERVER_ALLOWED_HOSTS"] = " ".join([*public_names, *_LOOPBACK_NAMES])
    if base_path:
        os.environ["STREAMLIT_SERVER_BASE_URL_PATH"] = base_path
    with chdir(ROOT):
        address = st.get_option("server.address")
    # The guards trust these options, so a server that could not set them must not run.
    if address != host or st.get_option("server.port") != port:
        raise InputError("Streamlit did not take the server's options. Use `streamlit run app.py` instead.")


def _server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http="h11",
        h11_max_incomplete_event_size=_LONGEST_HEAD,
        ws_max_size=st.get_option("server.maxMessageSize") * 2**20,
        ws_ping_interval=_PING_SECONDS,
        ws_ping_timeout=_PING_SECONDS,
        ws_per_message_deflate=False,  # frames are mostly JPEG and PNG
        ssl_certfile=st.get_option("server.sslCertFile"),
        ssl_keyfile=st.get_option("server.sslKeyFile"),
        lifespan="on",
        access_log=False,  # links hold settings, and the ids of stored scenes
        log_level="warning",
    )
    return uvicorn.Server(config)


def _address(host: str, port: int) -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    name = _EVERY_INTERFACE.get(host, host)
    path = st.get_option("server.baseUrlPath").strip("/")
    return f"{scheme}://{f'[{name}]' if ':' in name else name}:{port}/{path}"
