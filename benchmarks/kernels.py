"""Kernel MPCA and ICA against their peers, redraw times and recognition: `python -m benchmarks.kernels`.

Uses Yale B where it is installed, and otherwise the built-in heads.
"""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.decomposition import FastICA, KernelPCA
from sklearn.manifold import Isomap, LocallyLinearEmbedding, SpectralEmbedding
from sklearn.metrics.pairwise import rbf_kernel
from tensorly.decomposition import partial_tucker

import engine
from benchmarks.timing import best_time, print_table
from engine.appearance import four_models as models
from engine.appearance.experiments import split_levels
from engine.appearance.kernel_faces import KernelFaces
from engine.appearance.recognition import Method
from engine.arrays import Array
from engine.formats.public_sets.registry import is_installed
from engine.multilinear.ica import ica
from engine.multilinear.kernels import KERNELS, Kernel
from engine.records.photo_set import PhotoSet
from morphoscope.scenes.kernels import KernelsScene
from morphoscope.scenes.tensorfaces import SOURCES
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage

Row = tuple[object, ...]


def race(task: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object]) -> Row:
    mine, other = (best_time(call, 3, 1.0)[0] for call in (ours, theirs))
    return task, f"{mine * 1e3:.0f}", peer, f"{other * 1e3:.0f}", f"{other / mine:.1f}"


def peer_kernel_mpca(tensor: Array) -> list[Array]:
    """No library has it, so this is scikit-learn's kernel on each fibre, then its kernel PCA."""
    fibres = (tensor.swapaxes(0, 1), tensor)
    sums = (sum(rbf_kernel(fibre.astype(np.float32), gamma=1e-8) for fibre in each) for each in fibres)
    return [KernelPCA(5, kernel="precomputed").fit_transform(total) for total in sums]


def races(photos: PhotoSet) -> Iterator[Row]:
    """Peers get the bytes as float32, in which they are fastest."""
    tensor = photos.images.reshape(*photos.present.shape, -1)
    single = tensor.astype(np.float32)
    fit = partial(engine.kernel_mpca, tensor, (5, 5))
    svd = partial(partial_tucker, single, [5, 5], [0, 1], n_iter_max=0, svd="randomized_svd")
    yield race("Linear kernel MPCA", partial(fit, "linear"), "TensorLy, randomised SVD", svd)
    yield race("RBF kernel MPCA", fit, "scikit-learn by fibre", partial(peer_kernel_mpca, tensor))
    peers: dict[str, Any] = {
        "rbf": KernelPCA(2, kernel="rbf", gamma=1e-8),
        "isomap": Isomap(n_neighbors=12),
        "lle": LocallyLinearEmbedding(n_neighbors=12),
        "laplacian": SpectralEmbedding(n_neighbors=12),
    }
    flat, flat_single = (each.reshape(-1, tensor.shape[-1]) for each in (tensor, single))
    for name, peer in peers.items():
        ours = partial(engine.kernel_mpca, flat, (2,), Kernel(name, neighbours=12))
        yield race(
            f"{KERNELS[name]}, all images as one factor",
            ours,
            type(peer).__name__,
            partial(peer.fit, flat_single),
        )
    rng = np.random.default_rng(0)
    signals = (rng.normal(size=(32, 32)) @ rng.laplace(size=(32, 40_000))).astype(np.float32)
    fast = FastICA(32, whiten_solver="eigh", random_state=0)
    yield race("ICA, 32 x 40,000", partial(ica, signals, 32), "FastICA", partial(fast.fit, signals.T))


def redraws(data: str) -> Iterator[Row]:
    settings = Settings()
    settings["data"] = data
    scene = KernelsScene(settings)

    def first_draw(key: str, value: str | int) -> float:
        settings[key] = value
        return best_time(lambda: scene.draw(Stage(settings, moving=True)), 1)[0] * 1e3

    first_draw("width", 0)
    drag = [first_draw("width", step) for step in range(1, 41)]
    yield "A step of the width", f"{np.median(drag):.0f}", f"{max(drag):.0f}"
    yield "A leap to the other end", "", f"{first_draw('width', -40):.0f}"
    settings.forget("width")
    changes = [first_draw("kernel", name) for name in KERNELS]
    yield "Another kernel", f"{np.median(changes):.0f}", f"{max(changes):.0f}"


def accuracies(photos: PhotoSet, every: int) -> dict[str, float]:
    split = split_levels(photos.images, photos.present, 1, range(1, photos.present.shape[1], every))
    answers = {
        "PCA, all components": models.principal(split).people,
        "PCA, 20 components": models.principal(split, 20).people,
        "ICA of basis images, 20": models.independent(split, 20, of_pixels=True).people,
        "ICA of coefficients, 20": models.independent(split, 20, of_pixels=False).people,
        "MPCA": models.tested(split, models.multilinear_principal(split), Method.PROJECTION).people,
        "MICA": models.tested(split, models.multilinear_independent(split), Method.PROJECTION).people,
    }
    faces = KernelFaces(split.model.data)
    placed = faces.place(photos.images[tuple(split.cells.T)])
    answers |= {f"{label} kernel": faces.identify(placed, Kernel(name)) for name, label in KERNELS.items()}
    return {label: split.accuracy(people) for label, people in answers.items()}


def main() -> None:
    warnings.simplefilter("ignore")  # the peers' advice on neighbour graphs
    data = "yaleb" if is_installed("yaleb") else "lights"
    photos = SOURCES[data].load().photos
    print_table((f"{data}, {photos.images.shape}", "ms", "peer", "its ms", "times faster"), races(photos))
    print_table(("drawing", "median ms", "worst ms"), redraws(data))
    third, second = (accuracies(photos, every) for every in (3, 2))
    rows = [(label, f"{third[label]:.1%}", f"{second[label]:.1%}") for label in third]
    print_table(("correct, leaving out", "every third light", "every second"), rows)


if __name__ == "__main__":
    main()
