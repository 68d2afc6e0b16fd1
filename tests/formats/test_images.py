import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from engine import InputError, read_image
from engine.formats.containers.files import NamedFile
from engine.formats.images import decode_image, encode_png, resize

COLOURS = np.array(
    [[[255, 0, 0], [0, 255, 0], [0, 0, 255]], [[0, 0, 0], [255, 255, 0], [102, 102, 102]]], np.uint8
)
BLOCKS = COLOURS.repeat(16, axis=0).repeat(16, axis=1)
RAMP = np.linspace(0, 1, 20).reshape(4, 5)


def saved(picture, kind, **options):
    file = BytesIO()
    picture.save(file, kind, **options)
    return NamedFile("photo.JPG", file.getvalue())


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("RGB", "PNG"),
        ("RGBA", "PNG"),
        ("P", "PNG"),
        ("P", "GIF"),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("RGB", "BMP"),
    ],
)
def test_every_mode_gives_the_same_colours(mode, kind):
    image = read_image(saved(Image.fromarray(BLOCKS).convert(mode), kind))
    assert image.dtype == np.float32
    np.testing.assert_allclose(image[8::16, 8::16], COLOURS / 255, atol=0.02)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, -1)])
def test_exif_rotation_is_applied(kind, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = saved(Image.fromarray(np.rot90(BLOCKS, turns)), kind, exif=exif)
    np.testing.assert_allclose(read_image(file)[8::16, 8::16], COLOURS / 255, atol=0.05)
    reduced, original = decode_image(file, 16 * 24)
    assert (reduced.shape, original) == ((16, 24, 3), (32, 48))


def test_transparency_shows_white():
    picture = ImageOps.expand(Image.new("RGBA", (2, 2), (0, 0, 255, 255)), 1, (0, 0, 0, 0))
    assert read_image(saved(picture, "PNG"))[[0, 1], [0, 1]].tolist() == [[1, 1, 1], [0, 0, 1]]


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_kept(kind):
    picture = Image.fromarray(np.round(RAMP * 65535).astype(np.uint16))
    np.testing.assert_allclose(read_image(saved(picture, kind)), RAMP, atol=1e-4)


@pytest.mark.parametrize(
    "data",
    [b"P5 3 1 15\n\0\5\17", b"P2 3 1 15\n0 5 15\n", b"P5 3 1 1023\n" + struct.pack(">3H", 0, 341, 1023)],
)
def test_pgm_is_scaled_by_its_maxval(data):
    np.testing.assert_allclose(read_image(NamedFile("a.pgm", data)), [[0, 1 / 3, 1]], atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scale", [1, 255])
@pytest.mark.parametrize("expected", [RAMP, np.dstack([RAMP, RAMP / 2, 1 - RAMP])])
def test_float_tiff(tmp_path, dtype, scale, expected):
    photometric = "rgb" if expected.ndim == 3 else "minisblack"
    tifffile.imwrite(tmp_path / "a.tif", (expected * scale).astype(dtype), photometric=photometric)
    np.testing.assert_allclose(read_image(tmp_path / "a.tif"), expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = encode_png(RAMP)
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(InputError, match="million pixels"):
        read_image(NamedFile("big.png", png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]))


@pytest.mark.parametrize("data", [None, b"", b"words", encode_png(BLOCKS)[:70], b"II*\0junk"])
def test_bad_files_are_named_without_their_folder(tmp_path, data):
    if data is not None:
        (tmp_path / "bad.png").write_bytes(data)
    with pytest.raises(InputError, match=r"^bad\.png") as refusal:
        read_image(tmp_path / "bad.png")
    assert str(tmp_path) not in str(refusal.value)


def test_png_round_trip():
    np.testing.assert_allclose(read_image(NamedFile("a.png", encode_png(RAMP))), RAMP, atol=0.5 / 255)


def test_resizing_averages_fine_stripes():
    stripes = np.zeros((90, 90, 3), np.float32)
    stripes[:, ::2] = 1
    np.testing.assert_allclose(resize(stripes, (10, 13)), np.full((10, 13, 3), 0.5), atol=0.03)
