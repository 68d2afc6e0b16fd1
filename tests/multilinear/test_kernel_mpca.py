import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.decomposition import KernelPCA
from sklearn.manifold import Isomap, LocallyLinearEmbedding
from sklearn.neighbors import kneighbors_graph

import engine
from engine.appearance.kernel_faces import SteadyPlane
from engine.multilinear.kernels import GRAPH_KERNELS, KERNELS, Kernel
from engine.multilinear.tucker import n_mode_svd


def planted(seed=0):
    """6 people x 9 angles x 2 gains, and a function that gives any other image."""
    waves = np.random.default_rng(seed).normal(size=(6, 3, 80))

    def image(person, angle, gain=1.0):
        return 3 + gain * np.array([1, np.cos(angle), np.sin(angle)]) @ waves[person]

    angles = np.linspace(0, 2.4, 9)
    return np.array([[[image(p, a, g) for g in (1, 1.1)] for a in angles] for p in range(6)]), image


def curve(count, seed):
    rng = np.random.default_rng(seed)
    turn = np.linspace(0.5, 5, count) + rng.normal(0, 0.01, count)
    return np.column_stack([np.cos(turn), np.sin(turn), turn / 3]) + rng.normal(0, 0.01, (count, 3))


def agreement(first, second):
    return abs(np.corrcoef(first, second)[0, 1])


def test_the_linear_kernel_gives_the_n_mode_svd():
    tensor = np.random.default_rng(0).random((5, 4, 3, 70))
    model = engine.kernel_mpca(tensor, (5, 4, 3), "linear")
    for mine, theirs in zip(model.factors, n_mode_svd(tensor).factors, strict=False):
        np.testing.assert_allclose(mine, theirs, atol=1e-9)
    np.testing.assert_allclose(model.reconstruct(), tensor, atol=1e-12)


@pytest.mark.parametrize("name", ["polynomial", "sigmoid", "rbf"])
def test_the_covariance_is_the_talks_sum(name):
    tensor = np.random.default_rng(1).random((3, 4, 2, 20))
    mode = engine.kernel_mpca(tensor, (2, 2, 2), Kernel(name, 0.7)).modes[1]
    scale = 0.49 * np.square(tensor).sum(-1).mean()
    kernel = {
        "polynomial": lambda u, v: (u @ v / scale + 1) ** 2,
        "sigmoid": lambda u, v: np.tanh(u @ v / scale - 1),
        "rbf": lambda u, v: np.exp(-(u - v) @ (u - v) / (2 * scale * mode.fibres.spread)),
    }[name]
    expected = np.zeros((4, 4))
    for a, j, k, b in np.ndindex(3, 4, 4, 2):
        expected[j, k] += kernel(tensor[a, j, b], tensor[a, k, b])
    np.testing.assert_allclose(mode.covariance, expected, atol=1e-12)


@pytest.mark.parametrize("name", KERNELS)
def test_scale_and_dtype_change_nothing(name):
    tensor = np.random.default_rng(2).integers(0, 256, (7, 5, 60), np.uint8)
    expected = engine.kernel_mpca(tensor, (3, 2), name).factors
    for other in (tensor.astype(np.float32), tensor * 1e-200, tensor * 1e200, tensor.astype(np.uint16) * 257):
        for mine, theirs in zip(engine.kernel_mpca(other, (3, 2), name).factors, expected, strict=True):
            np.testing.assert_allclose(mine, theirs, atol=1e-7)


@pytest.mark.parametrize("name", KERNELS)
def test_new_images_are_recognised_and_a_planted_angle_is_recovered(name):
    tensor, image = planted()
    model = engine.kernel_mpca(tensor, (6, 3, 2), "linear").with_kernel(name)
    answers = model.identify([image(person, 0.3 * person + 0.33) for person in range(6)])
    assert answers[:, 0].tolist() == list(range(6))
    assert np.abs(answers[:, 1] - np.arange(1, 7)).max() <= 1
    assert agreement(model.modes[1].embedding(1)[:, 0], np.arange(9)) > 0.95


@pytest.mark.parametrize("name", ["linear", "polynomial", "rbf"])
def test_a_training_image_projects_on_its_own_rows(name):
    tensor = np.random.default_rng(3).random((5, 4, 90))
    model = engine.kernel_mpca(tensor, (3, 4), name)
    for vector, factor, level in zip(model.project(tensor[2, 1]), model.factors, (2, 1), strict=True):
        np.testing.assert_allclose(vector[0], factor[level], atol=1e-3)


