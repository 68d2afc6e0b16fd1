"""Work begun at start-up, so that it overlaps the browser's own loading."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from threading import Thread

from starlette.concurrency import run_in_threadpool

from ui.sharing import store

_SWEEP_SECONDS = 600


def _warm_up() -> None:
    import_module("engine.jit").report_compiling()
    import_module("ui.scenes.tensorfaces").warm_up()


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
