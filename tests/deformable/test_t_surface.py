import tracemalloc

import numpy as np
import pytest
from scipy.spatial import KDTree

from engine import InputError, t_surface
from engine.data import volumes
from engine.deformable.surfaces.attraction import Target
from engine.deformable.surfaces.t_surface_examples import EXAMPLES
from engine.deformable.t_surfaces.evolution import StopReason
from engine.deformable.t_surfaces.t_surface import suggest_band
from engine.metrics import dice
from engine.progress import listening
from engine.records.volume import Volume
from engine.shape.mesh_measures import enclosed_volume, genus, is_watertight, pieces

X, Y, Z = np.indices((40, 40, 40)) - 20.0
RADIUS = np.sqrt(X**2 + Y**2 + Z**2)
CENTRE = [(20, 20, 20)]


def scan(distance, spacing=(1, 1, 1)):
    return Volume.of(np.clip(0.5 - distance / 4, 0, 1), spacing)


def topology(result):
    assert is_watertight(result.triangles)
    assert enclosed_volume(result.vertices, result.triangles) > 0
    return pieces(result.triangles), genus(result.triangles)


def crossings(vertices, triangles):
    """How often an edge passes through a triangle with which it shares no vertex."""
    corners = vertices[triangles]
    centres = corners.mean(axis=1)
    reach = 2 * np.linalg.norm(corners - centres[:, None], axis=-1).max()
    pairs = KDTree(centres).query_pairs(reach, output_type="ndarray")
    pairs = np.vstack([pairs, pairs[:, ::-1]])
    low, high = corners.min(axis=1), corners.max(axis=1)
    first, second = pairs[np.all((low[pairs] <= high[pairs[:, ::-1]]), axis=(1, 2))].T
    a, b, c = corners[second].transpose(1, 0, 2)

    def side(p, q, r, s):
        volume = np.einsum("ij,ij->i", np.cross(q - p, r - p), s - p)
        return np.sign(volume) * (np.abs(volume) > 1e-10)

    count = 0
    for corner in range(3):
        p, q = corners[first, corner], corners[first, corner - 1]
        through = np.abs(side(p, q, a, b) + side(p, q, b, c) + side(p, q, c, a)) == 3
        count += np.sum(through & (side(a, b, c, p) * side(a, b, c, q) < 0))
    return count


@pytest.mark.parametrize("shrink", [False, True])
@pytest.mark.parametrize("cell", [1, 2.3])
def test_a_sphere_is_found_to_a_fraction_of_a_cell(shrink, cell):
    result = t_surface(scan(RADIUS - 13), CENTRE, shrink=shrink, cell=cell)
    assert topology(result) == (1, 0)
    assert np.abs(np.linalg.norm(result.vertices - 20, axis=1) - 13).mean() < 0.06 * cell
    assert dice(result.mask, RADIUS < 13) > 0.98
    assert result.stop_reason == StopReason.AT_REST


@pytest.mark.parametrize("shrink", [False, True])
def test_a_sphere_becomes_a_torus(shrink):
    result = t_surface(scan(np.hypot(np.hypot(X, Y) - 12, Z) - 4), [(32, 20, 20)], shrink=shrink)
    assert genus(result.mesh_at(0)[1]) == 0
    assert topology(result) == (1, 1)


def test_surfaces_split_and_merge():
    split = t_surface(scan(np.sqrt((np.abs(X) - 10) ** 2 + Y**2 + Z**2) - 6), shrink=True)
    merged = t_surface(scan(RADIUS - 13), [(12, 20, 20), (28, 20, 20)])
    assert (pieces(split.mesh_at(0)[1]), topology(split)) == (1, (2, 0))
    assert (pieces(merged.mesh_at(0)[1]), topology(merged)) == (2, (1, 0))


def test_an_enclosed_cavity_is_dropped():
    result = t_surface(scan(np.abs(RADIUS - 11) - 4), [(31, 20, 20)])
    assert topology(result) == (1, 0)
    assert result.mask[20, 20, 20]


