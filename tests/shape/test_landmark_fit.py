from dataclasses import replace

import numpy as np
import pytest

from engine.errors import InputError
from engine.records.annotated import rescaled
from engine.records.schemes import IBUG68
from engine.render.camera import Camera
from engine.shape.morphable.builtin import builtin_model
from engine.shape.morphable.landmark_fit import fit_landmarks
from engine.shape.morphable.landmark_term import LandmarkTerm, projected_landmarks, sides_swapped
from engine.shape.morphable.pose import HEAD_CENTRE, POSE, moved, turned
from engine.shape.morphable.scene import Shot
from engine.shape.morphable.scheme_maps import to_ibug68

SIZE = (250, 300)
FRONT = Camera.looking_at(np.array([1, -2, 0]), np.array([0, 0, 80]), 28, SIZE)


@pytest.fixture(scope="module")
def model():
    return builtin_model()


def planted(model, yaw=20, seed=0):
    identity = np.random.default_rng(seed).normal(size=len(model.identity_modes))
    expression = 0.7 * np.eye(len(model.expression_modes))[0]
    shot = Shot(replace(model.average, identity=identity, expression=expression), turned(FRONT, yaw, 8))
    return shot, projected_landmarks(model, shot)


def degrees_apart(one, other):
    return np.degrees(np.arccos(min((np.trace(one.camera.axes @ other.camera.axes.T) - 1) / 2, 1)))


@pytest.mark.parametrize("yaw", [0, -25, 50])
def test_finds_a_planted_pose_and_expression(model, yaw):
    truth, points = planted(model, yaw)
    (shot,) = fit_landmarks(model, [(SIZE, points)])
    assert degrees_apart(shot, truth) < 3
    assert np.linalg.norm(projected_landmarks(model, shot) - points, axis=1).mean() < 0.7
    assert shot.face.expression == pytest.approx(truth.face.expression, abs=0.2)
    assert shot.face.expression.min() >= model.expression_range[0]


def test_jacobian_matches_differences(model):
    shot, points = planted(model)
    term = LandmarkTerm(model, SIZE, points + 1)
    residual, jacobian = term.linearised(shot)
    for column, step in enumerate(1e-7 * np.eye(jacobian.shape[1])):
        pose, identity, expression = np.split(step, [POSE, POSE + len(shot.face.identity)])
        face = replace(
            shot.face, identity=shot.face.identity + identity, expression=shot.face.expression + expression
        )
        changed = term.linearised(Shot(face, moved(shot.camera, pose)))[0]
        assert (changed - residual) / 1e-7 == pytest.approx(jacobian[:, column], abs=1e-3)


def test_opposite_faces_differ_and_fit_alike_at_any_size(model):
    found = []
    for score in (2.0, -2.0):
        face = replace(model.average, identity=np.full(3, score))
        points, large = projected_landmarks(model, Shot(face, turned(FRONT, 15, 0))), (4000, 4800)
        (small_fit,) = fit_landmarks(model, [(SIZE, points)])
        (large_fit,) = fit_landmarks(model, [(large, rescaled(points, SIZE, large))])
        assert large_fit.face.identity == pytest.approx(small_fit.face.identity, abs=1e-6)
        found.append(small_fit.face.identity[:3])
    assert (found[0] - found[1]).mean() > 1.5


def test_photos_share_an_identity_and_improve_it(model):
    errors = np.zeros(2)
    for seed in range(4):
        truths, marks = zip(*(planted(model, yaw, seed) for yaw in (0, -35, 35)), strict=True)
        noisy = marks + np.random.default_rng(seed).normal(0, 1.5, (3, 68, 2))
        for index, count in enumerate((1, 3)):
            shots = fit_landmarks(model, [(SIZE, points) for points in noisy[:count]])
            assert np.array_equal(shots[0].face.identity, shots[-1].face.identity)
            errors[index] += np.square(shots[0].face.identity - truths[0].face.identity).sum()
    assert errors[1] < 0.9 * errors[0]


def test_swapped_sides_are_noticed_and_put_right(model):
    points = planted(model)[1]
    swapped = points[list(IBUG68.mirror)]
    assert sides_swapped(model, swapped)
    assert not sides_swapped(model, points)
    one, other = (fit_landmarks(model, [(SIZE, given)])[0] for given in (points, swapped))
    assert np.array_equal(one.face.identity, other.face.identity)


def test_five_points_give_a_coarser_fit(model):
    truth, points = planted(model)
    five = np.array([points[36:42].mean(axis=0), points[42:48].mean(axis=0), *points[[30, 48, 54]]])
    (shot,) = fit_landmarks(model, [(SIZE, to_ibug68(five))])
    assert degrees_apart(shot, truth) < 12
    assert np.linalg.norm(projected_landmarks(model, shot) - points, axis=1).mean() < 6


def test_a_start_leads_to_the_same_fit(model):
    truth, points = planted(model)
    cold, warm = (fit_landmarks(model, [(SIZE, points)], start)[0] for start in (None, [truth]))
    assert warm.face.identity == pytest.approx(cold.face.identity, abs=0.2)


def test_the_far_jaw_lies_on_the_outline(model):
    shot = Shot(model.average, turned(FRONT, 35, 0))
    slid, fixed = projected_landmarks(model, shot), shot.camera.project(model.mean[model.landmarks])[:, :2]
    cheek = shot.camera.project(model.mean[model.face])
    assert slid[:7] == pytest.approx(fixed[:7], abs=0.01)
    assert slid[14, 0] > fixed[14, 0] + 3
    assert slid[14, 0] == pytest.approx(cheek[abs(cheek[:, 1] - slid[14, 1]) < 2, 0].max(), abs=1.5)


def test_a_turned_head_stays_in_place_and_looks_right_and_up(model):
    points = np.array([HEAD_CENTRE, model.mean[model.landmarks[30]]])
    centre, nose = (turned(FRONT, 20, 10).project(points) - FRONT.project(points))[:, :2]
    assert centre == pytest.approx(0, abs=1e-3)
    assert nose[0] > 5 > -5 > nose[1]


@pytest.mark.parametrize(
    ("points", "message"),
    [(np.ones((67, 2)), "67"), (np.full((68, 2), np.nan), "Only 0"), (np.ones((68, 2)), "one line")],
)
def test_unusable_landmarks_are_refused(model, points, message):
    with pytest.raises(InputError, match=message):
        fit_landmarks(model, [(SIZE, points)])
