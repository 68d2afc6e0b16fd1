"""Heights in and out, in the units they come in."""

import math
from io import BytesIO
from pathlib import PurePath

import numpy as np
import tifffile
from PIL import Image, ImageOps

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.array_files import read_arrays
from engine.formats.containers.files import Source, name_of, open_source
from engine.formats.images import IMAGE_SUFFIXES, PILLOW_FORMATS, refusing_damage, tiff_shape
from engine.formats.tabular.points import numeric_columns
from engine.formats.tabular.tables import read_table

_ARRAY_SUFFIXES = (".npy", ".npz", ".mat")
DEPTH_SUFFIXES = (*IMAGE_SUFFIXES, *_ARRAY_SUFFIXES)
MAX_DEPTH_PIXELS = 2048 * 2048
_NO_DATA_TAG = 42113  # GDAL's
_NO_DATA_ABOVE = 1e30  # rasters mark holes with the ends of float32's range


def read_heights(source: Source) -> Array:
    """(n, 3): the columns headed x, y and z (without a z, the next one), or else the first three."""
    table, headings = numeric_columns(read_table(source))
    if table.shape[1] < 3:
        raise InputError(
            f"{name_of(source)} has {table.shape[1]} columns of numbers. Give x, y and a height."
        )
    named = [headings.index(axis) for axis in "xyz" if axis in headings]
    if "x" not in headings or "y" not in headings:
        return table[:, :3]
    others = sorted(set(range(table.shape[1])) - set(named), key=lambda column: (column < max(named), column))
    return table[:, [*named, *others][:3]]


def read_depth(source: Source) -> Array:
    """(h, w) float64 as stored, with NaN in the holes.

    A hole is a value that is not finite or is enormous, a TIFF's no-data value, a transparent pixel or, in a
    file that marks none in these ways, zero, as depth cameras write it.
    """
    name = name_of(source)
    if PurePath(name).suffix.lower() in _ARRAY_SUFFIXES:
        stored = next(iter(read_arrays(source).values())).squeeze()
        _check_size(name, stored.size)
        depth = stored.astype(float)
    else:
        depth = _image_values(source, name)
    if depth.ndim == 3 and depth.shape[2] in (2, 4):
        depth = np.where(depth[..., -1:] > 0, depth[..., :-1], np.nan)
    if depth.ndim == 3 and not (np.ptp(depth, axis=2) > 0).any():
        depth = depth[..., 0]
    if depth.ndim != 2 or min(depth.shape) < 2:
        raise InputError(
            f"{name} is not one grey image. Save the depths themselves, as 16-bit PNG or float TIFF."
        )
    holes = ~(np.abs(depth) < _NO_DATA_ABOVE)
    depth[holes if holes.any() else depth == 0] = np.nan
    if np.isnan(depth).all():
        raise InputError(f"{name} is all holes. Give an image in which some depths are known.")
    return depth


def _image_values(source: Source, name: str) -> Array:
    with open_source(source) as file, refusing_damage(name):
        if name.lower().endswith((".tif", ".tiff")):
            with tifffile.TiffFile(file, name=name) as tiff:
                page = tiff.pages.first
                _check_size(name, max(math.prod(tiff_shape(page)), page.size // 4))
                stored, no_data = page.asarray(), page.tags.valueof(_NO_DATA_TAG, "nan")
            return np.where(stored == float(no_data), np.nan, stored.astype(float))
        with Image.open(file, formats=PILLOW_FORMATS) as picture:
            _check_size(name, picture.width * picture.height)
            upright = ImageOps.exif_transpose(picture)
            return np.array(upright.convert("RGBA") if upright.mode == "P" else upright, float)


def _check_size(name: str, pixels: int) -> None:
    if pixels > MAX_DEPTH_PIXELS:
        raise InputError(f"{name} has over {MAX_DEPTH_PIXELS:,} pixels. Crop it, or save a smaller copy.")


def encode_float_tiff(grid: Array) -> bytes:
    file = BytesIO()
    tifffile.imwrite(file, grid.astype(np.float32), photometric="minisblack")
    return file.getvalue()
