"""All of the engine's parallelism: one pool of threads, running kernels that release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_WORTH_SPLITTING = 150_000
_NAME = "engine-worker"
_pool = ThreadPoolExecutor(CORES, thread_name_prefix=_NAME)


def _in_worker() -> bool:
    return threading.current_thread().name.startswith(_NAME)


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, in order, on all cores.

    Only a few items are queued at a time, which bounds memory and lets other visitors' work in between.
    """
    if _in_worker():
        yield from map(function, items)
        return
    queued: deque[Future[Result]] = deque()
    for item in items:
        queued.append(_pool.submit(function, item))
        if len(queued) > 2 * CORES:
            yield queued.popleft().result()
    while queued:
        yield queued.popleft().result()


def split_range(work: Callable[[int, int], object], count: int) -> None:
    """Call `work(start, stop)` on one share of `range(count)` per core, and wait for them all."""
    shares = 1 if _in_worker() else max(1, min(CORES, count))
    first, *others = pairwise(count * share // shares for share in range(shares + 1))
    offered = [(_pool.submit(work, *share), share) for share in others]
    work(*first)
    for future, share in offered:
        # A frame should not queue behind someone's long job: take back what no worker has begun.
        if future.cancel():
            work(*share)
        else:
            future.result()


def meanwhile(work: Callable[[], Result]) -> Callable[[], Result]:
    """Begins `work` on another core, and gives a function that waits for it, or does it if no core was free."""
    if _in_worker():
        return work
    future = _pool.submit(work)
    return lambda: work() if future.cancel() else future.result()


def split_rows(work: Callable[[int, int], object], count: int, size: int) -> None:
    """`split_range`, unless the job's `size`, in cheap steps, is too small to repay waking a thread."""
    split_range(work, count) if size >= _WORTH_SPLITTING else work(0, count)
