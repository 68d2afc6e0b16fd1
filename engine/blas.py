"""BLAS's own threads spin while they wait, which makes many small products ten times slower on busy cores."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_SMALL = 1024

_lock = Lock()
_limit = ExitStack()
_users = 0


@lru_cache(1)
def _libraries(_module_count: int) -> ThreadpoolController:
    """The search takes milliseconds, and only an import can bring another library."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first to enter sets it and the last to leave lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


def blas_threads_for(rows: int) -> AbstractContextManager[None]:
    """For work whose largest square matrix has so many rows. A small one gains less than the spinning costs."""
    return one_blas_thread() if rows <= _SMALL else nullcontext()
