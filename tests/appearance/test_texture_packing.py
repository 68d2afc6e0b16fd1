import tracemalloc
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from engine import InputError, TensorTexture
from engine.appearance.texture_streaming import read_texture
from engine.appearance.textures import large_capture, packing
from engine.data.materials import material
from engine.data.materials.models import material_texture, sharp_texture
from engine.data.materials.relief import rings
from engine.formats.bonn import read_bonn
from engine.formats.containers.files import NamedFile
from engine.formats.containers.saved import pack, unpack
from engine.formats.images import decode_rows, decode_values, encode_png
from engine.formats.rti import read_rti
from engine.image.crop import Crop
from engine.metrics import psnr
from engine.render.btf import BtfView, orbit_camera
from engine.render.relighting import CaptureView
from engine.shape.surfaces import plane
from tests.samples import sample

UP, LIGHTS, SHAPE = (0, 0, 1), rings({0: 1, 30: 3, 55: 5}), (530, 601)


def files_of(photos, lights=LIGHTS):
    lines = "\n".join(f"{at}.png {x} {y} {z}" for at, (x, y, z) in enumerate(lights))
    named = (NamedFile(f"{at}.png", encode_png(photo)) for at, photo in enumerate(photos))
    return [NamedFile("a.lp", lines.encode()), *named]


@pytest.fixture(scope="module")
def photos():
    """Of coloured bumps a few pixels wide."""
    random = np.random.default_rng(0)
    normals = gaussian_filter(random.normal((0, 0, 1), 1, (*SHAPE, 3)), (1.5, 1.5, 0))
    paint = gaussian_filter(random.uniform(0, (1.4, 1, 0.6), (*SHAPE, 3)), (2, 2, 0))
    return (255 * (np.moveaxis(normals @ LIGHTS.T, -1, 0)[..., None] * paint).clip(0, 1)).astype(np.uint8)


@pytest.fixture(scope="module")
def large(photos):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(large_capture, "_BAND_BYTES", 1)
        return read_texture(files_of(photos))[0]


def test_a_large_capture_keeps_every_pixel_as_a_fit_in_memory_does(large, photos):
    held = TensorTexture.fit(photos[None], [UP], LIGHTS)
    assert large.shape == held.shape and large.basis[0, 0, ..., 0].size <= 512**2
    assert psnr(large.render(UP, (0.3, -0.2, 1)), held.render(UP, (0.3, -0.2, 1))) > 48
    error = np.mean(
        [
            np.square(large.render(UP, light) - photo / 255)
            for light, photo in zip(LIGHTS, photos, strict=True)
        ]
    )
    assert large.psnr == pytest.approx(-10 * np.log10(error), abs=1)
    assert large.truncated((1, 2)).psnr == pytest.approx(held.truncated((1, 2)).psnr, abs=0.1)
    again = TensorTexture.load(large.truncated((1, 2)).to_bytes())
    assert psnr(again.render(UP, LIGHTS[2]), held.truncated((1, 2)).render(UP, LIGHTS[2])) > 45


def test_noise_that_the_patches_missed_still_fits_ten_bytes_a_pixel(monkeypatch):
    monkeypatch.setattr(large_capture, "_PATCHES", 2)
    noise = np.random.default_rng(0).integers(0, 256, (len(LIGHTS), *SHAPE, 3), np.uint8)
    for rows in np.s_[115:165], np.s_[360:410]:
        noise[:, rows] = 120 + noise[:, rows] // 32
    assert 8 < len(read_texture(files_of(noise))[0].to_bytes()) / np.prod(SHAPE) <= 10


@pytest.mark.parametrize(
    ("angles", "zoom", "light"),
    [
        ((0, 0), 1, (0.3, 0.4, 0.8)),
        ((50, -30), 9, (0.9, 0, 0.1)),
        ((170, 10), 3, (0, 0.5, -1)),
        ((0, 85), 2, UP),
    ],
)
def test_the_capture_is_drawn_as_on_any_mesh(large, photos, angles, zoom, light):
    held = TensorTexture.fit(photos[None], [UP], LIGHTS)
    camera = orbit_camera(*angles, zoom).cropped(Crop(-100.5, 99.5, 499.5, 399.5, (150, 300)))
    ours, usual = CaptureView(camera), BtfView(plane(SHAPE[1] / SHAPE[0]), camera)
    assert psnr(ours.render(large, light, ranks=(1, 3)), usual.render(held, light, ranks=(1, 3))) > 31
    columns = slice(100, 220)
    assert (
        psnr(ours.render_flat(large, light, columns), usual.render_flat(held.flat_texture, light, columns))
        > 31
    )


def test_at_its_own_scale_a_capture_is_drawn_pixel_for_pixel(large):
    camera = orbit_camera(0, 0)
    corner = np.array([-SHAPE[1], SHAPE[0], 0]) / np.hypot(*SHAPE)
    (left, top, _), (right, bottom, _) = camera.project(np.array([corner, -corner])).tolist()
    drawn = CaptureView(camera.cropped(Crop(left, top, right, bottom, SHAPE))).render(large, LIGHTS[1])
    assert np.abs(drawn - 255 * large.render(UP, LIGHTS[1])).max() < 1.01


