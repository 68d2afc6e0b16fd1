import numpy as np
import pytest
from scipy import ndimage
from skimage.registration import optical_flow_tvl1

import engine
from engine.alignment.dense_flow import variational
from engine.alignment.flow_colours import flow_colours
from engine.alignment.flow_fields import compose, endpoint_error, inverse, lengths
from engine.alignment.lucas_kanade import single_scale_flow, track_window
from engine.data.flow_pairs import MIDDLEBURY, layered_scene, middlebury, motorcycle
from engine.formats.containers.files import NamedFile
from engine.formats.flow_files import encode_flo, read_flo
from engine.pixels import to_grey


def shifted_pair(dx, dy, shape=(97, 130)):
    texture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2, mode="wrap")
    texture += 3 * ndimage.gaussian_filter(texture, 6, mode="wrap")
    first = ((texture - texture.min()) / np.ptp(texture)).astype(np.float32)
    return first, ndimage.shift(first, (dy, dx), mode="grid-wrap")


@pytest.mark.parametrize("shift", [(0, 0), (0.3, -0.6), (-11.5, 7.25)])
def test_a_planted_shift_is_found_despite_a_change_of_brightness(shift):
    first, second = shifted_pair(*shift)
    assert endpoint_error(engine.optical_flow(first, second + 0.03)[15:-15, 15:-15], np.array(shift)) < 0.1


def test_the_scale_and_type_of_the_intensities_do_not_matter():
    first, second = ((255 * image.clip(0, 1)).astype(np.uint8) for image in shifted_pair(2, 1))
    flow = engine.optical_flow(first, second)
    assert endpoint_error(engine.optical_flow(40.0 * first - 900, 40.0 * second - 900), flow) < 0.01
    assert endpoint_error(engine.optical_flow(first, second / 255), flow) < 0.01


@pytest.mark.parametrize("shape", [(8, 8), (9, 300), (301, 8), (25, 47)])
def test_flat_images_of_any_shape_do_not_move(shape):
    np.testing.assert_array_equal(engine.optical_flow(np.ones(shape), np.ones(shape)), np.zeros((*shape, 2)))


@pytest.mark.parametrize("shapes", [((20, 20), (20, 21)), ((5, 50),) * 2, ((50,),) * 2, ((20, 20, 5),) * 2])
def test_unusable_images_are_refused(shapes):
    with pytest.raises(engine.InputError):
        engine.optical_flow(*map(np.zeros, shapes))


def test_layers_keep_their_own_motions():
    pair = layered_scene(seed=1)
    errors = lengths(engine.optical_flow(pair.first, pair.second) - pair.truth)
    assert np.median(errors) < 0.1
    assert np.mean(errors > 1) < 0.1


def test_large_real_motion_beats_total_variation():
    pair = motorcycle()
    peer = np.dstack(optical_flow_tvl1(to_grey(pair.first), to_grey(pair.second))[::-1])
    assert endpoint_error(engine.optical_flow(pair.first, pair.second), pair.truth) < endpoint_error(
        peer, pair.truth
    )


@pytest.mark.parametrize("name", MIDDLEBURY)
def test_middlebury_is_within_a_fifth_of_a_pixel(real_data, name):
    real_data("middlebury")
    pair = middlebury(name)
    assert endpoint_error(engine.optical_flow(pair.first, pair.second), pair.truth) < 0.2


def test_one_scale_finds_a_small_motion():
    assert (
        endpoint_error(single_scale_flow(*shifted_pair(1.2, -0.7))[15:-15, 15:-15], np.array([1.2, -0.7]))
        < 0.05
    )


def test_a_window_on_texture_finds_the_motion_by_its_normal_equations():
    track = track_window(*shifted_pair(1.5, -2), np.array([60, 50]), 10)
    assert (track.structure, track.stop_reason) == ("corner", "settled")
    np.testing.assert_allclose(track.shifts[-1], (1.5, -2), atol=0.03)
    np.testing.assert_allclose(track.matrix @ track.shifts[1], track.right_side(0), rtol=0.01)


def test_a_window_on_an_edge_finds_only_the_motion_across_it():
    y, x = np.indices((60, 60), np.float32)
    first, second = (0.5 + 0.4 * np.tanh((x + y - 60 - moved) / 4) for moved in (0, 2))
    track = track_window(first, second, np.array([30, 30]), 8)
    assert track.structure == "edge"
    np.testing.assert_allclose(track.shifts[-1], (1, 1), atol=0.02)
    ellipse = track.ellipse(0.04)
    assert np.ptp(ellipse @ (1, -1)) > 20 * np.ptp(ellipse @ (1, 1))
    assert track_window(first, second, np.array([10, 10]), 4).structure == "flat"


def test_the_inverse_leads_back():
    flow = 3 * np.sin(np.indices((60, 60), np.float32).transpose(1, 2, 0) / 10)
    assert lengths(compose(inverse(flow), flow)).max() < 0.05


def test_colours_are_white_at_rest_red_rightwards_and_black_if_unknown():
    colours = flow_colours(np.array([[(0, 0), (2, 0), (np.nan, np.nan)]]), 2)
    np.testing.assert_allclose(colours[0], [(1, 1, 1), (1, 0, 0), (0, 0, 0)])


def test_flo_has_the_published_layout_and_keeps_unknowns():
    flow = np.arange(12, dtype=np.float32).reshape(2, 3, 2)
    flow[1, 2] = np.nan
    data = encode_flo(flow)
    assert np.frombuffer(data, "<f4")[[0, 3, 4, 5]].tolist() == [202021.25, 0, 1, 2]
    assert np.frombuffer(data, "<i4")[1:3].tolist() == [3, 2]
    np.testing.assert_array_equal(read_flo(NamedFile("a.flo", data)), flow)
    for damaged in (b"", data[:-1], data[1:]):
        with pytest.raises(engine.InputError, match=r"a\.flo"):
            read_flo(NamedFile("a.flo", damaged))


@pytest.mark.parametrize("shape", [(8, 8), (23, 41), (97, 130), (540, 700)])
def test_fast_flow_finds_a_planted_shift_at_the_full_size(shape):
    shift = (0.4, -0.3) if shape[0] < 50 else (-5.5, 3.25)
    flow = engine.optical_flow(*shifted_pair(*shift, shape), quality="fast")
    margin = min(shape) // 4
    assert flow.shape == (*shape, 2)
    assert endpoint_error(flow[margin:-margin, margin:-margin], np.array(shift)) < 0.2


def test_tiles_leave_no_seams(monkeypatch):
    pair = shifted_pair(2.5, -1.25, (560, 700))
    tiled = engine.optical_flow(*pair)
    monkeypatch.setattr(variational, "_ONE_TILE", 10**9)
    monkeypatch.setattr(variational, "_TILE", (10**4, 10**4))
    assert lengths(engine.optical_flow(*pair) - tiled)[20:-20, 20:-20].max() < 0.05
