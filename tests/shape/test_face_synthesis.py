from dataclasses import replace

import numpy as np
import pytest

from benchmarks.face_fit import rendered_case, rendered_errors, shape_error
from engine import InputError, fit_face
from engine.formats.images import resize
from engine.pixels import LUMINANCE, to_bytes, to_grey, to_rgb
from engine.progress import listening
from engine.render.camera import Camera, direction
from engine.shape.morphable.building.ict import ict_model
from engine.shape.morphable.builtin import builtin_model
from engine.shape.morphable.landmark_term import projected_landmarks
from engine.shape.morphable.model import Face
from engine.shape.morphable.pose import HEAD_CENTRE
from engine.shape.morphable.recognition import likeness
from engine.shape.morphable.rendering import render_over, shade
from engine.shape.morphable.scene import Lighting, Shot
from engine.shape.morphable.terms.outline import Ties
from engine.shape.morphable.terms.photo import SIDE
from engine.shape.morphable.terms.pixels import PixelError, patches_of, stepped, unknowns
from morphoscope.scenes.morphable_faces.fitted import compared


@pytest.fixture(scope="module")
def model():
    return builtin_model()


@pytest.fixture(scope="module")
def case(model):
    photo, points, vertices = rendered_case(model, 0)
    return photo, points, vertices, fit_face(photo, points, model=model)


def planted(model, seed, yaw=15, light=(30, 20)):
    random = np.random.default_rng(seed)
    identity, colour = (
        random.normal(size=len(modes)) for modes in (model.identity_modes, model.colour_modes)
    )
    camera = Camera.looking_at(HEAD_CENTRE, 80 * direction(yaw, 5), 28, (SIDE, SIDE))
    lighting = Lighting(np.full(3, 0.3), np.array([0.7, 0.68, 0.66]), direction(*light), 0.05)
    return Shot(Face(identity, model.average.expression, colour), camera, lighting)


def photographed(model, shot):
    photo = render_over(np.full((SIDE, SIDE, 3), 0.2), model, shot, face_only=False)[0]
    return photo, projected_landmarks(model, shot) + np.random.default_rng(0).normal(0, 1.5, (68, 2))


def assert_derivatives(residuals, jacobian, shot):
    for column in range(jacobian.shape[-1]):
        step = 3e-3 * np.eye(len(unknowns(shot)))[column]
        measured = (residuals(stepped(shot, step)) - residuals(stepped(shot, -step))) / 6e-3
        # The upper tenth is left out: it holds the patches that cross the terminator.
        miss = np.quantile(np.abs(measured - jacobian[..., column]), 0.9)
        assert miss < 0.01 * np.abs(measured).mean() + 1e-4 * np.abs(jacobian).mean() ** 0.5 + 1e-4, column


@pytest.mark.parametrize(
    ("mixing", "slope"), [(np.eye(3), 0.0), (np.eye(3), 0.002), (LUMINANCE[None], 0.002)]
)
def test_pixel_derivatives_match_finite_differences(model, mixing, slope):
    """On a flat photo only the shading moves; on a curved one its gradient counts too."""
    shot, patches = planted(model, 1), patches_of(model).chosen(np.arange(0, 2400, 8))
    y, x = np.mgrid[:SIDE, :SIDE] * slope
    image = np.stack([x * y + x, slope * (y + 1), slope * x], -1)[:, :, None].repeat(len(mixing), 2)

    def error(shot):
        return PixelError(patches, model.vertices(shot.face), shot, np.full(300, 0.8), image, mixing)

    assert_derivatives(lambda shot: error(shot).residuals, error(shot).jacobian(), shot)


def test_outline_derivatives_match_finite_differences(model):
    shot = planted(model, 1)
    ties = Ties(
        patches_of(model).corners[::60], np.full((40, 3), 1 / 3), np.zeros((40, 2)), np.full((40, 2), 0.01)
    )
    jacobian = ties.jacobian(model, model.vertices(shot.face), shot.camera)
    assert_derivatives(lambda shot: ties.residuals(model.vertices(shot.face), shot.camera), jacobian, shot)


def test_light_comes_from_where_it_says(model):
    shot = replace(planted(model, 0, yaw=0, light=(70, 0)), face=model.average)
    radiance, right = shade(model, shot).mean(1)[model.face], model.mean[model.face, 0] > 0
    assert radiance[right].mean() > 1.5 * radiance[~right].mean()


def test_rendering_leaves_the_rest_of_the_photo(model):
    photo, shot = np.full((SIDE, SIDE), 7, np.uint8), planted(model, 0)
    picture, drawn = render_over(photo, model, shot)
    assert (picture[~drawn] == 7).all() and picture[drawn].mean() > 50 and (photo == 7).all()
    assert 0 < drawn.sum() < render_over(photo, model, shot, face_only=False)[1].sum()


