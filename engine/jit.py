"""The decorators that every compiled loop uses."""

import inspect
from collections.abc import Callable
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from engine.fingerprint import fingerprint
from engine.folders import cache_folder
from engine.progress import report

Function = TypeVar("Function", bound=Callable[..., Any])

# Fast-math without the flags that assume away NaN and infinity, which mark missing and far values here.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"},
}
_compile: Callable[..., Any] = numba.njit  # its stubs lack some of the options
_configuring = Lock()
_THIS_PROCESS = token_hex(4)


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the machine code on disk.

    Numba's own cache misses edits to a kernel called from another file, so the cache folder is named
    after all the source involved. Never use `parallel=True`: two threads inside such a kernel abort the
    process on Numba's workqueue layer. `engine.parallel` spreads work over the cores instead.
    """
    folder = cache_folder() / "kernels" / fingerprint(Path(inspect.getfile(function)))
    with _configuring:
        settings = vars(numba.config)
        previous, settings["CACHE_DIR"] = settings["CACHE_DIR"], str(folder)
        try:
            compiled = _compile(cache=True, **_OPTIONS)(function)
        finally:
            settings["CACHE_DIR"] = previous
    if not settings["DISABLE_JIT"]:
        # Numba numbers a kernel's files from 1, so two processes that compile it for different types at once
        # could leave an index that points to the other's machine code.
        files = compiled._cache._cache_file
        files._data_name_pattern = files._data_name_pattern.replace("{", _THIS_PROCESS + "-{")
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A small helper that is only called from kernels, and is compiled into them."""
    return cast(
        Function,
        _compile(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function),
    )


class _CompileReporter(event.Listener):
    def on_start(self, _: event.Event) -> None:
        report("Compiling, on first use only", 0.0)

    def on_end(self, _: event.Event) -> None:
        pass


def report_compiling() -> None:
    """From now on, compiling counts as a job with progress."""
    event.register("numba:compile", _CompileReporter())
