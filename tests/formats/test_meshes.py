import numpy as np
import pytest
import trimesh

from engine.errors import InputError
from engine.formats import meshes
from engine.formats.containers.files import NamedFile
from engine.formats.meshes import read_uv_mesh

CORNERS = "v 0 0 0\nv 4 0 0\nv 4 4 0\nv 0 4 0\n"
SQUARE = CORNERS + "vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"


def obj(text, encoding="utf-8"):
    return read_uv_mesh(NamedFile("part.OBJ", text.encode(encoding)))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SQUARE, "utf-8"),
        (SQUARE.replace("\n", "\r\n"), "utf-8-sig"),
        ("# Würfel\nmtllib absent.mtl\nusemtl grün\n" + SQUARE, "latin-1"),
        (SQUARE.replace("1/1 2/2 3/3 4/4", "-4/-4 -3/-3 -2/-2 -1/-1"), "utf-8"),
    ],
)
def test_a_square_is_centred_and_scaled(text, encoding):
    mesh = obj(text, encoding)
    assert len(mesh.triangles) == 2
    assert np.allclose(mesh.vertices[:, :2], (mesh.uv - 0.5) * np.sqrt(2), atol=1e-6)
    assert np.allclose(mesh.tangents, (1, 0, 0)) and np.allclose(mesh.bitangents, (0, 1, 0))


def test_a_vertex_on_a_mirror_line_gets_both_frames():
    mesh = obj(CORNERS + "vt 0 0\nvt 1 0\nvt 1 1\nf 1/1 2/2 3/3\nf 1/1 3/3 4/2\n")
    handedness = np.linalg.det(np.stack([mesh.tangents, mesh.bitangents, mesh.normals], 1))
    assert np.allclose(np.sort(handedness[mesh.triangles], 0), [[-1] * 3, [1] * 3])


@pytest.mark.parametrize("material", [True, False])
def test_a_glb_scene_keeps_its_transforms(material):
    square, scene = obj(SQUARE), trimesh.Scene()
    part = trimesh.Trimesh(
        square.vertices, square.triangles, visual=trimesh.visual.TextureVisuals(uv=square.uv)
    )
    scene.add_geometry(part)
    scene.add_geometry(
        part, transform=trimesh.transformations.translation_matrix((4, 0, 0)) @ np.diag([-1, 1, 1, 1])
    )

    def edit(tree):
        for entry in [] if material else tree["meshes"]:
            del entry["primitives"][0]["material"]

    mesh = read_uv_mesh(
        NamedFile("two.glb", trimesh.exchange.gltf.export_glb(scene, tree_postprocessor=edit))
    )
    assert len(mesh.triangles) == 4 and np.allclose(mesh.normals, (0, 0, 1))
    assert np.allclose(mesh.tangents[:, 0], -np.sign(mesh.vertices[:, 0]))
    assert np.allclose(mesh.bitangents, (0, 1, 0))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.obj", CORNERS + "f 1 2 3\n", "no texture coordinates"),
        ("a.obj", CORNERS, "no triangles"),
        ("a.obj", SQUARE.replace("4/4", "9/9"), "damaged"),
        ("a.obj", SQUARE.replace("v 4 4", "v nan 4"), "not finite"),
        ("a.glb", "glTF and no more", "damaged"),
        ("a.stl", SQUARE, "not an OBJ or GLB"),
    ],
)
def test_unusable_files_say_why(name, text, message):
    with pytest.raises(InputError, match=message):
        read_uv_mesh(NamedFile(name, text.encode()))


def test_the_triangle_limit(monkeypatch):
    monkeypatch.setattr(meshes, "MAX_TRIANGLES", 1)
    with pytest.raises(InputError, match="limit"):
        obj(SQUARE)