@pytest.mark.parametrize("grey", [False, True])
def test_planted_shape_and_light_are_recovered(model, grey):
    shot = planted(model, 2)
    photo, points = photographed(model, shot)
    fit = fit_face(to_grey(photo) if grey else photo, points, model=model)
    faces = fit.history[0][0].face, fit.face
    start, end = (shape_error(model, face.identity, model.vertices(shot.face)) for face in faces)
    assert end < 0.8 * start
    assert fit.shots[0].lighting.direction @ shot.lighting.direction > np.cos(np.radians(6))
    assert np.linalg.norm(fit.landmarks - projected_landmarks(model, shot), axis=1).mean() < 1.5


def test_fit_repeats_exactly_and_reports_progress(model, case):
    photo, points, _, fit = case
    fractions = []
    with listening(lambda _, fraction: fractions.append(fraction)):
        again = fit_face(photo, points, model=model)
    assert np.array_equal(again.energies, fit.energies) and len(fit.energies) == len(fit.history) > 8
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_size_of_the_photo_does_not_matter(model, case):
    photo, points, _, fit = case
    large = fit_face(resize(photo, (2500, 2500)), (points + 0.5) * 10 - 0.5, model=model)
    assert likeness(large.face, fit.face) > 0.95


def test_two_deviations_either_way_give_opposite_fits(model):
    for sign in (-2, 2):
        face = replace(model.average, identity=sign * np.eye(len(model.identity_modes))[1])
        fit = fit_face(*photographed(model, replace(planted(model, 0), face=face)), model=model)
        assert fit.face.identity[1] / sign > 0.4


def test_a_covered_cheek_and_a_cut_chin_change_little(model):
    shot = planted(model, 2)
    photo, points = photographed(model, shot)
    x, y = points[[2, 31]].mean(0).astype(int)
    photo[y - 12 : y + 12, x - 12 : x + 12] = (0, 0, 255)
    fit = fit_face(photo[: int(points[8, 1]) - 10], points, model=model)
    assert likeness(fit.face, shot.face) > 0.5


def test_photos_share_a_person_who_is_recognised_in_another_pose_and_light(model):
    shots = planted(model, 3, -25, (-40, 10)), planted(model, 3, 25, (40, 30))
    photos, points = zip(*(photographed(model, shot) for shot in shots), strict=True)
    first, second = fit_face(photos, points, model=model).shots
    assert np.array_equal(first.face.identity, second.face.identity)
    assert np.array_equal(first.face.colour, second.face.colour)
    assert first.lighting.direction[0] < -0.4 < 0.4 < second.lighting.direction[0]
    same, other = (
        fit_face(*photographed(model, planted(model, seed, 0)), model=model).face for seed in (3, 4)
    )
    assert likeness(first.face, same) > likeness(first.face, other) + 0.4


def test_a_model_of_shape_alone_and_a_black_photo_are_fitted(model, case):
    photo, points, _, _ = case
    bare = replace(model, colour_modes=model.colour_modes[:0], expression_modes=model.expression_modes[:0])
    for image in (photo, 0 * photo):
        assert np.linalg.norm(fit_face(image, points, model=bare).landmarks - points, axis=1).mean() < 6


def test_mesh_is_the_fitted_head_with_a_texture(model, case):
    fit = case[-1]
    assert np.allclose(100 * fit.mesh.vertices[: len(model.mean)], model.vertices(fit.face), atol=1e-4)
    assert fit.mesh.visual.kind == "texture"


def test_unusable_input_names_its_cause(model, case):
    photo, points, _, fit = case
    with pytest.raises(InputError, match="2 photos and 1 sets"):
        fit_face([photo, photo], [points], model=model)
    with pytest.raises(InputError, match="shape"):
        fit_face(np.zeros((9, 9, 5)), points, model=model)
    with pytest.raises(InputError, match="outside the photo"):
        fit_face(photo, points + 1000, model=model)
    with pytest.raises(InputError, match="same model"):
        likeness(fit.face, replace(fit.face, identity=np.ones(2)))


def test_scanned_faces_come_nearer_than_by_landmarks(real_data):
    real_data("ict_facekit")
    truth = ict_model()
    mean, landmarks, whole = rendered_errors(
        truth, replace(truth, identity_modes=truth.identity_modes[:30]), range(6)
    )
    assert whole < 0.5 * mean and whole < 0.8 * landmarks


def test_a_grey_photo_saved_as_rgb_gets_a_grey_face_under_white_light(model, case):
    photo = to_rgb(to_bytes(to_grey(case[0])))
    (shot,) = fit_face(photo, case[1], model=model).shots
    assert not np.ptp(compared(photo, model, shot)[0], axis=2).any()
    assert np.ptp([shot.lighting.ambient, shot.lighting.directed], axis=1).max() < 1e-3
