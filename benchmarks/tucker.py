"""`engine.tucker` against TensorLy's, on the same array: time, error and peak memory.

TensorLy runs with its defaults and the fastest SVD setting tried. `--every-svd` adds the full
SVD on the large tensors, which otherwise get only the randomised one, to keep the run short.
"""

import os
import sys
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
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


def compare(name: str, tensor: Array, ranks: tuple[int, ...]) -> list[str]:
    def error(reconstruction: Array) -> float:
        return float(np.linalg.norm(tensor - reconstruction) / np.linalg.norm(tensor))

    if tensor.size < LARGE:
        settings = SETTINGS
    elif "--every-svd" in sys.argv:
        # symeig_svd forms the Gram matrix of the longer side: terabytes here.
        settings = SETTINGS[:2]
    else:
        settings = SETTINGS[:1]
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
