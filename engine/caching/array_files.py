"""One array as a file of the cache. A large one is compressed without loss, and unpacked once in each process."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from engine.arrays import Array
from engine.parallel import CORES

_LARGE = 500_000  # bytes
_LONGEST_ROW = 1 << 16
_PREDICTED = ("uint8", "uint16", "float32", "float64")

_unpacked: dict[Path, tuple[int, Array]] = {}  # with the time at which the file was written


def save_array(array: Array, stem: Path) -> None:
    if array.nbytes < _LARGE or array.dtype.kind not in "uif":
        return np.save(stem.with_name(f"{stem.name}.npy"), array, allow_pickle=False)
    from tifffile import imwrite

    # Rows of pixels, so that each value is stored as its difference from the pixel before.
    is_rgb = array.ndim > 2 and array.shape[-1] == 3
    row = array.shape[-1 - is_rgb :]
    imwrite(
        stem.with_name(f"{stem.name}.tif"),
        array.reshape(-1, *row),
        photometric="rgb" if is_rgb else "minisblack",
        compression="zstd",
        compressionargs={"level": 1},
        predictor=array.dtype.name in _PREDICTED and row[0] <= _LONGEST_ROW,
        description=json.dumps(array.shape),
        metadata=None,
        maxworkers=CORES,
    )
    return None


def load_array(path: Path) -> Array:
    """Read-only, and mapped from a file."""
    if path.suffix == ".npy":
        return np.asarray(np.load(path, mmap_mode="r"))
    from tifffile import TiffFile

    written = path.stat().st_mtime_ns
    if path not in _unpacked or _unpacked[path][0] != written:
        with TiffFile(path) as file:
            page = file.pages.first
            _unpacked[path] = (
                written,
                mapped(page.asarray(maxworkers=CORES).reshape(json.loads(page.description))),
            )
    return _unpacked[path][1].view()


def mapped(array: Array) -> Array:
    """A read-only copy in a nameless temporary file, whose memory the system can take back; or else the array."""
    with suppress(OSError), TemporaryFile() as file:
        file.write(np.ascontiguousarray(array).data)
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "r", shape=array.shape))
    array.flags.writeable = False
    return array
