"""Images in, as a viewer shows them, and images out."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of, open_source, read_bytes
from engine.formats.dicom import HEAD_BYTES, is_dicom, read_dicom_clip
from engine.keywords import entry_point
from engine.pixels import to_bytes, to_float

MAX_PIXELS = 80_000_000
_MAX_DICOM_BYTES = 500_000_000
# Named, because some of Pillow's other readers hand the file to outside programs.
PILLOW_FORMATS = ("JPEG", "PNG", "PPM", "TIFF", "BMP", "GIF", "WEBP")
_NETPBM_SUFFIXES = (".pgm", ".ppm", ".pbm", ".pnm")
IMAGE_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
    ".webp",
    *_NETPBM_SUFFIXES,
)
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations that exchange width and height
_ORIENTATION_TAG = 0x0112


@entry_point(fname="source")
def read_image(source: Source) -> Array:
    """Read a picture as a viewer shows it: upright, in sRGB, with white behind transparency.

    source: the path of a JPEG, PNG, TIFF, BMP, GIF, WebP, Netpbm or DICOM file of up to 80 million pixels, or a
        `NamedFile` that holds one in memory. Of several frames the first is read, and a DICOM file is seen
        through its window.

    Returns float32 in [0, 1], (h, w) if grey and (h, w, 3) if RGB. Raises `InputError` if the file cannot be read.

    >>> import engine
    >>> from engine.formats.containers.files import NamedFile
    >>> print(engine.read_image(NamedFile("ramp.pgm", b"P2  3 1  255  0 51 255")).round(3))
    [[0.  0.2 1. ]]
    """
    return to_float(decode_image(source)[0])


def decode_image(source: Source, pixels: int = MAX_PIXELS) -> tuple[Array, tuple[int, int]]:
    """The image reduced to at most `pixels` pixels, and its upright (h, w) before that.

    The image is uint8, or float32 in [0, 1] if the file is deeper. A large JPEG is reduced as it is decoded.
    """
    name = name_of(source)
    with open_source(source) as file:
        if is_dicom(file.read(HEAD_BYTES)):
            frames = read_dicom_clip([lambda: read_bytes(source, _MAX_DICOM_BYTES)]).frames
            image, shape = frames[0].copy(), frames.shape[1:3]
        else:
            file.seek(0)
            with refusing_damage(name):
                image, shape = _decode(file, name, pixels)
    return resize(image, reduced_shape(shape, pixels)), shape


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name} is not an image that can be read. Save it as PNG or JPEG.") from error
    except Exception as error:  # the decoders raise many kinds of error on damaged files
        raise InputError(f"{name} is damaged or cut short. Copy or save it again.") from error


def visible(values: Array) -> Array:
    """uint8 as it is; deeper values as float32 with the brightest white, since 16 bits often hold only 12."""
    if values.dtype == np.uint8:
        return values
    scaled = np.nan_to_num(to_unit_range(values), nan=0, posinf=1, neginf=0)
    scaled /= scaled.max() or 1
    return scaled


def reduced_shape(shape: tuple[int, ...], pixels: int) -> tuple[int, int]:
    """The (h, w) of the same proportions that has at most `pixels` pixels."""
    scale = min(1.0, (pixels / (shape[0] * shape[1])) ** 0.5)
    return max(1, int(shape[0] * scale)), max(1, int(shape[1] * scale))


def resize(image: Array, shape: tuple[int, ...]) -> Array:
    """A grey or RGB image at (h, w), without aliasing. uint8 stays uint8; all else becomes float32."""
    size = (shape[1], shape[0])
    if image.dtype != np.uint8:
        image = to_float(image)
    if image.shape[:2] == tuple(shape[:2]):
        return image
    if image.dtype == np.uint8:
        return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
    if image.ndim == 3:
        return np.stack([resize(channel, shape) for channel in np.moveaxis(image, -1, 0)], axis=-1)
    resized = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
    return np.clip(resized, image.min(), image.max())  # the cubic overshoots at edges


def to_unit_range(values: Array) -> Array:
    """float32; values outside [0, 1] are brought into it, and zero stays black unless some are negative."""
    known = np.isfinite(values)
    low, high = float(values.min(where=known, initial=0)), float(values.max(where=known, initial=0))
    if low < 0 or high > 1:
        values = np.subtract(values, low, dtype=np.result_type(values, np.float32))
        values /= high - low
    return values.astype(np.float32, copy=False)


def encode_png(image: Array) -> bytes:
    """An 8-bit PNG of a grey or RGB image."""
    file = BytesIO()
    Image.fromarray(to_bytes(image)).save(file, "PNG", compress_level=3)
    return file.getvalue()


def tiff_shape(page: Any) -> tuple[int, int]:
    """A damaged tag may give a tuple, which a product would repeat until memory ran out."""
    return int(page.imagelength), int(page.imagewidth)


def _decode(file: BinaryIO, name: str, pixels: int) -> tuple[Array, tuple[int, int]]:
    if (floats := _float_tiff(file, name)) is not None:
        return _deep_pixels(floats), (floats.shape[0], floats.shape[1])
    with Image.open(file, formats=PILLOW_FORMATS) as picture:
        width, height = picture.size
        if width * height > MAX_PIXELS:
            raise _too_large(name)
        picture.draft(None, reduced_shape((height, width), pixels)[::-1])
        picture.load()
        sideways = picture.getexif().get(_ORIENTATION_TAG) in _SIDEWAYS  # a TIFF is upright once loaded
        ImageOps.exif_transpose(picture, in_place=True)
        deep = picture.mode.startswith(("I", "F"))
        image = _deep_pixels(np.asarray(picture), picture.format) if deep else plain_pixels(picture)
    return image, (width, height) if sideways else (height, width)


def _float_tiff(file: BinaryIO, name: str) -> Array | None:
    """The pixels of a TIFF of doubles or of float RGB, which Pillow lacks; None for any other file."""
    if file.read(4) not in TIFF_SIGNATURES:
        return None
    import tifffile

    file.seek(0)
    with tifffile.TiffFile(file, name=name) as tiff:
        page = tiff.pages.first
        if page.dtype is None or page.dtype.kind != "f" or (page.dtype == np.float32 and page.ndim == 2):
            return None
        if math.prod(tiff_shape(page)) > MAX_PIXELS or page.size > 4 * MAX_PIXELS:
            raise _too_large(name)
        if page.axes == "YX":
            return page.asarray()
        channels = np.moveaxis(page.asarray(), page.axes.index("S"), -1)
        return channels[..., :3] if channels.shape[-1] >= 3 else channels[..., 0]


def _deep_pixels(values: Array, file_format: str | None = None) -> Array:
    if values.dtype.kind == "u" or (file_format == "PPM" and values.dtype.kind == "i"):
        return to_float(values.astype(np.uint16))  # Pillow has scaled a PGM's maxval to 65535
    return np.nan_to_num(to_unit_range(values), nan=0, posinf=1, neginf=0)


def plain_pixels(picture: Image.Image) -> Array:
    """8-bit pixels of any mode, as grey or sRGB."""
    grey = picture.mode in ("1", "L", "LA")
    profile = picture.info.get("icc_profile")
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA")).convert("RGB")
    if profile and not grey and (transform := _to_srgb(profile, picture.mode)):
        picture = transform.apply(picture)
    mode = "L" if grey else "RGB"
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if the profile is sRGB already, or is one that viewers would ignore."""
    try:
        embedded = ImageCms.ImageCmsProfile(BytesIO(profile))
        if mode not in ("RGB", "CMYK") or "sRGB" in ImageCms.getProfileDescription(embedded):
            return None
        shared_between_threads = ImageCms.Flags.NOCACHE
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.buildTransform(embedded, srgb, mode, "RGB", flags=shared_between_threads)
    except (OSError, ImageCms.PyCMSError):
        return None


def _too_large(name: str) -> InputError:
    return InputError(f"{name} has more than {MAX_PIXELS // 10**6} million pixels. Save a smaller copy.")
