"""Carry Numba's machine code to and from our cache.

Numba trusts its cache folder: a damaged file is an exception or a crash, a full disk is an exception, and two
processes can leave an index that points to the other's code. So it gets a temporary folder that only this
process uses. Its events tell us when to copy checked files in, and new ones out. Calls to code that is already
loaded raise no event, and cost nothing more.
"""

import atexit
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from threading import Lock, RLock, local
from typing import Any

import numba
from numba.core import event

from engine.caching.entries import Stamp, entry_stamp, read_entry, write_entry

_PREFIX = "morphoscope-kernels-"
_NUMBA_FILES = "*.nb[ci]"
_RESERVE_BYTES = 2**22  # several times the largest kernel, with all its signatures
_IDLE_SECONDS = 3_600


@dataclass
class _Copy:
    """One kernel's files, where Numba looks for them."""

    entry: Path
    folder: Path
    stamp: Stamp | None = None  # of the entry, when it was copied

    def refresh(self) -> None:
        stamp = entry_stamp(self.entry)
        with suppress(OSError):  # Numba compiles whatever is missing
            if stamp is not None and (stamp != self.stamp or not self.folder.is_dir()):
                self.take()
                self.stamp = stamp
                _put(read_entry(self.entry, Path.read_bytes) or {}, self.folder)

    def take(self) -> dict[str, bytes]:
        files = {path.name: path.read_bytes() for path in self.folder.glob(_NUMBA_FILES)}
        for name in files:
            (self.folder / name).unlink()
        self.stamp = None
        return files


class _Scratch:
    """This process's folder. It holds a reserve of space, so that Numba can write though the disk has filled."""

    def __init__(self) -> None:
        self.root = Path(mkdtemp(prefix=_PREFIX))
        atexit.register(shutil.rmtree, self.root, ignore_errors=True)
        self.files = self.root / "files"
        self._reserve = self.files / "reserve"
        self._empty_idle_ones()

    def reserve(self) -> None:
        self.root.mkdir(mode=0o700, exist_ok=True)  # the system may have cleared it
        os.utime(self.root)  # so that it does not look idle
        if not self._reserve.exists() or self._reserve.stat().st_size < _RESERVE_BYTES:
            _put({self._reserve.name: bytes(_RESERVE_BYTES)}, self.files)

    def release(self) -> None:
        with suppress(OSError):
            self._reserve.unlink()

    def _empty_idle_ones(self) -> None:
        """A killed process leaves its folder. A living one copies its files in again, and keeps its name."""
        for other in self.root.parent.glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if not other.is_symlink() and other.stat().st_mtime < time.time() - _IDLE_SECONDS:
                    shutil.rmtree(other / self.files.name)


class _Turn(local):
    """A thread's hold on the compiler, which nests as kernels call kernels."""

    def __init__(self) -> None:
        self.compiled: list[_Copy | None] = []  # at each depth


class KernelCache:
    def __init__(self) -> None:
        self._scratch: _Scratch | None = None
        self._copies: dict[object, _Copy] = {}
        self._declaring, self._compiling, self._turn = Lock(), RLock(), _Turn()
        event.register("numba:compiler_lock", _Listener(self._begin, self._end))
        event.register("numba:compile", _Listener(lambda _: None, self._before_saving))

    def declare(self, entry: Path, jit: Callable[..., Any]) -> Any:
        """`jit(cache=True)`, kept in `entry`; or `jit(cache=False)` if there is no temporary space."""
        config: Any = numba.config  # its settings are made at run time
        with self._declaring, suppress(OSError):
            self._scratch = self._scratch or _Scratch()
            self._scratch.reserve()
            home = Path(mkdtemp(dir=self._scratch.files))
            previous, config.CACHE_DIR = config.CACHE_DIR, str(home)
            try:
                compiled = jit(cache=True)
            finally:
                config.CACHE_DIR = previous
            # Numba makes a subfolder, unless its settings send it elsewhere, where stale code could lie.
            for folder in home.iterdir():
                self._copies[compiled] = _Copy(entry, folder)
                return compiled
        return jit(cache=False)

    def _begin(self, locking: event.Event) -> None:
        # The event comes before Numba's own lock is taken, while another thread may be reading these files.
        self._compiling.acquire()
        self._turn.compiled.append(None)
        try:
            if len(self._turn.compiled) == 1 and self._scratch:
                with suppress(OSError):
                    self._scratch.reserve()
                for copy in list(self._copies.values()):
                    copy.refresh()
        except BaseException:  # such as Ctrl-C, after which no end would be announced
            self._end(locking)
            raise

    def _before_saving(self, compiled: event.Event) -> None:
        copy = self._copies.get(compiled.data["dispatcher"])
        if copy and self._scratch and self._turn.compiled:
            copy.refresh()  # so that Numba adds to what other processes have compiled meanwhile
            self._scratch.release()
            self._turn.compiled[-1] = copy

    def _end(self, _: event.Event) -> None:
        if not self._turn.compiled:  # this thread was already compiling when we began to listen
            return
        try:
            if copy := self._turn.compiled.pop():
                self._keep(copy)
        finally:
            self._compiling.release()

    def _keep(self, copy: _Copy) -> None:
        with suppress(OSError):
            files = copy.take()
            if self._scratch:
                self._scratch.reserve()
            if files:
                write_entry(copy.entry, lambda folder: _put(files, folder))
        copy.refresh()


class _Listener(event.Listener):
    def __init__(self, start: Callable[[event.Event], None], end: Callable[[event.Event], None]) -> None:
        self._start, self._end = start, end

    def on_start(self, happening: event.Event) -> None:
        self._start(happening)

    def on_end(self, happening: event.Event) -> None:
        self._end(happening)


def _put(files: dict[str, bytes], folder: Path) -> None:
    """Each file appears whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    unfinished = folder / f".{os.getpid()}"
    try:
        for name, content in files.items():
            unfinished.write_bytes(content)
            unfinished.replace(folder / name)
    finally:
        unfinished.unlink(missing_ok=True)
