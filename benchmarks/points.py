"""`read_points` beside `numpy.loadtxt`, on a million rows. Memory is what the call adds to a new process."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.timing import best_time, print_table
from engine import read_points

ROWS = 1_000_000
# The header, a row, and what `loadtxt` must be told.
KINDS = {
    "commas": ("x,y,z", "{1:.3f},{2:.3f},{3:.3f}", {"delimiter": ","}),
    "as `savetxt` writes": ("# x y z", "{1:.18e} {2:.18e} {3:.18e}", {}),
    "names, and aligned columns": (
        "name x y z",
        "P{0:<8}{1:12.3f}{2:12.3f}{3:12.3f}",
        {"usecols": (1, 2, 3)},
    ),
}


def added_bytes(path: Path, short: Path) -> int:
    read_points(short)
    before = psutil.Process().memory_info().rss
    read_points(path)
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
    return 1024 * int(peak.split()[1]) - before


def rows(folder: Path) -> Iterator[list[str]]:
    points = np.random.default_rng(0).normal(0, 1000, (ROWS, 3)).tolist()
    path, short = folder / "points.csv", folder / "short.csv"
    for name, (header, row, told) in KINDS.items():
        lines = [header, *(row.format(number, *point) for number, point in enumerate(points))]
        size, _ = path.write_text("\n".join(lines)), short.write_text("\n".join(lines[:10_000]))
        time, ours = best_time(partial(read_points, path), 3)
        peer_time, theirs = best_time(partial(np.loadtxt, path, skiprows=1, **told), 3)
        assert np.array_equal(ours, theirs)
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            memory = fresh.submit(added_bytes, path, short).result()
        times = f"{1000 * time:.0f}", f"{1000 * peer_time:.0f}", f"{peer_time / time:.1f}x"
        yield [name, f"{size / 1e6:.0f}", *times, f"{memory / size:.1f}x"]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print_table(
            ["table", "MB", "ours, ms", "NumPy, ms", "speed-up", "memory / file"], rows(Path(scratch))
        )
