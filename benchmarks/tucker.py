"""`engine.tucker` against pyttb's `hosvd` on the same array; `--tensorly` adds TensorLy's, which takes minutes.

`hosvd` truncates one mode after another and makes no sweeps, as ours does with `max_sweeps=0`. TensorLy runs with its
defaults and the fastest SVD setting tried.
"""

import os
import sys
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyttb
import tensorly
from tensorly.decomposition import tucker as peer_tucker

from benchmarks.timing import best_time, print_table
from engine import tucker
from engine.arrays import Array
from engine.formats.photo_folder import read_photo_set
from engine.multilinear.modes import mode_dot
from engine.pixels import to_float

SETTINGS = ("randomized_svd", "truncated_svd", "symeig_svd")
LARGE = 1_000_000


def decaying(shape: tuple[int, ...]) -> Array:
    """A full-rank tensor whose singular values fall like 1 / k in every mode, as those of images do."""
    random = np.random.default_rng(0)
    tensor = random.standard_normal([min(size, 500) for size in shape])
    for mode, size in enumerate(shape):
        basis = np.linalg.qr(random.standard_normal((size, tensor.shape[mode])))[0]
        tensor = mode_dot(tensor, basis / np.arange(1, basis.shape[1] + 1), mode)
    return tensor + 0.05 * tensor.std() * random.standard_normal(shape)


def cases() -> Iterator[tuple[str, Array, tuple[int, ...]]]:
    folder = Path(os.environ.get("MORPHOSCOPE_DATA", "")) / "yaleb"
    if folder.is_dir():
        photos = to_float(read_photo_set(folder).images).astype(float)
        for ranks in ((38, 3, 114), (20, 6, 120), (20, 6, 50)):
            yield "Yale B", photos.reshape(38, 16, -1), ranks
        yield "Yale B", photos, (20, 6, 40, 40)
    else:
        print("Yale B is not in MORPHOSCOPE_DATA: its rows are left out.")
    tensor = decaying((28, 5, 4, 3, 7943))
    for ranks in ((28, 5, 2, 3, 200), (14, 3, 2, 2, 168), (14, 3, 2, 2, 40)):
        yield "synthetic", tensor, ranks
    yield "synthetic", decaying((50, 50, 50)), (10, 10, 10)
    yield "synthetic", decaying((10, 10, 10)), (3, 3, 3)


def against_pyttb() -> Iterator[list[str]]:
    """It forms every mode's Gram matrix, so it cannot take a long axis of pixels."""
    synthetic = (
        ((30, 40, 50), (10, 10, 10)),
        ((100, 100, 100), (10, 10, 10)),
        ((200, 200, 200), (20, 20, 20)),
        ((60, 60, 60, 30), (8, 8, 8, 8)),
        ((30, 20, 2000), (10, 8, 40)),
    )
    faces = [case for case in cases() if case[0] != "synthetic" and case[1].ndim > 3]
    for name, tensor, ranks in [
        *faces,
        *(("synthetic", decaying(shape), ranks) for shape, ranks in synthetic),
    ]:
        hosvd = partial(pyttb.hosvd, pyttb.tensor(tensor), 1e-9, verbosity=0, ranks=list(ranks))
        peer_time, peer = best_time(hosvd, 20, 1.5)
        peer_error = np.linalg.norm(peer.full().data - tensor) / np.linalg.norm(tensor)
        time, model = best_time(partial(tucker, tensor, ranks), 20, 1.5)
        direct_time, direct = best_time(partial(tucker, tensor, ranks, max_sweeps=0), 20, 1.5)
        yield [
            f"{name} {'×'.join(map(str, tensor.shape))}",
            ", ".join(map(str, ranks)),
            f"{peer_time * 1000:.1f}",
            f"{peer_time / time:.1f}×",
            f"{model.error / peer_error - 1:+.2%}",
            f"{peer_time / direct_time:.1f}×",
            f"{direct.error / peer_error - 1:+.2%}",
        ]


def compare(name: str, tensor: Array, ranks: tuple[int, ...]) -> list[str]:
    def error(reconstruction: Array) -> float:
        return float(np.linalg.norm(tensor - reconstruction) / np.linalg.norm(tensor))

    settings = SETTINGS if tensor.size < LARGE else SETTINGS[:1]
    runs = {
        svd: best_time(lambda svd=svd: peer_tucker(tensor, list(ranks), svd=svd, random_state=0), budget=1)
        for svd in settings
    }
    best = min(runs, key=lambda svd: runs[svd][0])
    peer_time, peer_error = runs[best][0], error(tensorly.tucker_to_tensor(runs[best][1]))
    time, model = best_time(lambda: tucker(tensor, ranks))
    tracemalloc.start()
    tucker(tensor, ranks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [
        f"{name} {'×'.join(map(str, tensor.shape))}",
        ", ".join(map(str, ranks)),
        f"{time * 1000:.1f}",
        f"{peer_time * 1000:.1f} ({best})",
        f"{peer_time / time:.1f}×",
        f"{model.error:.4f}",
        f"{error(model.reconstruct()) / peer_error - 1:+.3%}",
        f"{1 + peak / tensor.nbytes:.2f}×",
    ]


if __name__ == "__main__":
    columns = ["pyttb, ms", "speed-up", "error against its", "speed-up without sweeps", "error against its"]
    print_table(["tensor (float64)", "ranks", *columns], against_pyttb())
if __name__ == "__main__" and "--tensorly" in sys.argv:
    print_table(
        [
            "tensor (float64)",
            "ranks",
            "ours, ms",
            "TensorLy, ms",
            "speed-up",
            "error",
            "error against TensorLy's",
            "peak memory, with the tensor",
        ],
        (compare(*case) for case in cases()),
    )
