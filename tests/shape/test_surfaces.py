import numpy as np
import pytest

from engine.shape.surfaces import SURFACES, surface


@pytest.mark.parametrize("name", SURFACES)
def test_frames_are_right_handed_and_follow_the_uvs(name):
    mesh = surface(name)
    assert np.linalg.norm(mesh.vertices, axis=1).max() == pytest.approx(1)
    used = np.unique(mesh.triangles)
    assert np.linalg.det(np.stack([mesh.tangents, mesh.bitangents, mesh.normals], 1))[used].min() > 0.999
    start, end = mesh.triangles[:, 0], mesh.triangles[:, 2]
    step, uv_step = mesh.vertices[end] - mesh.vertices[start], mesh.uv[end] - mesh.uv[start]
    local = np.column_stack([np.sum(step * axis[start], 1) for axis in (mesh.tangents, mesh.bitangents)])
    cosines = np.sum(local * uv_step, 1) / np.linalg.norm(local, axis=1) / np.linalg.norm(uv_step, axis=1)
    assert np.nanmin(cosines) > 0.8


@pytest.mark.parametrize("name", ["cylinder", "torus"])
def test_seams_join_whole_tiles_and_equal_normals(name):
    mesh = surface(name)
    side = np.flatnonzero((np.abs(mesh.vertices[:, 0]) < 1e-6) & (np.abs(mesh.normals[:, 1]) < 0.9))
    together = np.linalg.norm(mesh.vertices[side, None] - mesh.vertices[side], axis=2) < 1e-6
    first, second = side[np.argwhere(np.triu(together, 1)).T]
    jumps = mesh.uv[first] - mesh.uv[second]
    assert len(jumps) > 5 and np.allclose(jumps, np.rint(jumps), atol=1e-5)
    assert np.allclose(mesh.normals[first], mesh.normals[second], atol=1e-5)


def test_the_sphere_has_radial_normals_and_no_pinch():
    mesh = surface("sphere")
    assert np.abs(mesh.normals - mesh.vertices).max() < np.radians(1)
    assert mesh.uv_density.max() < 1.5 * mesh.uv_density.min()
