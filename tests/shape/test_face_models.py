import json
from dataclasses import replace
from io import BytesIO

import h5py
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from engine.data.scanned_faces import scanned_set
from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.ordered_meshes import read_ordered_mesh
from engine.geometry.triangles import vertex_normals
from engine.render.shading import to_display
from engine.shape.head.model import head_model
from engine.shape.head.person import random_person
from engine.shape.morphable.available import best_model
from engine.shape.morphable.building.ict import ict_model
from engine.shape.morphable.building.placing import find_landmarks, similarity_between
from engine.shape.morphable.builtin import builtin_model
from engine.shape.morphable.files import from_bytes, read_face_model, to_bytes
from engine.shape.morphable.model import Face, eye_centre, random_face


@pytest.fixture
def scanned(real_data, monkeypatch):
    monkeypatch.setenv("MORPHOSCOPE_DATA", str(real_data("ict_facekit").parent))
    return ict_model()


@pytest.fixture(params=["builtin", "scanned"])
def model(request):
    return builtin_model() if request.param == "builtin" else request.getfixturevalue("scanned")


def posed(vertices, seed):
    return Rotation.random(random_state=seed).apply(vertices) * 10.0 ** (seed % 3 - 1) + seed


def ply(name, vertices, triangles, colours=None):
    mesh = trimesh.Trimesh(vertices, triangles, vertex_colors=colours, process=False)
    return NamedFile(name, mesh.export(file_type="ply"))


def two_mode_meshes(coloured=False):
    head = builtin_model()
    faces = [Face(scores, [], scores) for scores in np.random.default_rng(0).normal(size=(6, 2))]
    colours = [np.uint8(255 * to_display(head.colours(face))) if coloured else None for face in faces]
    return faces, [
        ply(f"{seed}.ply", posed(head.vertices(face), seed), head.triangles[:, ::-1], colours[seed])
        for seed, face in enumerate(faces)
    ]


def landmark_list(indices):
    return NamedFile("landmarks.txt", "\n".join(map(str, indices)).encode())


def test_a_model_keeps_the_conventions(model):
    points = model.mean[model.landmarks]
    assert np.abs(eye_centre(model.mean, model.landmarks)).max() < 1e-4
    assert 5.8 < points[42:48, 0].mean() - points[36:42, 0].mean() < 6.8
    assert points[:, 2].argmax() == 30 and points[:, 1].argmin() == 8
    assert model.face[model.landmarks[17:]].all()
    assert vertex_normals(model.mean, model.triangles)[model.face, 2].mean() > 0.4
    assert len(np.unique(model.triangles)) == len(model.mean)
    lip, nose = model.mean_colour[model.landmarks[[66, 29]]]
    assert lip[1] < 0.7 * nose[1]
    jaw = model.expression_modes[model.expression_names.index("jaw drop"), model.landmarks]
    assert jaw[62, 1] - jaw[66, 1] > 1


def test_the_builtin_model_spans_the_full_heads_landmarks():
    model, full = builtin_model(), head_model()
    points = full.mesh(random_person(3), hair=False).vertices[full.landmarks]
    basis = np.c_[model.identity_modes[:, model.landmarks].reshape(-1, 204).T, np.tile(np.eye(3), (68, 1))]
    change = (points - model.mean[model.landmarks]).ravel()
    assert np.abs(change - basis @ np.linalg.lstsq(basis, change)[0]).max() < 0.2


def test_the_builtin_model_is_the_best_with_nothing_installed(monkeypatch, tmp_path):
    monkeypatch.setenv("MORPHOSCOPE_DATA", str(tmp_path))
    assert best_model() is builtin_model()
    with pytest.raises(InputError, match="not installed"):
        ict_model()


def test_a_scanned_mode_is_its_mesh_less_the_neutral_one(scanned, real_data):
    folder = real_data("ict_facekit") / "FaceXModel"
    neutral, third = (
        read_ordered_mesh(folder / name).vertices for name in ("generic_neutral_mesh.obj", "identity002.obj")
    )
    assert best_model().name == scanned.name
    np.testing.assert_allclose(scanned.identity_modes[2, :14062], (third - neutral)[:14062], atol=1e-4)


def test_the_scanned_set_varies_along_all_four_factors(scanned):
    images = scanned_set().images
    assert images.shape == (28, 5, 4, 3, 168, 140, 3)
    for other in np.eye(4, dtype=int):
        assert np.abs(images[tuple(other)].astype(int) - images[0, 0, 0, 0]).mean() > 1


def test_meshes_in_any_pose_unit_and_winding_give_their_planted_modes():
    head = builtin_model()
    faces, files = two_mode_meshes(coloured=True)
    model, notes = read_face_model(
        [*files, landmark_list(head.landmarks), NamedFile("read me.txt", b"Six heads")]
    )
    variances = (model.identity_modes**2).sum((1, 2))
    assert variances[:2].sum() > 0.999 * variances.sum()
    truth = np.mean([head.vertices(face) for face in faces], axis=0)
    assert (
        np.abs(trimesh.transform_points(model.mean, similarity_between(model.mean, truth)) - truth).max()
        < 0.02
    )
    assert np.abs(model.mean - head.mean)[head.face].mean() < 0.2
    assert np.abs(model.mean_colour - np.mean([head.colours(face) for face in faces], axis=0)).max() < 0.01
    assert np.array_equal(model.triangles, head.triangles) and len(notes) == 1


