import itertools
from dataclasses import replace

import numpy as np
import pytest

from engine.data.volumes import lumpy_object, lumpy_object_mask
from engine.deformable.surfaces.attraction import Target
from engine.deformable.surfaces.dynamic import MAX_HISTORY, Material, energy, fit_surface, step
from engine.deformable.surfaces.dynamic_examples import EXAMPLES, hill_heights, vase_points, vase_radii
from engine.deformable.surfaces.grids import DOMAIN_AREA, KINDS, start_surface
from engine.errors import InputError
from engine.records.volume import Volume
from engine.shape.mesh_measures import enclosed_volume, is_watertight, mask_inside

NOTHING = Target.of(Volume.of(np.zeros((101, 4, 101)), (1, 100 / 3, 1)))


def fitted(kind, **options):
    example = EXAMPLES[kind]
    return fit_surface(example.target, example.start, example.material, **options)


def test_the_matrices_integrate_the_derivatives():
    sheet = start_surface("sheet", (0, 0, 0), 1).grid
    u, v, _ = sheet.domain.T
    assert (2 * u + v) @ sheet.membrane @ (2 * u + v) == pytest.approx(5 * DOMAIN_AREA)
    assert (u * v) @ sheet.plate @ (u * v) == pytest.approx(2 * DOMAIN_AREA)
    assert u**2 @ sheet.plate @ u**2 == pytest.approx(4 * DOMAIN_AREA, rel=0.03)
    ball = start_surface("balloon", (0, 0, 0), 1).grid
    harmonic = ball.domain[:, 0] * ball.domain[:, 1]
    norm = ball.areas @ harmonic**2
    assert harmonic @ ball.membrane @ harmonic == pytest.approx(6 * norm, rel=0.01)
    assert harmonic @ ball.plate @ harmonic == pytest.approx(30 * norm, rel=0.02)


@pytest.mark.parametrize("count", [642, 2562])
def test_pressure_balances_tension_and_rigidity_at_the_same_radius_on_any_grid(count):
    material = Material(tension=0.01, rigidity=0.005, pressure=0.5)
    fit = fit_surface(NOTHING, start_surface("balloon", (50, 50, 50), 50, count=count), material)
    radius = material.pressure * NOTHING.reach / (2 * material.tension + 2 * material.rigidity)
    np.testing.assert_allclose(np.linalg.norm(fit.vertices - 50, axis=1), radius, rtol=0.03)


def test_the_balloon_finds_the_noisy_organ():
    fit = fitted("balloon")
    found, truth = mask_inside(fit.vertices, fit.triangles, lumpy_object()), lumpy_object_mask()
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.98
    assert is_watertight(fit.triangles) and fit.stop_reason == "at rest"
    assert fit.energies[-1] < fit.energies[0]


def test_a_planted_ellipsoid_is_found_through_thick_slices():
    spacing, radii = np.array([1, 1, 3]), np.array([30, 18, 24])
    places = np.moveaxis(np.indices((90, 70, 26)), 0, -1) * spacing - (45, 35, 38)
    values = 300 * (np.linalg.norm(places / radii, axis=-1) > 1) + np.random.default_rng(1).normal(
        0, 40, (90, 70, 26)
    )
    start = start_surface("balloon", (40, 33, 36), 16)
    fit = fit_surface(Target.of(Volume.of(values, spacing)), start, Material(pressure=0.2))
    assert enclosed_volume(fit.vertices, fit.triangles) == pytest.approx(
        4 / 3 * np.pi * radii.prod(), rel=0.03
    )


def test_the_sheet_and_the_tube_find_the_shapes_under_noisy_points():
    x, y, z = fitted("sheet").vertices.T
    assert np.sqrt(np.mean((z - hill_heights(x, y)) ** 2)) < 0.4
    assert (np.ptp(x), np.ptp(y)) == pytest.approx((100, 100), abs=0.5)
    x, y, z = fitted("tube").vertices.T
    assert np.abs(np.hypot(x, y) - vase_radii(np.arctan2(y, x), z)).mean() < 0.3


