"""New photos: aligned to the set, bent to fit, and refused if they are of strangers."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates

from engine import Eigenfaces, InputError, TensorFaces
from engine.alignment.eyes import find_eyes
from engine.alignment.set_frame import SetFrame
from engine.data.real_faces import has_pie, pie_set
from engine.data.synthetic_faces import stranger

Y, X = np.mgrid[:32, :32]


@pytest.fixture(scope="module")
def people():
    """12 smooth patterns x 4 lights."""
    patterns = gaussian_filter(np.random.default_rng(0).normal(size=(12, 1, 32, 32)), 2, axes=(2, 3))
    lights = np.stack([X / 31, 1 - X / 31, Y / 31, 1 - Y / 31]) / 2 + 0.5
    return ((0.5 + 0.7 * patterns) * lights).clip(0, 1).astype(np.float32)


def test_bending_shortens_the_distance_of_a_smoothly_moved_photo(people, monkeypatch):
    model = TensorFaces.fit(people)
    bent = map_coordinates(people[3, 0], [Y + 0.7, X + 1 - ((X - 16) / 16) ** 2], order=3, mode="nearest")
    distance = -model.scores(bent)[0, 3]
    assert model.recognise(bent) == [3]
    monkeypatch.setattr("engine.appearance.faces.matching._SHORTLIST", 0)  # bends for nobody
    assert distance < 0.7 * -model.scores(bent)[0, 3]


def test_members_are_named_and_strangers_refused(people):
    known, new = people[:8, :3], people[:, 3]
    assert TensorFaces.fit(known).recognise(new) == [*range(8), *[None] * 4]
    pca, owners = Eigenfaces.fit(known.reshape(-1, 32, 32)), np.repeat(list("hgfedcba"), 3)
    assert pca.recognise(0.95 * people[:, 1], people=owners) == [*range(1, 24, 3), *[None] * 4]
    with pytest.raises(InputError, match="one for each of 24"):
        pca.recognise(new, people=[0, 1])


def test_a_set_of_two_can_refuse_too(people):
    assert TensorFaces.fit(people[:2]).recognise([people[1, 0], np.eye(32)]) == [1, None]


def test_the_ranks_count(people):
    model = TensorFaces.fit(people)
    drawn = np.array([model.truncated((3, 2)).reconstruct(cell) for cell in np.ndindex(12, 4)])
    redrawn = TensorFaces.fit(drawn.reshape(people.shape))
    scores = [each.scores(people[:, 0]) for each in (model.truncated((3, 2)), redrawn, model)]
    np.testing.assert_allclose(scores[0], scores[1], atol=2e-3)
    assert np.abs(scores[0] - scores[2]).max() > 0.1


def test_a_cut_photo_is_placed_where_the_set_has_it_and_judged_on_what_it_shows(people):
    model = TensorFaces.fit(people[:8])
    y, x = np.mgrid[:66, :66] / 3 + 5
    eyes = np.array([(11.0, 14), (22, 14)])  # near where the search starts
    frame, marked = SetFrame(model.training_images), 3 * (eyes - 5)
    member, stranger = (map_coordinates(people[person, 1], [y, x], order=3) for person in (5, 10))
    np.testing.assert_allclose(frame.place(member, marked), eyes, atol=0.3)
    aligned = frame.align(member, marked)
    assert np.isnan(aligned[:4]).all() and np.isfinite(aligned[6:26, 6:26]).all()
    assert model.recognise([people[2, 0], aligned, frame.align(stranger, marked)]) == [2, 5, None]


def test_unseen_pie_views_of_held_out_people(real_data):
    real_data("pie")
    assert has_pie()
    images = pie_set().images[1::2]
    named = TensorFaces.fit(images[:, [0, 3, 4]]).identify(images[:, [1, 2], ::2].reshape(-1, 32, 32))
    assert np.mean(named == np.repeat(range(len(images)), 22)) >= 0.94


def test_a_photo_that_is_like_none_of_the_set_has_its_eyes_put_on_theirs():
    heads = [stranger(seed, (0, 15), 0, size=(144, 120)) for seed in (1, 2)]
    frame = SetFrame(
        np.array([np.pad(head, ((30, 60), (40, 40), (0, 0)), constant_values=230) for head in heads])
    )
    negative, eyes = 255 - heads[0], find_eyes(heads[0])
    np.testing.assert_allclose(
        frame.place(negative, eyes), np.add(eyes, (40, 30)), atol=0.2 * np.ptp(eyes[:, 0])
    )


@pytest.mark.parametrize("components", [None, 30])
def test_hundreds_of_copies_add_no_eigenimages(components):
    first, other = np.random.default_rng(0).integers(0, 256, (2, 28, 24), np.uint8)
    with pytest.raises(InputError, match="all the same"):
        Eigenfaces.fit(np.array([first] * 600), components)
    assert Eigenfaces.fit(np.array([first] * 600 + [other]), components).count == 1
