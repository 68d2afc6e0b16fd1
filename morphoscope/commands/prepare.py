"""`morphoscope prepare`: compile every kernel and build every example, so that no page waits on stage."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

from engine.folders import cache_folder
from engine.parallel import CORES
from morphoscope.commands.rehearsal import data_links, drawn, tab_links, use_controls
from morphoscope.contents import PAGES
from morphoscope.stage.view import View

_MOST_PROCESSES = 3  # each may hold a gigabyte or two


def prepare() -> Iterator[str]:
    """Yields a line as each page is done. Numba compiles on one core, so pages get a process each."""
    with ProcessPoolExecutor(
        min(CORES, _MOST_PROCESSES), get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for number, (path, seconds) in enumerate(zip(PAGES, pool.map(prepare_page, PAGES), strict=True), 1):
            yield f"{number:2} of {len(PAGES)}  /{path}  {seconds:.0f} s"
    with suppress(OSError):  # the cache has already warned that it cannot be written
        _marker().touch()


def prepare_page(path: str) -> float:
    began, view = time.monotonic(), View(path, PAGES[path].scene)
    for tab in tab_links(view):
        for link in data_links(view, tab):
            drawn(view, link)
            drawn(view, link, moving=True)
        deque(use_controls(view, tab), maxlen=0)
    return time.monotonic() - began


def is_prepared() -> bool:
    return _marker().exists()


def _marker() -> Path:
    return cache_folder() / "prepared"
