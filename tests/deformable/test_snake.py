import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

import engine
from engine.data.pictures import echocardiogram
from engine.deformable.banded import factorise, product, solve
from engine.deformable.comparison import balloons
from engine.deformable.contours import mask_of, resample
from engine.deformable.potential import ImageEnergy, Potential
from engine.deformable.region_search import region_outline
from engine.deformable.sampling import sample_posterior, sample_prior, uncertainty_band
from engine.deformable.snake_model import Curve, Material
from engine.deformable.snake_nodes import first_crossing
from engine.deformable.snakes import SnakeState, StopReason, evolve, step
from engine.deformable.tracking import track
from engine.image.filters import gaussian
from engine.metrics import dice

CENTRE = (64, 64)


def circle(radius, count=100, centre=CENTRE):
    angles = np.arange(count) * 2 * np.pi / count
    return centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def disc(radius=30, centre=CENTRE, shape=(128, 128), noise=0.1):
    y, x = np.indices(shape)
    inside = np.clip(radius + 0.5 - np.hypot(x - centre[0], y - centre[1]), 0, 1)
    return inside + np.random.default_rng(1).normal(0, noise, shape)


def error(points, radius=30, centre=CENTRE):
    return np.abs(np.linalg.norm(points - centre, axis=-1) - radius).max()


def distance(points, contour):
    return KDTree(resample(contour, 5000, True)).query(points)[0].max()


@pytest.mark.parametrize("count", [5, 6, 7, 40])
def test_the_banded_solve_matches_a_dense_one(count):
    random = np.random.default_rng(count)
    bands = random.uniform(-1, 1, (count, 3)) + np.array([6, 0, 0])
    dense = np.zeros((count, count))
    for (row, offset), value in np.ndenumerate(bands):
        dense[row, (row + offset) % count] = dense[(row + offset) % count, row] = value
    values = random.normal(size=count) + 1j * random.normal(size=count)
    assert np.allclose(product(bands, values), dense @ values)
    for pinned in (-1, 0, 2, count - 2, count - 1):
        free = np.arange(count) != pinned
        solved = values.copy()
        solve(factorise(bands, ~free), solved)
        assert np.allclose(solved[free], np.linalg.solve(dense[np.ix_(free, free)], values[free]))
        assert not solved[~free].any()


@pytest.mark.parametrize("flow", [False, True])
@pytest.mark.parametrize("count", [12, 100, 400])
def test_a_noisy_disc_is_found_at_any_node_count(count, flow):
    run = engine.snake(disc(), circle(45, count), gradient_vector_flow=flow)
    assert error(run.points) < 0.5
    assert run.stop_reason is StopReason.SETTLED
    assert run.energies[-1].sum() < run.energies[0].sum()


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("balloon", [0.1, 0.2])
def test_a_balloon_inflates_to_the_edge(direction, balloon):
    assert error(engine.snake(disc(), circle(6)[::direction], balloon=balloon).points) < 0.5


def test_every_form_of_start_gives_the_same_contour():
    start = circle(45, 24).round()
    expected = engine.snake(disc(), start).points
    for other in (start.astype(int), start[::-1], np.vstack([start, start[:1]]), disc(45, noise=0) > 0.5):
        assert distance(engine.snake(disc(), other).points, expected) < 0.15


def test_intensity_scale_and_image_size_do_not_matter():
    expected = engine.snake(disc(), circle(45)).points
    assert distance(engine.snake(3000 * disc() - 1000, circle(45)).points, expected) < 0.05
    large = engine.snake(disc(240, (512, 512), (1024, 1024)), 8 * circle(45))
    assert error(large.points / 8) < 0.2


def test_an_off_centre_disc_in_a_wide_image():
    run = engine.snake(disc(18, (150, 28), (60, 200)), circle(26, centre=(148, 30)))
    assert error(run.points, 18, (150, 28)) < 0.5


