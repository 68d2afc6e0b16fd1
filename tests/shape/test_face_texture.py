import json
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
import trimesh

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.public_sets.landmarked import london_landmarks_set
from engine.render.camera import Camera
from engine.render.raster import rasterise
from engine.render.shading import to_display
from engine.shape.morphable import export
from engine.shape.morphable.building.ict import ict_model
from engine.shape.morphable.builtin import builtin_model
from engine.shape.morphable.editing import edit_photo, render_head
from engine.shape.morphable.learned_colours import learn_colours, portrait_colours
from engine.shape.morphable.pose import turned
from engine.shape.morphable.scene import Lighting, Shot
from engine.shape.morphable.scheme_maps import to_ibug68
from engine.shape.morphable.texture import model_texture, photo_texture

CAMERA = Camera.looking_at(np.array([0, -2, -4.0]), np.array([0, 0, 70.0]), 30, (240, 220))
LEFT, RIGHT = (Lighting(np.full(3, 0.4), np.full(3, 0.7), np.array([x, 0, 0.8])) for x in (-0.6, 0.6))


@pytest.fixture(scope="module")
def model():
    return builtin_model()


def cheek(model, side):
    offsets = model.mean[:, :2] - (3.8 * side, -3.5)
    return model.face & (np.hypot(*offsets.T) < 0.7)


def painted(model, *sides):
    """The same head with other skin, and blue cheeks that its colour modes know nothing of."""
    colours = model.mean_colour * np.float32([0.6, 0.7, 0.9])
    for side in sides:
        colours[model.face & (np.hypot(*(model.mean[:, :2] - (3.8 * side, -3.5)).T) < 1.3), 2] += 0.2
    return replace(model, mean_colour=colours)


def photograph(person, shot):
    return render_head(person, shot.face, None, shot.camera, shot.lighting)


@pytest.fixture(scope="module")
def sitting(model):
    person, shot = painted(model, 1), Shot(model.average, CAMERA, LEFT)
    photo = photograph(person, shot)
    return person, shot, photo, photo_texture(model, shot, photo, 384)


def test_the_light_is_divided_out_and_a_mark_stays_on_its_side(model, sitting):
    person, _, _, texture = sitting
    error = np.abs(texture.vertex_colours - person.mean_colour)
    assert max(error[part].mean() for part in (model.face, cheek(model, 1), cheek(model, -1))) < 0.02


def test_a_hidden_cheek_comes_from_the_other_or_from_a_second_photo(model):
    shots = [Shot(model.average, turned(CAMERA, yaw, 0), LEFT) for yaw in (-60, 60)]
    person = painted(model, 1)
    photos = [photograph(person, shot) for shot in shots]
    truth = person.mean_colour[:, 2]
    hidden, shown = cheek(model, -1), cheek(model, 1)
    one = photo_texture(model, shots[0], photos[0], 192).vertex_colours[:, 2]
    both = photo_texture(model, shots, photos, 192).vertex_colours[:, 2]
    assert one[hidden].mean() == pytest.approx(truth[shown].mean(), abs=0.05)
    assert both[hidden].mean() == pytest.approx(truth[hidden].mean(), abs=0.02)
    assert both[shown].mean() == pytest.approx(truth[shown].mean(), abs=0.02)


def test_the_background_stays_off_a_head_fitted_too_large(model, sitting):
    _, shot, photo, _ = sitting
    covered = rasterise(model.mean, model.triangles, CAMERA).covered
    photo = np.where(covered[..., None], photo, np.uint8([0, 255, 0]))
    shot = replace(shot, camera=replace(CAMERA, focal=1.05 * CAMERA.focal))
    red, green, _ = photo_texture(model, shot, photo, 192).vertex_colours[model.face].T
    assert (green - red).max() < 0.1


def test_a_plain_grey_photo_leaves_no_black_texel_and_no_seam(model):
    plain = replace(model, mean_colour=np.full_like(model.mean, (0.5, 0.3, 0.2)))
    shot, photo = Shot(model.average, turned(CAMERA, 25, 0)), np.full(CAMERA.size, 128, np.uint8)
    image = photo_texture(plain, shot, photo, 192).image
    assert np.abs(image[24:].astype(int) - 128).max() <= 2  # below the mouth's palette
    assert photo_texture(model, shot, photo, 192).image.max(-1).min() > 10


def test_a_head_outside_the_photo_keeps_the_models_colours(model):
    shot = Shot(model.average, replace(CAMERA, centre=(2000.0, 0.0)))
    texture = photo_texture(model, shot, np.zeros(CAMERA.size), 384)
    assert np.abs(texture.vertex_colours - model.mean_colour)[model.face].mean() < 0.01


def test_a_photo_of_another_size_is_refused(model):
    with pytest.raises(InputError, match="same size"):
        photo_texture(model, Shot(model.average, CAMERA), np.zeros((100, 100)))


