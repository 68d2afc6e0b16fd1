import sys
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

from engine.appearance import texture_streaming
from engine.appearance.texture_streaming import compress_btf, read_texture
from engine.appearance.textures.tensortexture import TensorTexture
from engine.errors import InputError
from engine.formats.bonn import UBO2003_ANGLES, directions, image_label, read_bonn
from engine.formats.containers import collection
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.multilinear import streaming
from engine.progress import listening
from morphoscope.commands import cli

VIEWS, LIGHTS = UBO2003_ANGLES[:7], UBO2003_ANGLES[:1] + UBO2003_ANGLES[19:37:2]


@pytest.fixture(scope="module")
def images():
    """Red bumps that the light shades and the view shifts."""
    normals = np.random.default_rng(0).normal((0, 0, 2), 1, (40, 48, 3))
    shaded = np.maximum(np.einsum("yxc,lc->lyx", normals, directions(LIGHTS)), 0) / 6
    seen = np.stack([np.roll(shaded, round(4 * view[0]), -1) for view in directions(VIEWS)])
    return (seen[..., None].clip(0, 1) * (255, 40, 20)).astype(np.uint8)


@pytest.fixture
def files(images):
    return {
        f"RED/tv{view[0]:03}/{index:05} {image_label(view, light)}.png": encode_png(image)
        for view, row in zip(VIEWS, images, strict=True)
        for index, (light, image) in enumerate(zip(LIGHTS, row, strict=True))
    }


def zipped(files):
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, data in reversed(files.items()):
            archive.writestr(name, data)
    return NamedFile("red.zip", file.getvalue())


def test_a_zip_an_upload_and_a_folder_read_alike(files, images, tmp_path):
    upload = zipped(files | {f"__MACOSX/{next(iter(files))}": b"", "readme.txt": b""})
    (tmp_path / "red.zip").write_bytes(upload.data)
    ZipFile(tmp_path / "red.zip").extractall(tmp_path / "folder")
    for source in (upload, tmp_path / "red.zip", tmp_path / "folder"):
        np.testing.assert_array_equal(read_bonn(source).images(), images)


def test_view_and_light_are_not_exchanged_and_red_stays_red():
    file = BytesIO()
    Image.new("RGB", (8, 6), "red").save(file, "JPEG")
    model = compress_btf(NamedFile("00008 tl090 pl000 tv030 pv090.jpg", file.getvalue()))
    np.testing.assert_allclose(model.lights, [[1, 0, 0]], atol=1e-9)
    np.testing.assert_allclose(model.views, [[0, 0.5, 0.75**0.5]], atol=1e-9)
    np.testing.assert_allclose(model.basis[0, 0], np.broadcast_to([1, 0, 0], (6, 8, 3)), atol=0.01)


def test_two_passes_come_close_to_the_fit_in_memory(files, images, monkeypatch):
    monkeypatch.setattr(streaming, "_SAMPLE_VALUES", 1)
    monkeypatch.setattr(streaming, "_BATCH_VALUES", 3 * 4 * images[0, 0].size)
    monkeypatch.setattr(texture_streaming, "MAX_HELD_BYTES", 0)
    progress = {}
    with listening(progress.__setitem__):
        model, samples = read_texture(zipped(files), (2, 4))
    rebuilt = np.einsum("va,lb,abyxc->vlyxc", model.view_factor, model.light_factor, model.basis)
    assert model.psnr == pytest.approx(-10 * np.log10(np.mean((rebuilt - images / 255) ** 2)), abs=0.01)
    assert model.psnr > TensorTexture.fit(images, model.views, model.lights, (2, 4)).psnr - 0.1
    assert samples is None
    assert progress["Reading, first pass"] == progress["Reading, second pass"] == 1


def test_damage_is_named(files, monkeypatch):
    name = list(files)[12]
    others = {other: data for other, data in files.items() if other != name}
    for source, message in [
        (NamedFile("red.zip", zipped(files).data[:-300]), "red.zip is damaged, cut short"),
        (zipped(others), f'lacks 1 image: "{name[-27:-4]}"'),
        (zipped(files | {name: files[name][:200]}), f"{name} is damaged"),
        (zipped(files | {name: encode_png(np.zeros((5, 9)))}), f"{name} is 9 × 5 pixels"),
        (zipped(files | {f"copy/{name}": files[name]}), "same view and light"),
        (zipped({"notes.txt": b""}), "No material was found in red.zip"),
    ]:
        with pytest.raises(InputError, match=message):
            read_texture(source)
    monkeypatch.setattr(collection, "MAX_INFLATED_BYTES", 1000)
    with pytest.raises(InputError, match=r"Unpacked, red\.zip"):
        read_texture(zipped(files))


def test_a_full_set_that_lost_a_whole_view_is_not_a_smaller_grid():
    names = [image_label(view, light) for view in UBO2003_ANGLES[:-1] for light in UBO2003_ANGLES]
    with pytest.raises(InputError, match=r"lacks 81 images.*tv075 pv345"):
        read_bonn([NamedFile(f"{name}.jpg", b"") for name in names])


def test_a_model_too_large_to_open_again_is_refused(files, monkeypatch):
    monkeypatch.setattr(texture_streaming, "_MAX_BASIS_BYTES", 1000)
    with pytest.raises(InputError, match="lower ranks"):
        compress_btf(zipped(files))


def test_a_capture_and_a_saved_model_are_recognised(images):
    photos = {f"{index}.png": encode_png(image) for index, image in enumerate(images[0])}
    lines = [f"{name} {x} {y} {z}" for name, (x, y, z) in zip(photos, directions(LIGHTS), strict=True)]
    model, samples = read_texture(zipped(photos | {"dirs.lp": "\n".join(["10", *lines])}), (1, 5))
    np.testing.assert_array_equal(samples.images, images[:1])
    again, _ = read_texture([NamedFile("model.npz", model.to_bytes())], (1, 3))
    np.testing.assert_array_equal(again.basis, model.basis[:, :3])


@pytest.fixture
def command(files, tmp_path, monkeypatch):
    (tmp_path / "red.zip").write_bytes(zipped(files).data)
    monkeypatch.chdir(tmp_path)

    def run(words):
        monkeypatch.setattr(sys, "argv", ["morphoscope", "compress", *words.split()])
        cli.main()

    return run


def test_the_command_writes_a_model_and_a_summary(command, capsys):
    command("red.zip red.npz --ranks 3 4")
    model = TensorTexture.load("red.npz")
    assert model.ranks == (3, 4)
    assert f"Ranks: 3 x 4\nPSNR: {model.psnr:.2f} dB" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("red.zip ./red.zip", "replace the input"),
        (". red.zip", "replace the input"),
        ("red.zip .", "not a file"),
        ("red.zip absent/red.npz", "cannot be written"),
        ("absent.zip old.npz", "no file or folder"),
        ("red.zip old.npz --ranks 99 1", "rank"),
    ],
)
def test_a_failed_command_changes_nothing(command, tmp_path, words, message):
    (tmp_path / "old.npz").write_bytes(b"old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(SystemExit, match=message):
        command(words)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
