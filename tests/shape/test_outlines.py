import itertools
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

import engine
from engine.data.outline_models import plesiosaur_model
from engine.data.synthetic_plesiosaurs import plesiosaurs
from engine.formats.outline_projects import read_outline_project
from engine.geometry.subdivision import subdivide
from engine.geometry.triangles import vertex_normals
from engine.records.outline_project import Outline, Project
from engine.shape.outlines.energy import ImageTerms
from engine.shape.outlines.generator import cheapest_loop, continuity_energy, find_generator
from engine.shape.outlines.target import Target


@pytest.fixture(scope="module")
def project():
    return plesiosaurs().project


def test_subdivision_agrees_with_trimesh(project):
    step, _ = subdivide(project.triangles)
    theirs, _ = trimesh.remesh.subdivide_loop(project.template, project.triangles, 1)
    np.testing.assert_allclose(np.sort(step @ project.template, axis=0), np.sort(theirs, axis=0), atol=1e-9)


def test_samples_and_normals_are_those_of_the_limit(project):
    points, triangles = project.template, project.triangles
    for _ in range(5):
        step, triangles = subdivide(triangles)
        points = step @ points
    surface = project.surface
    samples = surface.position @ project.template
    np.testing.assert_allclose(samples, points[: len(samples)], atol=2e-3)
    agreement = (surface.normals(project.template) * vertex_normals(points, triangles)[: len(samples)]).sum(1)
    assert np.percentile(agreement, 1) > 0.999
    assert surface.coarse_count == surface.coarse_triangles.max() + 1


def test_the_loop_is_the_cheapest():
    random = np.random.default_rng(0)
    costs, points = random.uniform(0, 30, (6, 3)), random.uniform(0, 0.4, (6, 3, 3))
    best = min(
        itertools.product(range(3), repeat=6),
        key=lambda path: costs[range(6), path].sum() + continuity_energy(points[range(6), path]),
    )
    assert tuple(cheapest_loop(costs, points)) == best


def test_the_generator_of_a_ball_is_its_equator_and_the_derivatives_are_right(project):
    ball = trimesh.creation.icosphere(1)
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    circle = replace(project.outlines[0], points=np.column_stack([np.cos(angles), np.sin(angles)]))
    target = replace(Target.of(circle), vertices=np.array([3]), clicks=np.zeros((1, 2)), pins={})
    surface = Project(ball.vertices, ball.faces, (Outline("ball", circle.points),)).surface
    posed = Rotation.from_rotvec([0.3, 0.5, 0.1]).apply(np.array(ball.vertices))
    posed /= np.linalg.norm(surface.position @ posed, axis=1).mean()
    generator = find_generator(surface, surface.position @ posed, posed, target, 1.0)
    assert np.abs((surface.position @ posed)[generator, 2]).max() < 0.15
    terms = ImageTerms.of(surface, target, generator, posed)
    nudge = np.random.default_rng(0).normal(0, 1e-6, posed.shape)
    change = terms.residuals(posed + nudge) - terms.residuals(posed)
    np.testing.assert_allclose(terms.jacobian(posed) @ nudge.ravel(), change, atol=1e-8)


def test_the_planted_surfaces_are_recovered():
    model, herd = plesiosaur_model(), plesiosaurs()
    assert model.overlaps().mean() > 0.94 > 0.7 > model.overlaps(model.rigid_step).mean()
    assert herd.errors(model).mean() < 0.55 * herd.errors(model, model.rigid_step).mean()
    mean, modes = model.principal_modes()
    flat, offset = modes.reshape(4, -1), (model.controls(3) - mean).ravel()
    np.testing.assert_allclose(np.linalg.lstsq(flat.T, offset)[0] @ flat, offset, atol=1e-8)


def test_units_winding_and_origin_do_not_matter(project):
    few = replace(project, outlines=project.outlines[:2])
    outlines = tuple(
        replace(each, points=7 * each.points + 50, clicks=7 * each.clicks + 50) for each in few.outlines
    )
    other = Project(100 * few.template + 30, few.triangles[:, ::-1], outlines)
    first, second = (engine.fit_outlines(each, 0).in_image(1)[:, :2] for each in (few, other))
    clicked = few.outlines[1].vertices
    np.testing.assert_allclose((second[clicked] - 50) / 7, first[clicked], atol=1)


def test_cameras_are_found_without_a_rough_pose(project):
    outlines = tuple(replace(each, rotation=None) for each in project.outlines[:3])
    assert engine.fit_outlines(replace(project, outlines=outlines), 2).overlaps().mean() > 0.88


def test_what_cannot_be_fitted_is_refused(project):
    first = project.outlines[0]
    for change, cause in [
        ({"triangles": project.triangles[1:]}, "not one closed surface"),
        ({"template": np.zeros((401, 3))}, "limit is 400"),
        ({"outlines": ()}, "0 outlines"),
        ({"outlines": (replace(first, vertices=first.vertices + 500),)}, "names vertex"),
        ({"outlines": (replace(first, clicks=first.clicks * 100),)}, "far from the outline"),
        ({"outlines": (replace(first, points=first.points * (1, 0)),)}, "encloses nothing"),
    ]:
        with pytest.raises(engine.InputError, match=cause):
            replace(project, **change)
    with pytest.raises(engine.InputError, match="11 modes"):
        engine.fit_outlines(project, 11)


def test_a_few_real_dolphins(real_data):
    dolphins = read_outline_project(real_data("forms") / "projects" / "dolphins.fpj")
    assert len(dolphins.outlines) == 32
    model = engine.fit_outlines(replace(dolphins, outlines=dolphins.outlines[1:8:2]), 2)
    assert model.overlaps().mean() > 0.85
