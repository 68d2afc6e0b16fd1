"""Scenes kept on the server, each as one file `<id>.<expiry>.morphoscope`, so replicas can share the folder.

The id is a digest of the owner's key: the id lets anyone read the scene, and only the key deletes it.
"""

import hashlib
import os
import re
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Lock
from weakref import WeakValueDictionary

from platformdirs import user_data_path

from engine.errors import InputError
from morphoscope.sharing.saved import SavedScene
from morphoscope.sharing.scene_file import SUFFIX, read_scene, write_scene

ID_LENGTH = 32  # hexadecimal digits
MAX_SCENE_BYTES = 200_000_000
MOST_SCENES = 5_000
DAY = 86_400
_NAME = re.compile(rf"([0-9a-f]{{{ID_LENGTH}}})\.(\d+){re.escape(SUFFIX)}")
_ABANDONED = 3_600  # seconds after which an unfinished file is from a server that was killed
_GONE = (
    "This link's stored scene is not on this server: it has expired, was deleted, or the link is cut short."
)

# A hall that scans one QR code shares one copy of the files.
_in_use: WeakValueDictionary[str, SavedScene] = WeakValueDictionary()
_reading = Lock()


@dataclass(frozen=True)
class Entry:
    id: str
    expires: int  # seconds since 1970
    size: int
    path: Path

    @property
    def date(self) -> str:
        return f"{datetime.fromtimestamp(self.expires, UTC):%d %B %Y, %H:%M} UTC".lstrip("0")


def scenes_folder() -> Path:
    return Path(os.environ.get("MORPHOSCOPE_SCENES") or user_data_path("morphoscope") / "scenes").expanduser()


def quota() -> int:
    """Bytes, for all scenes together; 0 turns storing off."""
    return int(float(os.environ.get("MORPHOSCOPE_SCENES_MB") or 2_000) * 1e6)


def id_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:ID_LENGTH]


def entries(pattern: str = "*") -> list[Entry]:
    """What is stored. Whatever has expired is deleted on the way."""
    found, now = [], time.time()
    for path in scenes_folder().glob(pattern):
        with suppress(FileNotFoundError):  # another replica may be deleting it
            if name := _NAME.fullmatch(path.name):
                if int(name[2]) > now:
                    found.append(Entry(name[1], int(name[2]), path.stat().st_size, path))
                else:
                    path.unlink()
            elif path.name.startswith("partial-") and path.stat().st_mtime < now - _ABANDONED:
                path.unlink()
    return found


def find(stored: str) -> Entry | None:
    return next(iter(entries(f"{stored}.*")), None) if _NAME.fullmatch(f"{stored}.0{SUFFIX}") else None


def save(scene: SavedScene, days: float) -> str:
    """Gives the owner's key."""
    if scene.size > MAX_SCENE_BYTES:
        raise InputError(
            f"These files hold {scene.size / 1e6:,.0f} MB, and a stored scene may hold {MAX_SCENE_BYTES / 1e6:.0f}. "
            "Send a scene file instead."
        )
    data, key = write_scene(scene), secrets.token_urlsafe(16)
    target = scenes_folder() / f"{id_of(key)}.{int(time.time() + days * DAY)}{SUFFIX}"
    _check_room(len(data), 1)
    try:
        _write_whole(target, data)
    except OSError as error:
        raise InputError(
            f"The server cannot store it: {error.strerror}. Send a scene file instead."
        ) from error
    try:
        _check_room(0, 0)  # others may have been writing too
    except InputError:
        target.unlink()
        raise
    return key


def load(stored: str) -> SavedScene:
    if entry := find(stored):
        with _reading:  # or a hall that arrives at once would read a copy each
            scene = _in_use.get(stored) or read_scene(entry.path, "The stored scene")
            return _in_use.setdefault(stored, scene)
    raise InputError(_GONE)


def delete(stored: str) -> None:
    if entry := find(stored):
        entry.path.unlink(missing_ok=True)


def _check_room(size: int, count: int) -> None:
    there = entries()
    if sum(entry.size for entry in there) + size > quota() or len(there) + count > MOST_SCENES:
        raise InputError(
            "This server's room for stored scenes is used up. Delete some of yours, or send a scene file instead."
        )


def _write_whole(target: Path, data: bytes) -> None:
    """The file appears whole or not at all, and only the server's user can read it."""
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=target.parent, prefix="partial-", delete=False) as file:
        unfinished = Path(file.name)
    try:
        with unfinished.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
