import numpy as np
import pytest

from engine.data.dendrite_phantom import THICKNESS, dendrite_phantom
from engine.errors import InputError
from engine.shape.mesh_measures import enclosed_volume, genus, is_watertight, pieces
from engine.shape.stacking import stack_shapes


def discs(*radii):
    y, x = np.indices((70, 90))
    return np.array([np.hypot(x - 50, y - 30) < radius for radius in radii])


def test_discs_stack_into_their_cone():
    vertices, triangles = stack_shapes(discs(0, 8, 12, 16, 20, 24), 10).mesh()
    x, y, z = vertices[(vertices[:, 2] > 20) & (vertices[:, 2] < 40)].T
    np.testing.assert_allclose(np.hypot(x - 50, y - 30), 4 + 0.4 * z, atol=0.6)
    np.testing.assert_allclose([vertices[:, 2].min(), vertices[:, 2].max()], [5, 55], atol=0.3)
    assert is_watertight(triangles)


def test_the_phantom_is_one_branched_solid_of_its_sections_volume():
    truth = dendrite_phantom().truth
    vertices, triangles = stack_shapes(truth, THICKNESS, 64).mesh()
    assert (pieces(triangles), genus(triangles)) == (1, 0)
    assert enclosed_volume(vertices, triangles) == pytest.approx(truth.sum() * THICKNESS, rel=0.03)


def test_an_empty_section_parts_the_solid_and_one_pixel_is_a_solid():
    assert pieces(stack_shapes(discs(9, 0, 9), 6).mesh()[1]) == 2
    assert is_watertight(stack_shapes(discs(0.5), 0.5).mesh()[1])
    with pytest.raises(InputError, match="Outline a cell"):
        stack_shapes(discs(0, 0), 5)
