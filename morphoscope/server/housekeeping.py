"""Giving back memory and disk: idle visits, deserted halls, expired workspaces, and half-written files."""

import asyncio
import gc
import logging
import shutil
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

from starlette.concurrency import run_in_threadpool

from engine.folders import cache_folder, data_folder
from morphoscope.server import visitors
from morphoscope.server.jobs import watchers_of
from morphoscope.server.limits import warm_visits
from morphoscope.server.tuning import return_free_memory, tune_process
from morphoscope.stage.visit import Visit

_ROUND = 5.0  # seconds
_IDLE = 60.0  # seconds without a frame, for a page that is open
_IDLE_WITH_UPLOADS = 300.0  # what was computed from them may take long to get again
_ABANDONED = 3_600.0  # seconds after which an unfinished file cannot be another replica's work in progress

_garbage = asyncio.Event()
_log = logging.getLogger(__name__)


@asynccontextmanager
async def running() -> AsyncIterator[None]:
    tune_process()
    chores = [asyncio.create_task(chore()) for chore in (_tend_visits, _collect_garbage, _sweep_hourly)]
    yield
    for chore in chores:
        chore.cancel()


def note_garbage() -> None:
    _garbage.set()


def due_to_rest(visits: Iterable[Visit]) -> list[Visit]:
    """The idle visits, but for those that were used last."""

    def is_idle(visit: Visit) -> bool:
        patience = _IDLE if watchers_of(visit).sockets else _ROUND
        return visit.seconds_quiet > patience

    awake = [visit for visit in visits if not visit.is_resting]
    idle = sorted(filter(is_idle, awake), key=lambda visit: visit.seconds_quiet)
    spared = max(warm_visits() - (len(awake) - len(idle)), 0)
    return [
        visit
        for visit in idle[spared:]
        if visit.seconds_quiet > _IDLE_WITH_UPLOADS or not visit.view.desk.read
    ]


async def _tend_visits() -> None:
    while True:
        await asyncio.sleep(_ROUND)
        try:
            await _tend_once()
        except Exception:
            _log.exception("Housekeeping failed")


async def _tend_once() -> None:
    visitors.note_absent_speakers()
    if visitors.dismiss_expired():
        note_garbage()
    for visit in [*visitors.let_go_of_removed_files(), *due_to_rest(visitors.all_visits())]:
        if visit.seconds_quiet:  # its visitor may have come back meanwhile
            await run_in_threadpool(visit.rest)
            note_garbage()


async def _collect_garbage() -> None:
    """Scenes are full of cycles. A collection stalls every frame, so it waits until one has been dropped."""
    while await _garbage.wait():
        await asyncio.sleep(1)
        _garbage.clear()
        gc.collect()
        await run_in_threadpool(return_free_memory)
        await asyncio.sleep(_ROUND)


async def _sweep_hourly() -> None:
    while True:
        await run_in_threadpool(sweep_leftovers)
        await asyncio.sleep(_ABANDONED)


def sweep_leftovers() -> None:
    """Of cached arrays, kernels and installs. The store of scenes sweeps its own."""
    cache = cache_folder()
    for path in [
        *cache.glob("arrays/*/partial-*"),
        *cache.glob("kernels/*/partial-*"),
        *data_folder().glob(".partial-*"),
    ]:
        with suppress(OSError):  # another replica may be sweeping, or the folder is read-only
            if path.stat().st_mtime < time.time() - _ABANDONED:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
