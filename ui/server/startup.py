"""Work begun at start-up, so that it overlaps the browser's own loading."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from threading import Thread


def _warm_up() -> None:
    import_module("engine.jit").report_compiling()
    import_module("ui.scenes.tensorfaces").warm_up()


@asynccontextmanager
async def lifespan(_app: object) -> AsyncIterator[None]:
    Thread(target=_warm_up, name="warm-up", daemon=True).start()
    yield
