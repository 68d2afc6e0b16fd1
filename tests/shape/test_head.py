from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.render.camera import Camera
from engine.render.raster import rasterise
from engine.shape.head.landmarks import LEFT_EYE, RIGHT_EYE
from engine.shape.head.model import head_model
from engine.shape.head.person import EXPRESSIONS, TRAITS, random_person

AVERAGE = replace(random_person(0), traits=np.zeros(len(TRAITS)))


def landmarks(person, expression="neutral"):
    return head_model().mesh(person, expression, hair=False).vertices[head_model().landmarks]


def test_the_average_head_has_adult_proportions():
    points = landmarks(AVERAGE)
    assert 6.0 < points[RIGHT_EYE, 0].mean() - points[LEFT_EYE, 0].mean() < 6.6
    assert 13 < points[16, 0] - points[0, 0] < 14.5
    assert 10.8 < points[27, 1] - points[8, 1] < 12.5
    assert 4.6 < points[54, 0] - points[48, 0] < 5.5


def test_the_landmarks_are_distinct_and_in_ibug_order():
    assert len(set(head_model().landmarks)) == 68
    x, y, z = landmarks(AVERAGE).T
    for run in (x[:17], x[17:27], x[31:36], x[36:40], x[42:46], x[48:55], x[60:65]):
        assert (np.diff(run) > 0).all()
    for run in (x[39:42], x[45:48], x[54:60], x[64:68], y[[27, 28, 29, 30, 33, 51, 62, 57, 8]]):
        assert (np.diff(run) < 0).all()
    assert (y[[37, 38, 43, 44]] > y[[41, 40, 47, 46]]).all()
    assert z.argmax() == 30


@given(st.integers(0, 10**6), st.sampled_from(list(EXPRESSIONS)))
def test_everybody_has_the_same_mesh_and_a_face_without_holes(seed, expression):
    person = random_person(seed)
    mesh, bald = head_model().mesh(person, expression), head_model().mesh(person, expression, hair=False)
    assert np.array_equal(mesh.triangles, head_model().mesh(AVERAGE).triangles)
    assert np.array_equal(mesh.triangles[: len(bald.triangles)], bald.triangles)
    assert np.abs(mesh.vertices).max() < 25
    assert 0 <= mesh.colours.min() < mesh.colours.max() <= 1
    camera = Camera.looking_at(np.array([0, -3, 0]), np.array([0, 0, 100]), 12, (180, 140))
    seen = rasterise(bald.vertices, bald.triangles, camera)
    assert seen.interpolate(bald.vertices)[:160, 10:-10, 2].min() > 2  # never the back of the skull


def test_shape_is_linear_in_the_traits():
    first, second = random_person(1), random_person(2)
    between = replace(first, traits=(first.traits + second.traits) / 2)
    assert np.allclose(landmarks(between), (landmarks(first) + landmarks(second)) / 2, atol=1e-4)


def test_expressions_move_what_they_should():
    neutral, smile, surprise = (landmarks(AVERAGE, name) for name in EXPRESSIONS)
    assert abs(neutral[62, 1] - neutral[66, 1]) < 0.02
    assert (smile[54, :2] > neutral[54, :2] + 0.3).all()
    assert surprise[62, 1] - surprise[66, 1] > 1
    assert (surprise[17:27, 1] > neutral[17:27, 1] + 0.2).all()
    assert np.allclose(landmarks(AVERAGE, {"smile": 0.5}), (neutral + smile) / 2, atol=1e-4)


@pytest.mark.parametrize("expression", ["grin", {"grin": 1}])
def test_an_unknown_expression_is_answered_with_the_known_ones(expression):
    with pytest.raises(InputError, match=r"grin.*smile"):
        head_model().mesh(AVERAGE, expression)
