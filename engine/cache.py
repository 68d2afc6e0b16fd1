"""Keep generated arrays on disk between runs."""

import inspect
import shutil
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import numpy as np

from engine.arrays import Array
from engine.fingerprint import fingerprint
from engine.folders import cache_folder

_building: defaultdict[str, Lock] = defaultdict(Lock)


def cached_arrays(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """What `build` returns, read-only and memory-mapped; built again only when the code behind it changes."""
    home = cache_folder() / "arrays" / name
    folder = home / fingerprint(Path(inspect.getfile(build)))
    with _building[name]:
        if not folder.is_dir():
            _store(build(), folder)
            for outdated in set(home.glob("[0-9a-f]*")) - {folder}:
                shutil.rmtree(outdated, ignore_errors=True)
    return {path.stem: np.asarray(np.load(path, mmap_mode="r")) for path in folder.glob("*.npy")}


def _store(arrays: dict[str, Array], folder: Path) -> None:
    """The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix="partial-") as scratch:
        for key, array in arrays.items():
            np.save(Path(scratch) / f"{key}.npy", array, allow_pickle=False)
        try:
            Path(scratch).rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another process got there first
                raise
