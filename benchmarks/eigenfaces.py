"""`Eigenfaces.fit` beside the fastest of scikit-learn's PCA solvers, on shifted copies of the Yale B photographs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.decomposition import PCA

from benchmarks.timing import best_time, print_table
from engine import Eigenfaces
from engine.folders import data_folder
from engine.formats.photo_folder import read_photo_set

CASES = ((200, 2, 20), (200, 1, 50), (600, 1, 10), (600, 1, 50), (2000, 2, 20), (2000, 1, 50), (2000, 2, 150))


def rows() -> Iterator[list[str]]:
    photos, random = (
        read_photo_set(data_folder() / "yaleb").images.reshape(-1, 192, 168),
        np.random.default_rng(0),
    )
    shifted = np.array(
        [np.roll(photos[at % len(photos)], random.integers(-4, 5, 2), (0, 1)) for at in range(2000)]
    )
    for count, step, components in CASES:
        images = np.ascontiguousarray(shifted[:count, ::step, ::step])
        table = images.reshape(count, -1) / np.float32(255)
        fits = {
            solver: best_time(partial(PCA(components, svd_solver=solver, random_state=0).fit, table), 3, 1)
            for solver in ("randomized", "arpack")
        }
        solver = min(fits, key=lambda name: fits[name][0])
        (peer_time, peer), (time, model) = (
            fits[solver],
            best_time(partial(Eigenfaces.fit, images, components), 3, 2),
        )
        yield [
            f"{count:,} of {images.shape[1]} x {images.shape[2]}",
            str(components),
            f"{1000 * time:.0f}",
            f"{1000 * peer_time:.0f} ({solver})",
            f"{peer_time / time:.1f}x",
            f"{np.square(model.deviations).sum() / peer.explained_variance_.sum() - 1:+.4%}",
        ]


if __name__ == "__main__":
    print_table(
        ["photos", "components", "ours, ms", "scikit-learn, ms", "speed-up", "variance kept, against its"],
        rows(),
    )
