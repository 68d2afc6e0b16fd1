"""The one way into and out of the cache on disk, which may be damaged, full or read-only at any time.

An entry is a folder of files with their checksums, named by a digest of the source behind them. It is read
whole or counts as absent, and a failure to write it is never an error.
"""

import json
import logging
import shutil
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

Value = TypeVar("Value")
Stamp = tuple[int, ...]

_CHECKSUMS = "checksums.json"
_verified: dict[Path, list[Stamp | None]] = {}  # so that a process sums an unchanged entry only once
_log = logging.getLogger(__name__)


def read_entry(entry: Path, load: Callable[[Path], Value]) -> dict[str, Value] | None:
    """What `load` makes of each file, by name; None unless every file is as it was written."""
    with suppress(OSError, ValueError, EOFError):
        stamps = _stamps(entry)
        if _verified.get(entry) == stamps or (entry / _CHECKSUMS).read_bytes() == _checksums(entry):
            loaded = {path.name: load(path) for path in _files(entry)}
            if _stamps(entry) == stamps:  # otherwise another process replaced it meanwhile
                _verified[entry] = stamps
                return loaded
    return None


def write_entry(entry: Path, fill: Callable[[Path], object]) -> None:
    """Replace the entry, and those of other digests, by the files that `fill` puts in an empty folder."""
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=entry.parent, prefix="partial-", ignore_cleanup_errors=True) as scratch:
            new = Path(scratch) / "new"
            new.mkdir()
            fill(new)
            (new / _CHECKSUMS).write_bytes(_checksums(new))
            with suppress(FileNotFoundError):
                entry.rename(Path(scratch) / "old")
            new.rename(entry)
    except OSError as error:
        if read_entry(entry, Path.exists) is None:  # otherwise another process got there first
            _warn_once(entry.parents[1], error.strerror or "a write failed")
        return
    for outdated in set(entry.parent.glob("[0-9a-f]*")) - {entry}:
        shutil.rmtree(outdated, ignore_errors=True)


def entry_stamp(entry: Path) -> Stamp | None:
    """Changes whenever the entry is written, at the cost of one system call."""
    return _stamp(entry / _CHECKSUMS)


def _files(entry: Path) -> list[Path]:
    """Not the hidden ones, which file managers and network drives leave."""
    return sorted(path for path in entry.iterdir() if path.name != _CHECKSUMS and path.name[0] != ".")


def _checksums(entry: Path) -> bytes:
    return json.dumps({path.name: _checksum(path) for path in _files(entry)}).encode()


def _checksum(path: Path) -> tuple[int, int]:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            crc = zlib.crc32(block, crc)
        return file.tell(), crc


def _stamps(entry: Path) -> list[Stamp | None]:
    return [entry_stamp(entry), *map(_stamp, _files(entry))]


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


@cache
def _warn_once(folder: Path, reason: str) -> None:
    _log.warning(
        "Cannot write to %s (%s), so each start will be slow. Set MORPHOSCOPE_CACHE to a folder with room.",
        folder,
        reason,
    )
