"""Keep generated arrays on disk between runs."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from threading import Lock

import numpy as np

from engine.arrays import Array
from engine.caching.array_files import load_array, save_array
from engine.caching.entries import read_entry, write_entry
from engine.caching.fingerprint import fingerprint
from engine.folders import cache_folder

_building: defaultdict[str, Lock] = defaultdict(Lock)
_in_memory: dict[Path, dict[str, Array]] = {}  # what the disk would not take


def cached_arrays(name: str, build: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """What `build` returns, read-only and memory-mapped.

    It is built again when the code behind it changes or a file is damaged. If the cache cannot be written,
    it is built once in each process.
    """
    entry = cache_folder() / "arrays" / name / fingerprint(Path(inspect.getfile(build)))
    with _building[name]:
        arrays = _in_memory.get(entry) or _read(entry)
        if arrays is None:
            built = build()
            if _read(entry) is None:  # another process may have built it meanwhile, and be using it
                write_entry(entry, lambda folder: _save(built, folder))
            arrays = _read(entry)
            if arrays is None:
                arrays = _in_memory[entry] = {key: _as_if_read(array) for key, array in built.items()}
    return dict(arrays)


def _read(entry: Path) -> dict[str, Array] | None:
    files = read_entry(entry, load_array)
    return None if files is None else {Path(name).stem: array for name, array in files.items()}


def _save(arrays: dict[str, Array], folder: Path) -> None:
    for key, array in arrays.items():
        save_array(np.asarray(array), folder / key)


def _as_if_read(array: Array) -> Array:
    """Contiguous and read-only, so that kernels meet the types that they were compiled for."""
    copy = np.array(array, order="A")
    copy.flags.writeable = False
    return copy