def test_tension_stops_a_leak_that_a_flood_fill_would_take():
    balls = np.sqrt((np.abs(X) - 10) ** 2 + Y**2 + Z**2) - 8
    neck = np.maximum(np.hypot(Y, Z) - 1.2, np.abs(X) - 10)
    volume = scan(np.minimum(balls, neck))
    loose, tense = (t_surface(volume, [(10, 20, 20)], band=(0.5, 1), smoothness=value) for value in (0, 1))
    assert loose.mask[30, 20, 20]
    assert dice(tense.mask, (balls < 0) & (X < 0)) > 0.9


def test_spacing_is_honoured():
    radius = np.sqrt((0.8 * X) ** 2 + Y**2 + (2.5 * Z) ** 2)
    result = t_surface(scan(radius - 12, (0.8, 1, 2.5)), [(16, 20, 50)], cell=1)
    assert np.abs(np.linalg.norm(result.vertices - (16, 20, 50), axis=1) - 12).mean() < 0.15
    assert dice(result.mask, radius < 12) > 0.97


@pytest.mark.parametrize("seed", range(4))
def test_every_step_through_noise_is_closed_and_does_not_cross_itself(seed):
    random = np.random.default_rng(seed)
    volume = Volume.of(random.random((7, 8, 6)), random.uniform(0.8, 1.3, 3))
    shrink = seed % 2 == 1
    result = t_surface(volume, [(3, 3, 3)], shrink=shrink, band=(0.55 if shrink else 0.4, 1), cell=1)
    assert np.all(np.diff(result.volumes) * (-1 if shrink else 1) >= 0)
    assert len(result.volumes) == len(result.moving) == result.steps + 1 > 3
    assert all(is_watertight(result.mesh_at(step)[1]) for step in range(result.steps + 1))
    assert crossings(*result.mesh_at(2)) == crossings(result.vertices, result.triangles) == 0
    assert crossings(result.vertices + random.normal(0, 0.2, result.vertices.shape), result.triangles) > 0


def test_a_run_repeats_and_reports():
    volume, heard = scan(RADIUS - 9), []
    with listening(lambda _, fraction: heard.append(fraction)):
        first = t_surface(volume, CENTRE)
    np.testing.assert_array_equal(first.vertices, t_surface(volume, CENTRE).vertices)
    assert len(heard) > 4 * first.steps and heard[0] == 0 and heard[-1] == 1


def test_an_outlier_counts_as_the_end_of_the_window():
    ball = 1000 * np.clip(0.5 - (RADIUS - 9) / 4, 0, 1) - 500
    ball[20, 20, 28] = 1e6
    volume = Volume.of(ball)
    raw, scaled = (t_surface(each, CENTRE, band=(0.5, 1)) for each in (volume, Volume.of(volume.unit)))
    np.testing.assert_allclose(raw.vertices, scaled.vertices, atol=0.01)


@pytest.mark.parametrize(
    "build",
    [
        lambda volume: t_surface(volume, [(160, 160, 160)], cell=8),
        lambda volume: t_surface(volume, shrink=True, cell=8),
        Target.of,
    ],
    ids=["inflating", "shrinking", "dynamic"],
)
def test_a_surface_makes_no_copy_of_its_volume(build):
    volume = Volume.of(np.kron(RADIUS < 9, np.ones((8, 8, 8), np.float32)))
    build(Volume.of(volume.values))  # compiles
    tracemalloc.start()
    try:
        built = build(volume)
        kept, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert built and kept < volume.values.nbytes / 5 and most < 0.8 * volume.values.nbytes


def test_a_start_may_be_a_mask_or_a_result_on_another_grid():
    volume = scan(RADIUS - 13)
    coarse = t_surface(volume, RADIUS < 5, cell=3)
    assert dice(t_surface(volume, coarse, cell=1).mask, RADIUS < 13) > 0.98
    assert dice(t_surface(volume, RADIUS < 18, shrink=True).mask, RADIUS < 13) > 0.98


