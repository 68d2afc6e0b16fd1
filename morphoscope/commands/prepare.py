"""`morphoscope prepare`: compile every kernel and build every example, so that no page waits on stage."""

import gc
import os
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from threading import Thread

import engine
from engine.blas import one_blas_thread
from engine.folders import cache_folder
from engine.parallel import CORES
from morphoscope.commands.rehearsal import data_links, drawn, tab_links, use_controls
from morphoscope.contents import PAGES
from morphoscope.locations import PACKAGE
from morphoscope.stage.view import View

_MOST_PROCESSES = 3  # each may hold a gigabyte or two
_SLOW_TO_OPEN = ("snakes", "morphable-faces", "deformable-surfaces", "tensortextures")
# Pages that share their examples, which two processes at once would both build. The slowest come first.
_TOGETHER = (
    ("tensorfaces", "kernels", "eigenfaces"),
    ("morphable-faces", "appearance-models", "shape-models", "parts", "optical-flow"),
    ("snakes", "topology", "deformable-surfaces"),
    ("tensortextures",),
    ("unsupervised",),
)


def prepare() -> Iterator[str]:
    """Yields a line for each page that is done. Numba compiles on one core, so there are several processes."""
    others = [(path,) for path in PAGES if not any(path in group for group in _TOGETHER)]
    with ProcessPoolExecutor(
        min(CORES, _MOST_PROCESSES), get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        groups = as_completed([pool.submit(_prepare_group, group) for group in (*_TOGETHER, *others)])
        for number, (path, seconds) in enumerate((each for group in groups for each in group.result()), 1):
            yield f"{number:2} of {len(PAGES)}  /{path}  {seconds:.0f} s"
    _mark_prepared()


def _prepare_group(paths: Sequence[str]) -> list[tuple[str, float]]:
    gc.freeze()
    with one_blas_thread():  # the other processes have the other cores
        return [(path, prepare_page(path)) for path in paths]


def prepare_page(path: str) -> float:
    began, view = time.monotonic(), View(path, PAGES[path].scene)
    for tab in tab_links(view):
        for link in data_links(view, tab):
            drawn(view, link)
            drawn(view, link, moving=True)
        deque(use_controls(view, tab), maxlen=0)
    return time.monotonic() - began


def prepare_meanwhile() -> None:
    """Every page's opening and then the rest, a process at a time, with only the time that nothing else wants."""
    if not os.access(cache_folder(), os.W_OK):
        return
    path = os.pathsep.join(filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH"))))
    for work in (["open", *dict.fromkeys([*_SLOW_TO_OPEN, *PAGES])], *(["prepare", page] for page in PAGES)):
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, *work],
            stdin=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": path},
            creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),  # on Windows
        ) as child:
            if child.wait():
                return
    _mark_prepared()


def _mark_prepared() -> None:
    with suppress(OSError):  # the cache has already warned that it cannot be written
        _marker().write_text(engine.__version__)


def is_prepared() -> bool:
    with suppress(OSError):
        return _marker().read_text() == engine.__version__
    return False


def _marker() -> Path:
    return cache_folder() / "prepared"


def _work_meanwhile(task: str, *paths: str) -> None:
    def end_with_the_server() -> None:
        os.read(0, 1)
        os._exit(1)

    if hasattr(os, "nice"):
        os.nice(19)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C is for the server, and needs no traceback here
    Thread(target=end_with_the_server, daemon=True).start()
    with one_blas_thread():
        for path in paths:
            drawn(View(path, PAGES[path].scene)) if task == "open" else prepare_page(path)


if __name__ == "__main__":
    _work_meanwhile(*sys.argv[1:])