@pytest.mark.parametrize(("kind", "mode"), [("JPEG", "RGB"), ("JPEG", "L"), ("PNG", "I;16")])
def test_rows_are_those_of_the_upright_picture(photos, kind, mode):
    file, exif = BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(photos[0, :40, :60]).convert("L" if mode == "I;16" else mode).convert(mode).save(
        file, kind, exif=exif
    )
    source = NamedFile("a", file.getvalue())
    np.testing.assert_array_equal(decode_rows(source, slice(35, 55)), decode_values(source).values[35:55])


@pytest.mark.parametrize("name", ["item2", "item7", "item9", "bonn"])
def test_a_saved_capture_is_small_and_as_good_under_hidden_lights(real_data, name):
    source = (
        read_bonn(real_data("bonn_one_view")) if name == "bonn" else read_rti(real_data("realrti") / name)
    )
    photos, lights = (source.images() if name == "bonn" else source.images)[0, :, :200, :200], source.lights
    seen = np.arange(len(lights)) % 6 != 3
    model = TensorTexture.fit(photos[None, seen], [UP], lights[seen])
    saved = model.to_bytes()
    fitted, kept = (
        np.mean([psnr(each.render(UP, lights[at]), photos[at] / 255) for at in np.flatnonzero(~seen)])
        for each in (model, TensorTexture.load(saved))
    )
    assert len(saved) <= 10 * 200**2 and fitted - kept < 0.3


def test_many_views_are_saved_small_and_the_file_tells_its_true_error():
    model = material_texture("pebbles").truncated((6, 5))
    again = TensorTexture.load(saved := model.to_bytes())
    rebuilt = np.einsum(
        "va,lb,aby->vly", again.view_factor, again.light_factor, again.basis.reshape(6, 5, -1), optimize=True
    )
    rebuilt -= material("pebbles").images.reshape(rebuilt.shape) / np.float32(255)
    assert again.psnr == pytest.approx(-10 * np.log10(np.square(rebuilt).mean(dtype=float)), abs=0.01)
    assert len(saved) < model.basis.nbytes / 8 and model.psnr - again.psnr < 0.15
    assert again.to_bytes() == saved and len(again.truncated((3, 2)).to_bytes()) < len(saved) / 2
    np.testing.assert_array_equal(TensorTexture.load(model.exact_bytes()).basis, model.basis)


def test_a_sharp_material_adds_detail_to_the_same_look():
    model, sharp = material_texture("pebbles").truncated((3, 3)), sharp_texture("pebbles", (3, 3))
    quarters = sharp.basis.reshape(3, 3, 128, 2, 128, 2, 3)
    np.testing.assert_allclose(quarters.mean((3, 5)), model.basis, atol=1e-4)
    steps = [np.abs(np.diff(each.flat_texture, axis=1)).mean() for each in (model, sharp)]
    assert steps[1] > 0.6 * steps[0]  # an enlargement would have half


def test_damaged_packed_files_are_refused(large):
    arrays = unpack(sample("tensortexture-v2.npz"), "tensortexture")[0]
    wrongs = [
        {key: wrong}
        for key, part in arrays.items()
        for wrong in (part[None], part.ravel()[1:], part * np.nan)
    ]
    wrongs += [
        {"jpegs": arrays["jpegs"][::-1]},
        {"size": arrays["size"] + 1},
        {"size": arrays["size"] * 10**6},
    ]
    files = [arrays | wrong for wrong in wrongs] + [
        {k: arrays[k] for k in arrays if k != key} for key in arrays
    ]
    whole = large.arrays()
    files.append(whole | {"jpegs": np.append(whole["jpegs"][:-300], np.zeros(300, np.uint8))})
    for parts in files:
        with pytest.raises(InputError):
            TensorTexture.from_bytes(pack("tensortexture", parts, {}, 2))
    with pytest.raises(InputError, match="Unpacked"):
        TensorTexture.from_bytes(sample("tensortexture-v2.npz"), most_bytes=100)


def test_packing_never_copies_the_basis_and_reports_the_error_that_it_adds(monkeypatch):
    monkeypatch.setattr(packing, "_BAND", 1 << 14)
    monkeypatch.setattr("engine.parallel.CORES", 2)  # each core holds a band
    random = np.random.default_rng(0)
    planes, mixing = random.normal(size=(4, 300, 90)), random.normal(size=(8, 8, 3, 4))
    basis = np.einsum("vlck,kyx->vlyxc", mixing, planes).astype(np.float32, order="C")
    tracemalloc.start()
    packed, error = packing.pack_basis(basis, (20, 20), 1e4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < basis.nbytes
    assert error == pytest.approx(np.square(packed.basis((300, 90)) - basis).sum(dtype=float), rel=0.01)
    assert error < 1e-3 * np.square(basis).sum()
