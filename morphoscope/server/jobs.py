"""Sharing the processor: frames take turns, long jobs give way, and a job that nobody waits for stops."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from starlette.websockets import WebSocket

from engine.blas import one_blas_thread
from engine.parallel import CORES
from engine.progress import ForEveryone, listening
from morphoscope.server.limits import job_seconds, most_stages
from morphoscope.server.turns import Account, Turns
from morphoscope.stage.once import others_are_waiting
from morphoscope.stage.view import Interruption, OutOfTime
from morphoscope.stage.visit import Visit

TURN = 0.2  # seconds, after which a job counts as long and the next frame starts beside it
GRACE = 3.0  # seconds in which a visitor may reconnect and find the job still running
_LONGEST_PAUSE = 0.25

# Not Starlette's threads: a few dozen long jobs would leave it none to serve files with.
_threads = ThreadPoolExecutor(most_stages(), thread_name_prefix="frame")
_turns = Turns(max(2, CORES))


class Abandoned(Interruption):
    """Nobody waits for the frame any more."""


@dataclass
class Watchers:
    """Who is watching a visit, and what its job last reported."""

    sockets: set[WebSocket] = field(default_factory=set)
    stages: int = 0  # those sockets, and closed ones whose job still runs
    left: float = field(default_factory=time.monotonic)
    progress: tuple[str, float] | None = None
    account: Account = field(default_factory=Account)

    @property
    def is_deserted(self) -> bool:
        return not self.sockets and time.monotonic() - self.left > GRACE


_watchers: WeakKeyDictionary[Visit, Watchers] = WeakKeyDictionary()


def watchers_of(visit: Visit) -> Watchers:
    return _watchers.get(visit) or _watchers.setdefault(visit, Watchers())


def is_crowded() -> bool:
    return _turns.is_crowded


async def start(visit: Visit, work: Callable[[], bytes]) -> asyncio.Future[bytes]:
    """Wait for a turn, and return when `work` is done or the turn is over.

    Twenty frames at once would only fight over the GIL, and starve the loop that serves the sockets.
    """
    async with _turns.taken(watchers_of(visit).account):
        job = at_once(visit, work)
        await asyncio.wait([job], timeout=TURN)
        return job


def at_once(visit: Visit, work: Callable[[], bytes]) -> asyncio.Future[bytes]:
    loop = asyncio.get_running_loop()
    return loop.run_in_executor(_threads, _run, visit, watchers_of(visit), work, _turns.wanted > 1)


def _run(visit: Visit, watching: Watchers, work: Callable[[], bytes], crowded: bool) -> bytes:
    """Gives no bytes if the job was abandoned."""
    began = resumed = time.monotonic()
    spent, allowed, used = 0.0, job_seconds(), time.thread_time()

    def hear(task: str, fraction: float) -> None:
        nonlocal resumed, spent
        watching.progress, now = (task, fraction), time.monotonic()
        if not isinstance(task, ForEveryone) and not others_are_waiting():
            if watching.is_deserted:
                raise Abandoned
            if (spent := spent + now - resumed) > allowed:
                raise OutOfTime(
                    f"This server gives one job {allowed:g} seconds, and this one needs longer. Choose a coarser "
                    "setting or less data, or run Morphoscope on your own computer."
                )
            if _turns.wanted and now - began > 2 * TURN:
                time.sleep(min(now - resumed, _LONGEST_PAUSE))
        resumed = time.monotonic()

    try:
        with listening(hear), one_blas_thread() if crowded else nullcontext():
            return work()
    except Abandoned:
        visit.rest()  # the scene was stopped at an arbitrary point, so its caches cannot be trusted
        return b""
    finally:
        watching.progress = None
        watching.account.used += time.thread_time() - used
