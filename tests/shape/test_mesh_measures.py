import numpy as np
import pytest
import trimesh
from scipy.ndimage import gaussian_filter
from skimage.measure import marching_cubes

from engine.data.volumes import holed_object, vessel_phantom
from engine.records.volume import Volume
from engine.shape import mesh_measures as measures

RING = trimesh.creation.torus(10, 3, 64, 48)


def test_a_torus_measures_as_in_geometry():
    assert measures.area(RING.vertices, RING.faces) == pytest.approx(4 * np.pi**2 * 30, rel=0.01)
    assert measures.enclosed_volume(RING.vertices + 500, RING.faces) == pytest.approx(
        2 * np.pi**2 * 90, rel=0.01
    )
    segments = measures.section(RING.vertices, RING.faces, 2, 0.0)
    assert np.linalg.norm(np.diff(segments, axis=1), axis=2).sum() == pytest.approx(40 * np.pi, rel=0.01)
    assert np.abs(segments[..., 2]).max() < 1e-5
    assert measures.section(RING.vertices, RING.faces, 0, 99).shape == (0, 2, 3)


def test_topology_of_several_open_and_empty_meshes():
    two = np.vstack([RING.faces, RING.faces + len(RING.vertices) + 5])
    for triangles, expected in [
        (two, (2, 2, True)),
        (RING.faces[1:], (1, 1, False)),
        (two[:0], (0, 0, False)),
    ]:
        assert (
            measures.genus(triangles),
            measures.pieces(triangles),
            measures.is_watertight(triangles),
        ) == expected


@pytest.mark.parametrize(("load", "genus"), [(vessel_phantom, 1), (holed_object, 3)])
def test_a_phantom_has_its_genus_and_its_surface_fills_back_to_its_voxels(load, genus):
    inside = gaussian_filter(load().values, 0.7) > 0.5
    volume = Volume.of(inside, (0.5, 1, 3))
    vertices, triangles, *_ = marching_cubes(volume.values, 0.5, spacing=tuple(volume.spacing))
    assert (measures.genus(triangles), measures.pieces(triangles)) == (genus, 1)
    np.testing.assert_array_equal(measures.mask_inside(vertices, triangles, volume), inside)


def test_a_mesh_that_overruns_the_volume_fills_its_part():
    box = trimesh.creation.box(bounds=[[-5, -5, -5], [2.5, 20, 20]])
    mask = measures.mask_inside(box.vertices, box.faces, Volume.of(np.zeros((6, 6, 6))))
    assert mask[:3].all() and not mask[3:].any()
