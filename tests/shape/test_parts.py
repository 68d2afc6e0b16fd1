from itertools import product

import numpy as np
import pytest
from skimage import data

from engine.alignment.eyes import find_eyes
from engine.alignment.springs import Springs, peak
from engine.data.synthetic_portraits import portraits_set
from engine.errors import InputError
from engine.formats.containers.saved import pack
from engine.formats.images import resize
from engine.records.annotated import Scheme
from engine.shape.parts.features import CHANNELS, ORIENTATIONS, WINDOW, filter_scores, gradient_histograms
from engine.shape.parts.layout import part_positions, worst_error
from engine.shape.parts.model import PartModel
from engine.shape.parts.trained import left_out, trained_model
from engine.shape.parts.training import _PENALTY, _support_vector_machine


@pytest.mark.parametrize("seed", range(5))
def test_inference_equals_brute_force(seed):
    random = np.random.default_rng(seed)
    edges = np.array([(0, 2), (2, 1), (2, 3)])
    springs = Springs(edges, random.normal(0, 1.5, (3, 2)), random.uniform(0.02, 1, (3, 2)))
    scores = random.normal(size=(4, 3, 4))
    placements = np.array(list(product(product(range(4), range(3)), repeat=4)))
    stretch = placements[:, edges[:, 1]] - placements[:, edges[:, 0]] - springs.rest
    values = scores[range(4), placements[..., 1], placements[..., 0]].sum(axis=1)
    values -= (springs.stiffness * stretch**2).sum(axis=(1, 2))
    totals = springs.totals(scores)
    np.testing.assert_allclose(totals[0].T.ravel(), values.reshape(12, -1).max(axis=1))
    np.testing.assert_array_equal(springs.place(totals, peak(totals[0])), placements[values.argmax()])


def test_a_planted_chain_of_springs_is_learned():
    steps = np.random.default_rng(0).normal((3, -1), 1, (2000, 4, 2))
    springs = Springs.fit(steps.cumsum(axis=1)[:, [0, 2, 1, 3]])
    assert springs.edges.tolist() == [[0, 2], [2, 1], [1, 3]]
    np.testing.assert_allclose(springs.rest, [(3, -1)] * 3, atol=0.1)


@pytest.mark.parametrize("direction", [0, 4, 13])
def test_a_ramp_votes_for_its_direction(direction):
    y, x = np.mgrid[:40, :40] / 40
    angle = direction * np.pi / ORIENTATIONS
    cell = gradient_histograms(x * np.cos(angle) + y * np.sin(angle))[8, 8]
    assert np.flatnonzero(cell[:27]).tolist() == [direction, 18 + direction % ORIENTATIONS]


def test_scores_are_products_with_windows():
    random = np.random.default_rng(0)
    features, filters = (
        gradient_histograms(random.random((30, 41))),
        random.random((2, WINDOW, WINDOW, CHANNELS)),
    )
    expected = (features[2 : 2 + WINDOW, 5 : 5 + WINDOW] * filters).sum(axis=(1, 2, 3))
    np.testing.assert_allclose(filter_scores(features, filters)[:, 2, 5], expected, rtol=1e-4)


def test_the_machine_agrees_with_liblinear():
    from sklearn.svm import LinearSVC

    random = np.random.default_rng(0)
    labels = random.choice([-1.0, 1.0], 300)
    examples = (random.normal(size=(300, 8)) + 0.4 * labels[:, None]).astype(np.float32)
    peer = LinearSVC(C=_PENALTY, loss="hinge", fit_intercept=False, tol=1e-7).fit(examples, labels)
    weights = _support_vector_machine(examples, labels, random.integers(0, 300, 200_000))
    np.testing.assert_allclose(weights, peer.coef_[0], atol=2e-3)


def test_people_left_out_are_found():
    faces = portraits_set()
    truths = part_positions(faces.shapes, faces.scheme)
    errors = [worst_error(trained_model().find(faces.images[i]).points, truths[i]) for i in left_out(faces)]
    assert np.mean(np.less(errors, 0.2)) >= 0.9


def test_the_offline_model_finds_the_astronaut_in_any_encoding():
    photo = data.astronaut()
    eyes = find_eyes(photo)
    for image in (photo, photo.mean(axis=-1) * 40 - 900, photo.astype(np.uint16) * 16):
        (face,) = trained_model().find_all(image)
        np.testing.assert_allclose(face.points[:2], eyes, atol=4)


def test_faces_are_counted():
    face = data.astronaut()[:240, 110:340]
    pair = np.hstack([face, resize(face[40:200, 40:193], face.shape[:2])])
    assert sorted(found.points[0, 0] > 230 for found in trained_model().find_all(pair)) == [False, True]
    for image in (data.chelsea(), np.zeros((90, 90))):
        assert trained_model().find_all(image) == []


def test_a_saved_model_is_the_same(tmp_path):
    trained_model().save(tmp_path / "parts.npz")
    np.testing.assert_equal(PartModel.load(tmp_path / "parts.npz").arrays(), trained_model().arrays())
    with pytest.raises(InputError, match="do not fit"):
        PartModel.load(pack("part model", {"filters": np.zeros(3)}, {}))


def test_unusable_input_is_refused():
    faces = portraits_set()
    with pytest.raises(InputError, match="too small"):
        trained_model().find(np.zeros((10, 300)))
    with pytest.raises(InputError, match="no eyes"):
        PartModel.fit(faces.images, faces.shapes, Scheme("hands"))
    with pytest.raises(InputError, match="each photo"):
        PartModel.fit(faces.images, faces.shapes[:3], faces.scheme)
