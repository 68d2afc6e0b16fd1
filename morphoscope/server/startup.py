"""Work that the server does by itself: importing, loading pages before anyone asks, and deleting expired scenes."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Event, Thread

from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from morphoscope.commands.prepare import is_prepared, prepare_meanwhile
from morphoscope.commands.rehearsal import drawn
from morphoscope.contents import PAGES
from morphoscope.server.guard import only_reads
from morphoscope.server.imports import import_everything
from morphoscope.server.limits import prepares_itself
from morphoscope.sharing import store
from morphoscope.stage.view import View
from morphoscope.stage.visit import seconds_quiet
from morphoscope.tours.showing import has_real_data
from morphoscope.tours.tour import shipped_tours

_SWEEP_SECONDS = 600
_QUIET_SECONDS = 1.5

_imported = Event()


class AfterImports:
    """Holds back whatever runs a page or a scene until the imports are done. The browser's own files go ahead."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and not only_reads(scope):
            while not _imported.is_set():
                await asyncio.sleep(0.02)
        await self.app(scope, receive, send)


def _warm_up() -> None:
    """The imports overlap the browser's own loading. The rest takes only time that no visitor wants."""
    try:
        import_everything()
        gc.freeze()  # or each full collection, as in a compilation, goes through all of those modules
    finally:
        _imported.set()
    from engine.jit import report_compiling  # here, so that the server listens before Numba is loaded

    report_compiling()
    drawn(View("tensorfaces", PAGES["tensorfaces"].scene))
    if not is_prepared() and prepares_itself():
        prepare_meanwhile()
    if is_prepared():
        views = [stop for tour in shipped_tours().values() for stop in tour.stops if stop.kind == "view"]
        views += [stop.on_real_data() for stop in views if has_real_data(stop)]
        stops = [(stop.page, stop.link) for stop in views]
        for page, link in [*((page, "v=1") for page in PAGES), *stops]:
            _wait_for_quiet()
            drawn(View(page, PAGES[page].scene), link)


def _wait_for_quiet() -> None:
    while seconds_quiet() < _QUIET_SECONDS:
        time.sleep(0.2)


async def _sweep_expired_scenes() -> None:
    while True:
        await run_in_threadpool(store.entries)
        await asyncio.sleep(_SWEEP_SECONDS)


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    Thread(target=_warm_up, name="warm-up", daemon=True).start()
    sweeping = asyncio.create_task(_sweep_expired_scenes())
    yield
    sweeping.cancel()