def test_an_edge_of_colour_alone():
    inside = disc(noise=0)[..., None]
    image = inside * (0.587, 0, 0) + (1 - inside) * (0, 0.299, 0)
    assert error(engine.snake(image, circle(45)).points) < 0.5


def test_a_small_disc_in_a_large_picture_keeps_its_size():
    run = engine.snake(disc(15, (700, 300), (1000, 1000), 0.05), circle(22, centre=(702, 299)))
    assert error(run.points, 15, (700, 300)) < 0.4


def test_the_region_finds_a_speckled_cell_beside_a_brighter_one():
    cell = disc(12, noise=0)
    specks = disc(4, (60, 62), noise=0) + disc(3, (69, 68), noise=0)
    image = 0.3 * cell + 0.4 * specks + disc(10, (89, 64), noise=0.01)
    found, by_edges = (
        engine.snake(image, circle(20, centre=(67, 64)), region=on).mask for on in (True, False)
    )
    assert dice(found, cell > 0.5) > 0.95 > dice(by_edges, cell > 0.5)


def test_the_region_does_not_shrink_a_loop_that_lies_inside_a_cell_onto_its_core():
    cell = gaussian(disc(20, noise=0), 1)
    image = 0.5 * cell + 0.3 * gaussian(disc(8, noise=0), 3) + disc(-1, noise=0.01)
    assert dice(engine.snake(image, circle(17)).mask, cell > 0.5) > 0.95


def test_the_region_does_not_cut_the_limbs_off_an_object_that_fills_the_picture():
    y, x = np.indices((128, 128)) - 64
    body, legs = disc(24, noise=0), (np.abs(np.abs(x) - 14) < 7) & (y > 0) & (y < 50)
    whole, limbed = (
        region_outline(image[..., None], circle(36), 50) for image in (body, np.maximum(body, legs))
    )
    assert error(whole, 24) < 1 and limbed is None


@pytest.mark.parametrize("case", ["air", "padding", "window", "colour"])
def test_every_contour_model_finds_a_boundary_that_is_faint_in_the_picture(case):
    inside, body = disc(22, noise=0), disc(54, noise=0) > 0.5
    scan = np.where(body, 40 + 60 * disc(22, noise=0.08), -1000)
    colour = inside[..., None] * (0.587, -0.299, 0) + (0, 0.299, 0) + disc(-1, noise=0.02)[..., None]
    padded = np.where(disc(63, noise=0) > 0.5, scan, -3024)
    image = {"air": scan, "padding": padded, "window": scan.clip(-160, 240), "colour": colour}[case]
    masks = [
        engine.snake(image, circle(30)).mask,
        balloons(image, [circle(8)]).runs[0].mask,
        engine.t_snake(image, circle(5)).mask,
        engine.t_snake(image, circle(32), shrink=True).mask,
        *(
            engine.level_set(image, circle(r), model=m).mask
            for m in ("chan-vese", "geodesic")
            for r in (9, 30)
        ),
    ]
    assert min(scores := [dice(mask, inside > 0.5) for mask in masks]) > 0.95, scores


def test_a_full_geodesic_balloon_stops_at_a_textured_object():
    grain, ground = (gaussian(disc(-1, noise=1), blur) for blur in (1, 4))
    inside = disc(noise=0) > 0.5
    image = np.where(inside, 0.6 + 0.1 * grain / grain.std(), 0.25 + 0.045 * ground / ground.std())
    assert dice(engine.level_set(image, circle(60), model="geodesic", balloon=-1).mask, inside) > 0.95


def test_a_nan_pixel_on_the_edge_is_harmless():
    image = disc()
    image[64, 94] = np.nan
    assert error(engine.snake(image, circle(45)).points) < 0.6


@pytest.mark.parametrize(
    ("points", "settings", "message"),
    [
        (circle(20) + 500, {}, "outside"),
        (circle(20) + np.array([500, 0]), {"closed": False}, "outside"),
        (circle(20)[:2], {}, "three different"),
        (circle(20), {"pins": [100]}, "indices"),
        (circle(20), {"tension": -1}, "tension"),
    ],
)
def test_unusable_input_is_explained(points, settings, message):
    with pytest.raises(engine.InputError, match=message):
        engine.snake(disc(), points, **settings)


