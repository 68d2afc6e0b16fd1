"""Defaults of Python and the system that do not suit many visitors in one process."""

import ctypes
import platform
import sys

_OPEN_FILES = 10_240  # the most that macOS grants
_M_ARENA_MAX = -8

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune_process() -> None:
    # A frame gives up the GIL in each NumPy call, and beside a pure Python job waits this long to get it back.
    sys.setswitchinterval(0.0005)
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 2)  # or each thread keeps a heap as large as its largest job
    if sys.platform != "win32":
        _allow_more_open_files()


def _allow_more_open_files() -> None:
    """Each socket and each mapped array takes one, and the usual allowance is 1,024, or 256 on macOS."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < _OPEN_FILES else _OPEN_FILES, hard))


def return_free_memory() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
