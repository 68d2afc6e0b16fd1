"""The decorators that every compiled loop uses."""

import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from engine.caching.fingerprint import fingerprint
from engine.caching.kernels import KernelCache
from engine.folders import cache_folder
from engine.progress import ForEveryone, report

Function = TypeVar("Function", bound=Callable[..., Any])

# Fast-math without the flags that assume away NaN and infinity, which mark missing and far values here.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz", "afn"},
}
_compile: Callable[..., Any] = numba.njit  # its stubs lack some of the options
_cache = KernelCache()


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and keep the machine code on disk.

    Numba's own cache misses edits to a kernel called from another file, so the cache folder is named
    after all the source involved. Never use `parallel=True`: two threads inside such a kernel abort the
    process on Numba's workqueue layer. `engine.parallel` spreads work over the cores instead.
    """
    name = f"{function.__module__}.{function.__name__}"
    entry = cache_folder() / "kernels" / name / fingerprint(Path(inspect.getfile(function)))
    return cast(Function, _cache.declare(entry, partial(_compile, function, **_OPTIONS)))


def inline(function: Function) -> Function:
    """A small helper that is only called from kernels, and is compiled into them."""
    return cast(
        Function,
        _compile(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function),
    )


class _CompileReporter(event.Listener):
    def on_start(self, _: event.Event) -> None:
        report(ForEveryone("Compiling, on first use only"), 0.0)

    def on_end(self, _: event.Event) -> None:
        pass


def report_compiling() -> None:
    """From now on, compiling counts as a job with progress."""
    event.register("numba:compile", _CompileReporter())