@pytest.mark.parametrize("sign", [1, -1])
def test_line_energy_draws_an_open_snake_to_a_line(sign):
    y, x = np.indices((128, 128))
    image = -sign * np.exp(-((y - 64 - 8 * np.sin(x * np.pi / 64)) ** 2) / 8)
    for pins in ((), (0, -1)):
        run = engine.snake(image, [(0, 64), (127, 64)], closed=False, pins=pins, line=sign, edge=0)
        along, down = run.points.T
        assert np.abs(down - 64 - 8 * np.sin(along * np.pi / 64)).max() < 0.5
        assert np.ptp(along) > 110


def test_termination_energy_is_lowest_at_corners():
    image = np.zeros((128, 128))
    image[40:90, 40:90] = 1
    picture = Potential(image, ImageEnergy(edge=0, termination=1)).picture()
    lowest = np.unravel_index(picture.argmin(), picture.shape)
    assert all(min(abs(index - 39.5), abs(index - 89.5)) < 3 for index in lowest)


def test_gradient_vector_flow_reaches_where_the_gradient_does_not():
    far, image = circle(55), disc(noise=0)
    assert np.abs(Potential(image).forces(far)).max() < 1e-3
    flow = Potential(image, ImageEnergy(gradient_vector_flow=True)).forces(far)
    assert ((flow * (CENTRE - far)).sum(axis=1) > 0.8 * 55 * np.linalg.norm(flow, axis=1)).all()


def test_pins_stay_and_corners_stay_sharp():
    square = np.array([(30, 30), (90, 30), (90, 90), (30, 90)])
    settings = {"pins": range(4), "rigidity": 0.02, "tension": 0.001}
    sharp = engine.snake(np.zeros((128, 128)), square, corners=range(4), **settings).curve
    assert np.array_equal(sharp.points[list(sharp.pins)], square)
    assert distance(sharp.points, square) < 0.1
    assert distance(engine.snake(np.zeros((128, 128)), square, **settings).points, square) > 3


@pytest.mark.parametrize("coarse_to_fine", [False, True])
def test_a_settled_snake_stays_put(coarse_to_fine):
    potential = Potential(disc())
    settled = evolve(potential, Curve(circle(45))).curve
    again = evolve(potential, settled, coarse_to_fine=coarse_to_fine)
    assert max(distance(points, settled.points) for points in again.history) < 0.05


def test_a_snake_with_nothing_to_hold_collapses():
    assert engine.snake(np.zeros((128, 128)), circle(30), tension=0.1).stop_reason is StopReason.COLLAPSED


def test_any_scribble_and_material_end_untangled_on_the_image():
    random = np.random.default_rng(0)
    for trial in range(60):
        energy = ImageEnergy(*random.uniform((-2, 0, 0, 0), (2, 2, 2, 3)), trial % 3 == 0)
        potential = Potential(disc(), energy)
        material = Material(
            *random.uniform((0, 0, 0, 0.1, -0.5), (0.1, 0.02, 5, 3, 0.5)) * (1, trial % 2, 1, 1, 1)
        )
        curve = evolve(potential, Curve(random.uniform(-20, 150, (7, 2)), trial % 4 > 0), material).curve
        assert np.abs(curve.points - 63.5).max() <= 63.5 + 1e-6
        assert first_crossing(curve.nodes, curve.closed) == (-1, -1)
        state = SnakeState(curve, held=(0,))
        for anchor in random.uniform(-50, 180, (6, 2)):
            state = step(potential, state, material, springs=[(state.held[0], anchor)], volcano=(CENTRE, 20))
            assert state.velocity.shape == state.curve.points.shape
            assert len(state.velocity) < 2100


