import numpy as np
import pytest

from engine.data.still_lifes import eth80_pear, squash
from engine.deformable.surfaces.symmetry_seeking import fit_tube
from engine.deformable.surfaces.symmetry_views import View
from engine.errors import InputError
from engine.metrics import dice
from engine.shape.mesh_measures import enclosed_volume, is_watertight

SPINE = np.array([[104, 70], [104, 130]])


def ellipse(across, down=75):
    y, x = np.mgrid[:200, :200] - 99.5
    return 0.2 + 0.6 * np.clip(0.5 + (1 - np.hypot(x / across, y / down)) * across, 0, 1)


def test_one_view_of_an_ellipse_gives_a_spheroid():
    fit = fit_tube([View(ellipse(40))], SPINE)
    mesh = fit.mesh()
    assert is_watertight(mesh.triangles)
    # Evening the brightness moves an edge about half a pixel to its dark side, which is 3% of this volume.
    assert enclosed_volume(mesh.vertices, mesh.triangles) == pytest.approx(
        4 / 3 * np.pi * 40**2 * 75, rel=0.04
    )
    assert np.abs(fit.spines[-1][:, 0]).max() < 1.5
    assert fit.energies[-1] < fit.energies[0] and "balance" in fit.stop_reason


def test_a_second_view_flattens_the_cross_section():
    fit = fit_tube([View(ellipse(40)), View(ellipse(32), 90)], SPINE, symmetry=0.1)
    np.testing.assert_allclose(np.ptp(fit.mesh().vertices, axis=0), (80, 150, 64), atol=3)


def test_further_views_recover_the_lean_in_depth():
    life = squash((0, 90, -40))
    unseen = [
        dice(life.views[2].silhouette(mesh.vertices, mesh.triangles), life.masks[2])
        for mesh in (fit_tube(life.views[:count], life.spine).mesh() for count in (1, 2))
    ]
    assert unseen[1] > 0.98 > unseen[0]


def test_a_blank_photo_is_reported():
    assert "past the photo's edge" in fit_tube([View(np.zeros((64, 64)))], [[30, 20], [30, 40]]).stop_reason


def test_real_pears(real_data):
    paths = sorted(real_data("eth80").glob("*/*/pear*.png"))
    assert paths
    for life in map(eth80_pear, paths):
        assert dice(fit_tube(life.views, life.spine).silhouettes()[0], life.masks[0]) > 0.95


def test_unusable_input_is_refused():
    with pytest.raises(InputError, match="too short"):
        fit_tube([View(ellipse(40))], [[5, 5], [5, 5]])
    with pytest.raises(InputError, match="same size"):
        fit_tube([View(ellipse(40)), View(ellipse(40)[:100], 90)], SPINE)