def test_meshes_without_landmarks_or_colours_borrow_them_and_say_so():
    head = builtin_model()
    model, notes = read_face_model(two_mode_meshes()[1])
    assert np.linalg.norm(head.mean[model.landmarks] - head.mean[head.landmarks], axis=1).mean() < 0.4
    assert np.abs(model.mean_colour - head.mean_colour)[head.face].mean() < 0.03
    assert "carried over" in notes[1] and "built-in" in notes[2]


def test_the_face_is_found_on_a_head_of_another_make(scanned):
    vertices = scanned.vertices(random_face(scanned, 40))
    found = find_landmarks(posed(vertices, 5), scanned.triangles)
    assert np.linalg.norm(vertices[found] - vertices[scanned.landmarks], axis=1)[17:].mean() < 1


def test_an_obj_keeps_its_order_across_seams_materials_and_unused_vertices():
    lines = [f"v {x} {x * x} {x % 2} 1 0 {x / 5}" for x in range(6)]
    lines += ["vt 0 0", "vt 1 1", "usemtl a", "f 5/1 4/1 3/2 2/2", "usemtl b", "f 2/1 3/1 -2/2 # the fifth"]
    mesh = read_ordered_mesh(NamedFile("a.OBJ", "\r\n".join(lines).encode("utf-8-sig")))
    assert mesh.vertices[:, 0].tolist() == [0, 1, 2, 3, 4, 5]
    assert mesh.triangles.tolist() == [[4, 3, 2], [4, 2, 1], [1, 2, 4]]
    np.testing.assert_allclose(mesh.colours[:, 2], np.arange(6) / 5, atol=0.005)


def test_unusable_meshes_are_refused_with_the_cause():
    head, ball = builtin_model(), trimesh.creation.icosphere(3)
    files, listed = two_mode_meshes()[1][:2], landmark_list(head.landmarks)
    order = np.random.default_rng(0).permutation(len(head.mean))
    balls = [ply(f"{size}.ply", ball.vertices * (1, 1, size), ball.faces) for size in (1, 2)]
    for sources, cause in (
        (files[:1], "from 2"),
        ([*files, ply("ball.ply", ball.vertices, ball.faces)], "ball.ply has 642 vertices"),
        ([*files, ply("mixed.ply", head.mean[order], np.argsort(order)[head.triangles])], "another order"),
        ([*files, NamedFile("cut.ply", files[0].data[:900])], "cut.ply is damaged"),
        ([*files, landmark_list(range(51))], "51 numbers"),
        ([*files, landmark_list(head.landmarks + 10**6)], "outside"),
        ([files[0], NamedFile("copy.ply", files[0].data), listed], "same shape"),
        (balls, "No face"),
        ([NamedFile("model.h5", b"text")], "not a Basel"),
    ):
        with pytest.raises(InputError, match=cause):
            read_face_model(sources)


def basel_file(head, without=None):
    names = {"center.nose.tip": 30, "right.eye.corner_outer": 36, "left.eye.corner_outer": 45}
    names |= {"right.lips.corner": 48, "left.lips.corner": 54, "left.ear.lobule.attachement": 16}
    millimetres = 10 * head.mean + (0, 30, 90)
    parts = {
        "shape": (millimetres, 10 * head.identity_modes[:4]),
        "expression": (0 * millimetres, 10 * head.expression_modes[:2]),
        "color": (to_display(head.mean_colour), np.full((1, *head.mean.shape), 0.01)),
    }
    stream = BytesIO()
    with h5py.File(stream, "w") as file:
        for part, (mean, modes) in parts.items():
            columns = modes.reshape(len(modes), -1).T
            file[f"{part}/model/mean"] = mean.ravel()
            file[f"{part}/model/pcaBasis"] = columns / np.linalg.norm(columns, axis=0)
            file[f"{part}/model/pcaVariance"] = (columns**2).sum(0)
        file["shape/representer/cells"] = head.triangles.T.astype(np.uint32)
        points = [
            {"id": name, "coordinates": millimetres[head.landmarks[at]].tolist()}
            for name, at in names.items()
        ]
        file["metadata/landmarks/json"] = np.array([json.dumps(points).encode()])
        if without:
            del file[without]
    return NamedFile("model2019_bfm.h5", stream.getvalue())


def test_a_basel_file_gives_its_model_in_centimetres():
    head = builtin_model()
    model, _ = read_face_model(basel_file(head))
    np.testing.assert_allclose(model.mean, head.mean, atol=0.01)
    np.testing.assert_allclose(model.mean[model.landmarks], head.mean[head.landmarks], atol=0.05)
    np.testing.assert_allclose(model.identity_modes, head.identity_modes[:4], atol=1e-4)
    np.testing.assert_allclose(model.expression_modes, head.expression_modes[:2], atol=1e-4)
    brighter = to_display(model.colours(Face([], [], [1])))
    np.testing.assert_allclose(brighter, to_display(head.mean_colour) + 0.01, atol=0.002)
    with pytest.raises(InputError, match="not a Basel"):
        read_face_model(basel_file(head, without="shape/model/pcaBasis"))


def test_a_saved_model_comes_back_and_a_damaged_one_does_not():
    head = builtin_model()
    model, _ = read_face_model(NamedFile("model.npz", to_bytes(head)))
    face = random_face(head, 1)
    assert np.array_equal(model.vertices(face), head.vertices(face))
    assert np.array_equal(model.colours(face), head.colours(face))
    assert model.expression_names == head.expression_names
    with pytest.raises(InputError, match="damaged"):
        from_bytes(to_bytes(replace(head, triangles=head.triangles + 1)))
