import numpy as np
import trimesh

from engine.pixels import to_bytes
from engine.render.camera import Camera
from engine.render.mesh import Mesh
from engine.render.preview import preview
from engine.render.shading import MeshView, to_display


def test_the_preview_of_a_matte_ball_is_the_full_picture():
    ball = trimesh.creation.icosphere(4)
    mesh = Mesh(ball.vertices, ball.faces, np.array([0.8, 0.4, 0.1]), shine=0)
    camera, light = (
        Camera.looking_at(np.zeros(3), np.array([0, 0, 6.0]), 3, (64, 64)),
        np.array([0.6, 0, 0.8]),
    )
    view = MeshView(mesh, camera, 1)
    full = to_bytes(to_display(view.ambient(0.2) + view.direct(light, np.ones(len(mesh.vertices)))))
    assert full.max() > 200
    assert np.abs(preview(mesh, camera, light, 0.2, 0).astype(int) - full).mean() < 0.5