def test_units_origin_and_axis_do_not_matter():
    example, origin = EXAMPLES["tube"], np.array([5e5, 4e6, 0])
    target = Target.of(np.roll(vase_points(), 1, axis=1) / 1000 + origin)
    start = start_surface("tube", origin, np.roll(example.size, 1) / 1000, axis=0)
    found = np.roll(fit_surface(target, start, example.material).vertices - origin, -1, axis=1) * 1000
    assert np.abs(found - fitted("tube").vertices).mean() < 0.1


def test_mass_overshoots_and_without_it_energy_only_falls():
    flat = start_surface("sheet", (50, 50, 50), 60, count=400)
    wave = np.cos(flat.grid.domain[:, 0] * np.pi / DOMAIN_AREA**0.5 * 2)
    for mass, overshoots in [(0, False), (4, True)]:
        material = Material(tension=0.05, mass=mass, damping=0.3)
        surface, heights, energies = flat.placed(flat.vertices + np.outer(wave, (0, 0, 5))), [], []
        for _ in range(40):
            surface = step(NOTHING, surface, material)
            heights.append((surface.vertices[:, 2] - 50) @ (wave * flat.grid.areas))
            energies.append(energy(NOTHING, surface, material))
        assert (min(heights) < -0.1 * heights[0]) == overshoots
        assert (np.diff(energies).max() > 1e-4) == overshoots


@pytest.mark.parametrize("kind", KINDS)
def test_a_spring_brings_its_vertex_to_the_anchor_even_beside_the_rim(kind):
    rest = fitted(kind).surface
    before = rest.vertices.copy()
    for vertex in (3, 60, 1230):
        anchor, surface = rest.vertices[vertex] + (4, -4, 4), rest
        for _ in range(30):
            surface = step(EXAMPLES[kind].target, surface, EXAMPLES[kind].material, [(vertex, anchor)])
        free = [axis for axis in range(3) if not (rest.grid.rim[vertex] and axis in rest.held_axes)]
        np.testing.assert_allclose(surface.vertices[vertex, free], anchor[free], atol=0.3)
        assert np.abs(surface.vertices - before).max() < 15
    np.testing.assert_array_equal(rest.vertices, before)


@pytest.mark.parametrize("kind", KINDS)
def test_extreme_materials_stay_near_the_target(kind):
    example = EXAMPLES[kind]
    start = start_surface(kind, example.centre, example.size, count=160)
    for setting in itertools.product((0, 0.05), (0, 0.01), (0, 5), (0.1, 3), (-0.6, 0.6)):
        fit = fit_surface(example.target, start, Material(*setting), max_steps=30)
        assert np.abs(fit.history - example.centre).max() < 150


def test_a_long_run_keeps_a_short_history_from_start_to_end():
    example = EXAMPLES["sheet"]
    start = start_surface("sheet", example.centre, example.size, count=100)
    fit = fit_surface(example.target, start, replace(example.material, damping=20), max_steps=333)
    assert (fit.steps, fit.stop_reason) == (333, "step limit")
    assert len(fit.history) == len(fit.energies) <= MAX_HISTORY
    np.testing.assert_allclose(fit.history[[0, -1]], [start.vertices, fit.vertices], atol=1e-4)


def test_unusable_input_is_refused():
    for attempt, cause in [
        (lambda: Target.of(np.ones((9, 3))), "one place"),
        (lambda: Target.of(np.ones((9, 2))), "x, y and z"),
        (lambda: Material(damping=0), "damping"),
        (lambda: start_surface("sheet", (0, 0, 0), 0), "size"),
        (lambda: fitted("tube", springs=[(9999, (0, 0, 0))]), "spring"),
    ]:
        with pytest.raises(InputError, match=cause):
            attempt()