def test_a_spring_keeps_its_grip_while_the_curve_stretches():
    potential = Potential(disc(shape=(128, 300)))
    state = SnakeState(evolve(potential, Curve(circle(32))).curve)
    count, grip = len(state.curve.points), (94.0, 64.0)
    for x in range(100, 280, 6):
        state = step(potential, state, springs=[(grip, (x, 64))])
        grip = state.held[0]
        assert np.allclose(state.curve.points[grip], (x, 64))
    assert len(state.curve.points) > count
    assert state.curve.points[:, 0].min() == pytest.approx(34, abs=0.5)


def test_a_volcano_clears_its_surroundings():
    state = step(Potential(disc()), SnakeState(Curve(circle(30))), volcano=((98, 64), 15), steps=40)
    assert np.linalg.norm(state.curve.points - (98, 64), axis=1).min() > 12


def test_a_moving_deforming_blob_is_tracked_both_ways():
    y, x = np.indices((128, 200))
    masks = [
        np.hypot(x - 50 - 3 * time, y - 64 - 10 * np.sin(time / 5))
        < 28 + 3 * np.sin(time / 3) + 5 * np.cos(3 * np.arctan2(y - 64, x - 50 - 3 * time) + time / 4)
        for time in range(30)
    ]
    frames = masks + np.random.default_rng(0).normal(0, 0.2, (30, 128, 200))
    start = engine.snake(frames[10], circle(36, centre=(80, 73))).curve
    for curve, mask in zip(track(frames, {10: start}).curves, masks, strict=True):
        assert dice(mask_of([curve.points], mask.shape), mask) > 0.97


def test_the_ventricle_does_not_drift_over_repeated_beats():
    frames = echocardiogram().frames
    energy, material = ImageEnergy(smoothing=1.5), Material(0.02, 0.003)
    start = evolve(
        Potential(frames[0], energy), Curve(circle(1, centre=(0, 0)) * (21, 33) + (98, 78)), material
    )
    there_and_back = np.concatenate([frames, frames[::-1]] * 2)
    curves = track(there_and_back, {0: start.curve}, energy, material).curves
    assert dice(*(mask_of([curves[index].points], frames.shape[1:]) for index in (0, -1))) > 0.93


def test_without_an_image_the_posterior_is_the_prior():
    curve = Curve(circle(30, 40), pins=(3,))
    prior = sample_prior(curve, count=4000)
    posterior = sample_posterior(Potential(np.zeros((128, 128))), curve, count=4000)
    assert np.allclose(posterior.std(axis=0), prior.std(axis=0), rtol=0.1, atol=1e-6)
    assert prior[:, 3].std(axis=0).max() < 1e-9


def test_the_band_is_wider_where_the_edge_is_weak():
    x = np.arange(128)
    potential = Potential(disc(noise=0) * np.clip((88 - x) / 30, 0, 1) + disc(-1, noise=0.02))
    curve = Curve(circle(30, 150))
    inner, outer = uncertainty_band(curve, sample_posterior(potential, curve, count=200))
    width = np.linalg.norm(outer - CENTRE, axis=1) - np.linalg.norm(inner - CENTRE, axis=1)
    assert width[0] > 2 * width[75] > 0


@pytest.mark.parametrize("closed", [True, False])
def test_a_crossing_is_found_just_where_shapely_finds_one(closed):
    random, verdicts = np.random.default_rng(0), []
    for count in random.integers(5, 300, 200):
        turns = np.linspace(0, 2 * np.pi, count, endpoint=False)
        nodes = np.exp(1j * turns) + random.uniform(0, 0.5) * np.exp(1j * random.integers(-7, 8) * turns)
        nodes[random.integers(count)] += random.normal(0, 0.05) + 1j * random.normal(0, 0.05)
        line = (shapely.LinearRing if closed else shapely.LineString)(
            np.column_stack([nodes.real, nodes.imag])
        )
        assert (first_crossing(nodes, closed) == (-1, -1)) == line.is_simple
        verdicts.append(line.is_simple)
    assert 0.2 < np.mean(verdicts) < 0.8