def test_each_way_of_stopping_is_named():
    volume = scan(RADIUS - 9)
    filled = t_surface(volume, CENTRE, band=(0, 1), cell=2)
    assert filled.stop_reason == StopReason.FILLED and filled.mask[1:-1, 1:-1, 1:-1].all()
    assert t_surface(volume, [(2, 2, 2)], band=(0.5, 1)).stop_reason == StopReason.STUCK
    gone = t_surface(Volume.of(np.zeros((9, 9, 9))), shrink=True)
    assert gone.stop_reason == StopReason.VANISHED
    assert gone.triangles.shape == (0, 3) and not gone.mask.any()


def test_the_band_lies_between_the_tissues():
    volume = Volume.of(0.5 * (RADIUS < 18) + 0.5 * (RADIUS < 10))
    assert suggest_band(volume, CENTRE) == pytest.approx((0.75, 1), abs=0.03)
    assert suggest_band(volume, [(34, 20, 20)]) == pytest.approx((0.25, 0.75), abs=0.03)
    assert suggest_band(volume, None, True) == pytest.approx((0.25, 1), abs=0.03)
    assert suggest_band(Volume.of(-volume.values), None, True) == pytest.approx((0, 0.75), abs=0.03)


@pytest.mark.parametrize(
    ("seeds", "options", "cause"),
    [
        (None, {}, "no seed"),
        ([(20, 20, 90)], {}, "outside"),
        ([(20, 20, np.nan)], {}, "outside"),
        ([(20, 20)], {}, "not points"),
        (np.ones((4, 4, 4), bool), {}, "shape"),
        (RADIUS < 0, {}, "empty"),
        (CENTRE, {"band": (0.8, 0.2)}, "band"),
        (CENTRE, {"cell": 0}, "cell"),
        (CENTRE, {"cell": 0.01}, "larger cell"),
        (CENTRE, {"smoothness": 2}, "smoothness"),
    ],
)
def test_bad_input_names_its_cause(seeds, options, cause):
    with pytest.raises(InputError, match=cause):
        t_surface(scan(RADIUS - 9), seeds, **options)


@pytest.mark.parametrize(("name", "handles"), [("vessel_phantom", 1), ("holed_object", 3)])
def test_the_phantoms_have_their_planted_genus(name, handles):
    assert topology(EXAMPLES[name].run(getattr(volumes, name)())) == (1, handles)


def test_the_brain_inflates_to_the_inner_and_then_the_outer_cortex():
    brain, example = volumes.mni_brain(), EXAMPLES["mni_brain"]
    white, grey = volumes.mni_white_matter().values, volumes.mni_grey_matter().values
    inner = t_surface(brain, example.seeds, band=example.band, cell=2)
    assert dice(inner.mask, white > 0.5) > 0.95
    assert topology(inner)[0] == 1
    near = np.linalg.norm(inner.vertices - inner.vertices[inner.vertices[:, 2].argmax()], axis=1) < 18
    assert crossings(inner.vertices, inner.triangles[near[inner.triangles].all(axis=1)]) == 0

    outer = t_surface(brain, inner, band=example.wider_band)
    np.testing.assert_allclose(np.sort(outer.mesh_at(0)[0], axis=0), np.sort(inner.vertices, axis=0))
    assert dice(outer.mask, white + grey > 0.5) > 0.9


def test_one_seed_reaches_across_the_vessel_ct(real_data):
    from engine.formats.volumes import read_volume

    result = EXAMPLES["vessel_ct"].run(read_volume(real_data("nifti") / "CT_AVM.nii.gz"))
    assert topology(result)[0] == 1
    assert np.ptp(result.vertices, axis=0).min() > 100
    assert np.mean(result.volume.unit[result.mask] > 0.25) > 0.95
