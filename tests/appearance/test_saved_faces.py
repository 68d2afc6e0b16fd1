"""A saved TensorFaces or Eigenfaces model is the model at its ranks, and no more of the photos than that."""

import numpy as np
import pytest

from engine import Eigenfaces, InputError, TensorFaces
from engine.appearance.experiments import split_model
from engine.appearance.recognition import Method
from engine.appearance.relight import Relighter
from engine.formats.containers.saved import pack, unpack
from engine.multilinear import als

LIGHTS = np.linalg.qr(np.vander(np.linspace(-1, 1, 5), increasing=True))[0].T  # orthonormal rows


def planted(detail, seed=1, shape=(20, 16)):
    """4 people x 3 views x 5 lights: a part of light rank 2, and `detail` (an RMS) in the other three.

    The parts are orthogonal in the pixels too, so the best light rank 2 is exactly the first.
    """
    random = np.random.default_rng(0)
    coarse = np.einsum("pvax,al->pvlx", random.normal(0, 0.15, (4, 3, 2, np.prod(shape))), LIGHTS[:2]) + 0.5
    axes = np.linalg.svd(coarse.reshape(60, -1))[2][24:]
    fine = np.random.default_rng(seed).normal(size=(4, 3, 3, len(axes))) @ axes
    fine = np.einsum("pvax,al->pvlx", fine, LIGHTS[2:])
    return (coarse + detail * fine / np.sqrt(np.mean(fine**2))).reshape(4, 3, 5, *shape).astype(np.float32)


def stacked(images):
    return images.reshape(-1, *images.shape[3:])


def reloaded(model):
    return type(model).from_bytes(model.to_bytes())[0]


FITS = {
    "tensorfaces": lambda images: TensorFaces.fit(images, (4, 3, 2)),
    "eigenfaces": lambda images: Eigenfaces.fit(stacked(images), 24, centred=False),
}


@pytest.mark.parametrize("kind", FITS)
def test_photos_that_differ_only_beyond_the_ranks_give_the_same_file(kind):
    first, second = (unpack(FITS[kind](planted(0.01, seed)).to_bytes(), kind) for seed in (1, 2))
    assert np.abs(planted(0.01, 1) - planted(0.01, 2)).max() > 0.03
    if kind == "tensorfaces":
        for arrays, _ in first, second:  # the mode matrix of an uncut factor is only a choice of axes
            axes = {mode: arrays.pop(f"factor_{mode}") for mode in (0, 1)}
            arrays["basis"] = als.expand(arrays["basis"], axes)
    for key, array in first[0].items():
        np.testing.assert_allclose(second[0][key], array, atol=1e-3)
    assert second[1] == first[1] | {"rmse": pytest.approx(0.01, rel=1e-3)}


@pytest.mark.parametrize("kind", FITS)
def test_a_loaded_model_has_the_planted_drawings_and_knows_its_error(kind):
    model = FITS[kind](planted(0.01))
    loaded = reloaded(reloaded(model))
    pca = loaded.pca() if kind == "tensorfaces" else loaded
    assert model.has_photos and not loaded.has_photos
    np.testing.assert_allclose(pca.span.stack.images, stacked(planted(0)), atol=1e-4)
    assert pca.rmse() == pytest.approx(0.01, rel=1e-3)


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize(("grey_levels", "close"), [(0, True), (7.5, True), (8.5, False)])
def test_the_photos_count_as_redrawn_from_30_decibels(kind, grey_levels, close):
    model = FITS[kind](planted(grey_levels / 255))
    assert model.redraws_photos is reloaded(model).redraws_photos is close


@pytest.mark.parametrize("shape", [(20, 16), (9, 8, 3)])
@pytest.mark.parametrize("ranks", [(4, 3, 2), (3, 2, 2), (1, 1, 1)])
@pytest.mark.parametrize("missing", [False, True])
def test_tensorfaces_draws_and_recognises_as_before_saving(shape, ranks, missing):
    images, present = planted(0.03, shape=shape), np.ones((4, 3, 5), bool)
    present[2, 1, 3] = present[0, 2] = not missing
    model = TensorFaces.fit(images, ranks, present=present)
    loaded, probe = reloaded(model), 0.5 * images[3, 1, 2]
    assert (loaded.ranks, loaded.rmse, loaded.storage) == (ranks, model.rmse, model.storage)
    assert np.array_equal(loaded.present, present)
    for cell in (1, 1, 1), (2, 1, 3), (0, 2, 4):
        np.testing.assert_allclose(loaded.synthesise(model.vectors(cell)), model.reconstruct(cell), atol=1e-5)
    indices = list(np.ndindex(ranks))
    np.testing.assert_allclose(loaded.basis_images(indices), model.basis_images(indices), atol=1e-4)
    np.testing.assert_allclose(loaded.project(probe).image, model.project(probe).image, atol=1e-4)
    if ranks[0] > 1:
        for method in Method:
            assert np.array_equal(*(each.identify(images[:, 0, 1], method) for each in (loaded, model)))