@pytest.mark.parametrize(("name", "count"), [("rbf", 60), ("isomap", 60), ("isomap", 120), ("lle", 60)])
def test_one_factor_agrees_with_scikit_learn_in_and_out_of_sample(name, count):
    known, new = curve(count, 0), curve(25, 1)
    model = engine.kernel_mpca(known, (count,), Kernel(name, neighbours=6))
    peer = {
        "rbf": KernelPCA(1, kernel="rbf", gamma=1 / (4 * known.var(0, ddof=1).sum())),
        "isomap": Isomap(n_neighbors=6, n_components=1),
        "lle": LocallyLinearEmbedding(n_neighbors=6, n_components=1),
    }[name].fit(known)
    points = model.modes[0].embedding(1)[:, 0]
    theirs = peer.transform(known) if name == "rbf" else peer.embedding_
    assert agreement(points, theirs[:, 0]) > 0.99999
    assert agreement(model.project(new)[0] @ model.factors[0].T @ points, peer.transform(new)[:, 0]) > 0.999


def test_the_laplacian_kernel_gives_the_fiedler_vector():
    known = curve(40, 0)
    graph = kneighbors_graph(known, 5, mode="distance").toarray()
    graph = np.maximum(graph, graph.T)
    heat = (graph > 0) * np.exp(-(graph**2) / (4 * known.var(0, ddof=1).sum()))
    mine = engine.kernel_mpca(known, (1,), Kernel("laplacian", neighbours=5)).factors[0][:, 0]
    assert abs(mine @ np.linalg.eigh(laplacian(heat))[1][:, 1]) == pytest.approx(1)


@pytest.mark.parametrize("name", GRAPH_KERNELS)
def test_far_clusters_with_repeated_images_are_told_apart(name):
    cluster = np.random.default_rng(0).normal(size=(6, 10))
    cluster[1] = cluster[0]
    model = engine.kernel_mpca(np.vstack([cluster, cluster + 100]), (1,), Kernel(name, neighbours=3))
    assert agreement(model.factors[0][:, 0], np.arange(12) < 6) > 0.99


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("tensor", [np.zeros((3, 2, 5)), np.ones((3, 2, 5)), np.arange(10).reshape(1, 2, 5)])
def test_blank_images_and_single_levels_give_unit_factors(name, tensor):
    model = engine.kernel_mpca(tensor, (1, 2), name)
    for factor in model.factors:
        np.testing.assert_allclose(factor.T @ factor, np.eye(factor.shape[1]), atol=1e-12)
    assert all(np.isfinite(vectors).all() for vectors in model.project(tensor[0, 0]))


def test_the_plane_neither_flips_nor_jumps_where_components_change_places():
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(9, 3)))[0]
    plane = SteadyPlane(lambda step: axes[:, [0, 1 if step < 5 else 2]] * (2 * (-1) ** step, 1))
    np.testing.assert_allclose(plane.at(-7), plane.at(4), atol=1e-12)
    jump = np.abs(plane.at(5) - plane.at(4)).max()
    assert np.abs(np.diff([plane.at(step, 3) for step in range(12)], axis=0)).max() < 0.26 * jump


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: engine.kernel_mpca(t, (2, 2, 2)), "but the last"),
        (lambda t: engine.kernel_mpca(t, (2, 9)), "Axis 1 has size 4"),
        (lambda t: engine.kernel_mpca(t, (2, 2), "gauss"), "no kernel 'gauss'"),
        (lambda t: engine.kernel_mpca(t * np.nan, (2, 2)), "missing"),
        (lambda t: engine.kernel_mpca(t, (2, 2)).project(np.ones(4)), r"Give \(m, 5\)"),
        (lambda t: Kernel(width=0), "width"),
        (lambda t: Kernel("lle", neighbours=0), "neighbours"),
        (lambda t: engine.kernel_mpca(np.ones((6000, 2)), (2,)), "pairs"),
    ],
)
def test_unusable_input_is_explained(call, message):
    with pytest.raises(engine.InputError, match=message):
        call(np.ones((3, 4, 5)))
