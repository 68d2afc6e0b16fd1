from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from benchmarks.elastic import crossings, run
from engine.deformable.elastic import scenes
from engine.deformable.elastic.cloth import Cloth
from engine.deformable.elastic.conditions import RANGES, Conditions
from engine.deformable.elastic.curve import Curve
from engine.deformable.elastic.motion import TIME_STEP, step
from engine.deformable.elastic.obstacles import nearest_planes
from engine.deformable.elastic.solid import Solid
from engine.errors import InputError

BODIES = ["spring", "robe", "jelly"]


def shaken(body, size=0.004):
    return body.rest + size * np.random.default_rng(0).normal(size=body.rest.shape)


def block(height, stretch=1e5):
    lattice = 0.1 * np.indices((4, 3, 4)).transpose(1, 2, 3, 0) + [0, height, 0]
    return replace(scenes.scene("jelly"), body=Solid(lattice, stretch))


def volumes(solid, positions):
    return np.linalg.det(positions[solid.tetrahedra[:, 1:]] - positions[solid.tetrahedra[:, :1]])


@pytest.mark.parametrize("name", BODIES)
def test_rigid_motion_costs_no_energy(name):
    body, turn = scenes.scene(name).body, Rotation.from_rotvec([0.4, -2.0, 1.1])
    assert abs(body.energy(turn.apply(body.rest) + 3, Conditions())[0]) < 1e-10
    deformed = body.energy(shaken(body), Conditions())[0]
    assert deformed > 0.01
    assert body.energy(turn.apply(shaken(body)) + 3, Conditions())[0] == pytest.approx(deformed)


@pytest.mark.parametrize("name", BODIES)
@pytest.mark.parametrize("conditions", [Conditions(stretch=1), Conditions(stretch=-0.5, bend=2, twist=1.5)])
def test_forces_are_the_gradient_of_the_energy(name, conditions):
    body = scenes.scene(name).body
    positions = shaken(body, 0.01)
    gradient = body.energy(positions, conditions)[1]
    for way in np.random.default_rng(1).normal(size=(4, *positions.shape)):
        ahead, behind = (body.energy(positions + sign * 1e-8 * way, conditions)[0] for sign in (1, -1))
        assert (ahead - behind) / 2e-8 == pytest.approx(np.sum(gradient * way), rel=1e-4)


def test_a_helix_has_the_energy_of_its_changes_of_curvature_and_torsion():
    def helix(curvature, torsion):
        rate = np.hypot(curvature, torsion)
        angles = rate * np.linspace(0, 1, 400)
        return (
            np.column_stack([curvature * np.cos(angles), curvature * np.sin(angles), torsion * angles])
            / rate**2
        )

    curve = Curve(helix(8, 1), mass=1, stretch=1, bend=2, twist=3, radius=0.01)
    assert curve.energy(helix(10, 4), Conditions())[0] == pytest.approx(2 * 2**2 + 3 * 3**2, rel=0.02)


def test_stretched_cloth_has_the_energy_of_its_metric():
    cloth = Cloth(
        np.array([[0, 0, 0], [1.5, 0, 0], [0, 1, 0], [1.5, 1, 0]]), np.array([[0, 1], [2, 3]]), 120, 1
    )
    expected = 120 * 1.5 * (1.1**2 - 1) ** 2 / 4
    assert cloth.energy(cloth.rest * [1.1, 1, 1], Conditions())[0] == pytest.approx(expected)


def test_free_fall_follows_backward_euler():
    world = block(5.0)
    end = run(world, Conditions(damping=0), 30)[-1]
    drop = 9.8 * TIME_STEP**2 * 30 * 31 / 2
    assert end.positions == pytest.approx(world.body.rest - [0, drop, 0], abs=1e-6)


@pytest.mark.parametrize("friction", [0.2, 0.4])
def test_a_block_slides_as_far_as_coulomb_says(friction):
    world, conditions = block(0.004), Conditions(damping=0, friction=friction)
    state = run(world, conditions, 20)[-1]
    state = replace(state, velocities=state.velocities + np.array([2, 0, 0]))
    for _ in range(90):
        state = step(world, state, conditions)
    assert (state.positions - world.body.rest)[:, 0].mean() == pytest.approx(2 / (friction * 9.8), rel=0.1)


def test_a_crushed_and_inverted_solid_recovers():
    world = block(1.0)
    state = replace(world.start, positions=world.body.rest * [-0.5, 1, 1])
    for _ in range(60):
        state = step(world, state, Conditions(gravity=0, damping=5))
    assert volumes(world.body, state.positions) == pytest.approx(0.1**3, rel=0.02)


@pytest.mark.parametrize("name", ["spring", "sheet", "robe", "jelly"])
def test_an_undriven_scene_loses_energy_and_stays_outside_its_obstacles(name):
    world = scenes.scene(name)
    states = run(world, replace(world.conditions, damping=0), world.opening_step)
    assert np.diff([state.energy for state in states]).max() < 0
    assert min(nearest_planes(state.positions, world.obstacles)[1].min() for state in states) > 0
    assert np.array_equal(states[-1].positions[world.pins], world.body.rest[world.pins])


def test_self_collision_keeps_folds_apart():
    world = scenes.sheet(28)
    crossed = [
        crossings(
            world.body, run(world, replace(world.conditions, self_collision=on, gravity=20), 90)[-1].positions
        )
        for on in (False, True)
    ]
    assert crossed[0] > 30
    assert crossed[1] < crossed[0] / 10


@pytest.mark.parametrize("world", [scenes.scene("spring"), scenes.flag(8, 12), block(0.1, 9000)], ids=BODIES)
def test_a_violent_grab_is_survived_at_the_corners_of_the_ranges(world):
    random = np.random.default_rng(2)
    for corner in list(product(*RANGES.values()))[::9]:
        conditions, state = Conditions(**dict(zip(RANGES, corner, strict=True))), world.start
        for count in range(20):
            grabs = [(len(state.positions) - 1, 50 * random.normal(size=3))] if count < 12 else []
            state = step(world, state, conditions, grabs)
        assert np.abs(state.positions).max() < 6
        assert np.abs(state.velocities).max() < 60


def test_a_grabbed_vertex_follows_the_hand():
    world = scenes.sheet(16)
    state = world.start
    for _ in range(60):
        state = step(world, state, world.conditions, [(0, (-0.5, 1.8, 0.5))])
    assert state.positions[0] == pytest.approx([-0.5, 1.8, 0.5], abs=0.02)


def test_a_run_replays_exactly():
    world = scenes.flag(12, 16)
    first, second = (run(world, world.conditions, 30)[-1] for _ in range(2))
    assert np.array_equal(first.positions, second.positions)
    assert np.ptp(first.positions[:, 2]) > 0.05


@pytest.mark.parametrize("name", scenes.SCENES)
def test_colour_by_strain_shows_deformation(name):
    world = scenes.scene(name)
    still, strained = (world.mesh(points, True) for points in (world.body.rest, shaken(world.body)))
    assert np.ptp(still.colours, axis=0).max() < 1e-6 < np.abs(strained.colours - still.colours).mean()
    assert still.colours.shape == still.vertices.shape


def test_bad_input_is_named():
    world = scenes.scene("spring")
    with pytest.raises(InputError, match="wind"):
        Conditions(wind=float("nan"))
    with pytest.raises(InputError, match="jelly"):
        scenes.scene("cake")
    with pytest.raises(InputError, match="grab"):
        step(world, world.start, world.conditions, [(10**6, (0, 0, 0))])