def test_a_loaded_tensorfaces_can_lose_ranks_but_not_regain_them():
    model = TensorFaces.fit(planted(0.03), (4, 3, 2))
    loaded = reloaded(model)
    lower, higher = loaded.truncated((4, 3, 1)), loaded.truncated((4, 3, 5))
    assert lower.rmse == pytest.approx(model.truncated((4, 3, 1)).rmse, rel=1e-4)
    assert higher.rmse == pytest.approx(0.03, rel=1e-3)
    np.testing.assert_allclose(higher.reconstruct((1, 2, 3)), planted(0)[1, 2, 3], atol=1e-4)
    assert loaded.highest_ranks == reloaded(higher).ranks == loaded.suggest_ranks(0.01) == (4, 3, 2)


def test_drawings_cannot_stand_in_for_photos_left_out_of_training():
    model = TensorFaces.fit(planted(0.03))
    assert len(split_model(reloaded(model), 2, [1]).cells) == 12
    with pytest.raises(InputError, match="without its photos"):
        split_model(reloaded(model.truncated((4, 3, 2))).truncated(model.levels), 2, [1])


def test_a_loaded_tensorfaces_relights():
    relighter = Relighter.fit(reloaded(TensorFaces.fit(planted(0.03), (4, 3, 2))), planted(0)[1, 2, 0])
    relit = relighter.relight([*relighter.vectors[:2], relighter.model.factors[2][4]]).synthesis
    assert np.abs(relit - planted(0)[1, 2, 4]).mean() < np.abs(relit - planted(0)[1, 2, 0]).mean() / 3


@pytest.mark.parametrize("shape", [(12, 9, 8, 3), (90, 5, 4)])
@pytest.mark.parametrize("centred", [True, False])
def test_eigenfaces_draws_and_recognises_as_before_saving(shape, centred, tmp_path):
    stack = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    model = Eigenfaces.fit(stack, centred=centred).truncated(5)
    model.save(tmp_path / "model")
    loaded = Eigenfaces.load(tmp_path / "model")
    assert loaded.truncated(9).count == 5
    for read in (
        lambda each: each.mean,
        lambda each: each.deviations,
        lambda each: each.eigenimages(range(5)),
        lambda each: each.project(255 - stack[0]),
        lambda each: each.reconstruct(3, 2),
        lambda each: each.nearest(stack),
        lambda each: [each.rmse(2), each.rmse(), each.storage()],
    ):
        np.testing.assert_allclose(read(loaded), read(model), atol=1e-4)


def test_eigenfaces_opens_again_with_components_that_are_mere_rounding():
    patterns = np.diag(0.5 / 10.0 ** np.arange(6)) @ np.random.default_rng(1).random((6, 400))
    whole = Eigenfaces.fit(
        np.float32(np.random.default_rng(0).random((40, 6)) @ patterns).reshape(40, 20, 20)
    )
    for count in range(1, whole.count):
        model = whole.truncated(count)
        np.testing.assert_allclose(reloaded(model).reconstruct(2), model.reconstruct(2), atol=1e-5)


def test_a_file_has_the_size_of_its_model_and_a_whole_model_that_of_the_photos():
    images = (255 * planted(0.03).clip(0, 1)).astype(np.uint8)
    faces, pca = TensorFaces.fit(images), Eigenfaces.fit(stacked(images))
    assert len(faces.truncated((2, 2, 2)).to_bytes()) < 4 * faces.truncated((2, 2, 2)).storage + 2000
    assert len(pca.truncated(5).to_bytes()) < 4 * pca.storage(5) + 3000
    for whole in faces, pca:
        assert len(whole.to_bytes()) < images.size + 1000 and reloaded(whole).has_photos


CHANGES = {
    "cut": lambda array: array[1:],
    "flat": np.ravel,
    "number": lambda array: array.ravel()[0],
    "empty": lambda array: array[:0],
    "huge": lambda array: (array + 1) * 1e9,
}


@pytest.mark.parametrize("kind", FITS)
@pytest.mark.parametrize("change", CHANGES)
def test_arrays_that_do_not_fit_together_are_refused(kind, change):
    model = FITS[kind](planted(0.01))
    arrays, details = unpack(model.to_bytes(), kind)
    for key, array in arrays.items():
        with pytest.raises(InputError, match="again"):
            model.from_bytes(pack(kind, arrays | {key: CHANGES[change](array)}, details, 2))


@pytest.mark.parametrize("kind", FITS)
def test_a_small_file_cannot_ask_for_any_amount_of_memory(kind):
    model = FITS[kind](planted(0.01))
    with pytest.raises(InputError, match="limit"):
        model.from_bytes(model.to_bytes(), most_bytes=planted(0).nbytes - 1)