@pytest.mark.parametrize("yaw", [0, 80, 180])
def test_a_texture_draws_like_the_colours_it_was_made_from(model, yaw):
    textured, coloured = (
        render_head(model, model.average, texture, turned(CAMERA, yaw, 0), LEFT).astype(int)
        for texture in (model_texture(model, model.average, 384), None)
    )
    assert np.mean(np.abs(textured - coloured).max(-1) > 25) < 0.015


def test_no_edit_gives_the_photo(model, sitting):
    _, shot, _, texture = sitting
    noise = np.random.default_rng(0).integers(0, 256, (*CAMERA.size, 3), np.uint8)
    assert np.array_equal(edit_photo(noise, model, shot, texture, replace(shot)), noise)


@pytest.mark.parametrize("change", ["pose", "light", "expression"])
def test_an_edit_comes_near_a_new_photo(model, sitting, change):
    person, shot, photo, texture = sitting
    expression = np.array(["smile" in name or "jaw" in name for name in model.expression_names]) * 0.6
    edited = {
        "pose": replace(shot, camera=turned(CAMERA, 18, 5)),
        "light": replace(shot, lighting=RIGHT),
        "expression": replace(shot, face=replace(shot.face, expression=expression)),
    }[change]
    truth = photograph(person, edited).astype(float)
    face = (
        rasterise(model.vertices(edited.face), model.triangles, edited.camera).interpolate(model.face) > 0.99
    )
    result = edit_photo(photo, model, shot, texture, edited)
    assert np.abs(result - truth)[face].mean() < 0.4 * np.abs(photo - truth)[face].mean()


@pytest.mark.parametrize("kind", ["glb", "zip", "ply"])
@pytest.mark.parametrize("from_photo", [True, False])
def test_an_exported_mesh_opens_coloured_and_in_metres(model, sitting, tmp_path, kind, from_photo):
    texture = sitting[3] if from_photo else None
    encode = {"glb": export.encode_glb, "zip": export.encode_obj_zip, "ply": export.encode_ply}[kind]
    content = encode(model, model.average, texture)
    if kind == "zip":
        ZipFile(BytesIO(content)).extractall(tmp_path)
        assert {path.name for path in tmp_path.iterdir()} == {"face.obj", "face.mtl", "face.png"}
        mesh = trimesh.load_mesh(tmp_path / "face.obj", process=False)
        assert (mesh.visual.material.diffuse == 255).all()
    else:
        mesh = trimesh.load_mesh(BytesIO(content), kind, process=False)
    if kind == "glb":
        assert mesh.visual.material.metallicFactor == 0
    colours = (mesh.visual if kind == "ply" else mesh.visual.to_color()).vertex_colors
    on_face = model.face[model.triangles]
    truth = to_display(texture.vertex_colours if texture else model.mean_colour)[model.triangles][on_face]
    assert np.abs(colours[mesh.faces][on_face][:, :3] / 255 - truth).mean() < 0.01
    np.testing.assert_allclose(mesh.triangles, model.mean[model.triangles] / 100, atol=1e-5)


def test_coefficients_come_back_exactly(model):
    face = replace(model.average, identity=np.random.default_rng(0).normal(size=5))
    content = export.encode_coefficients(model, face, [Shot(face, CAMERA, LEFT), Shot(face, CAMERA)])
    read = export.read_coefficients(NamedFile("face.json", content), model)
    assert np.array_equal(model.vertices(read), model.vertices(face))
    assert json.loads(content)["shots"][0]["lighting"]["direction"] == [-0.6, 0, 0.8]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"model": "Other"}, "Other"),
        ({"identity": [0] * 999}, "999 identity"),
        ({"colour": [None]}, "does not hold"),
        ({"colour": "red"}, "does not hold"),
        ({"format": "other"}, "does not hold"),
    ],
)
def test_unusable_coefficients_are_refused(model, change, message):
    document = json.loads(export.encode_coefficients(model, model.average)) | change
    with pytest.raises(InputError, match=message):
        export.read_coefficients(NamedFile("face.json", json.dumps(document).encode()), model)


def test_colours_learned_from_a_few_portraits_suit_others(real_data):
    real_data("london"), real_data("ict_facekit")
    model, portraits = ict_model(), london_landmarks_set()
    photos, landmarks = portraits.images[:13], [to_ibug68(shape) for shape in portraits.shapes[:13]]
    learned = learn_colours(model, photos[:10], landmarks[:10])
    others = np.stack(
        [portrait_colours(model, *pair) for pair in zip(photos[10:], landmarks[10:], strict=True)]
    )

    def error(colours):
        modes = colours.colour_modes[:, model.face].reshape(len(colours.colour_modes), -1).T
        offsets = (others - colours.mean_colour)[:, model.face].reshape(len(others), -1).T
        return np.std(offsets - modes @ np.linalg.lstsq(modes, offsets)[0])

    assert error(learned) < error(model)
