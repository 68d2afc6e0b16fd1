"""Image files that hold several frames: TIFF stacks and animations."""

from io import BytesIO
from typing import Any
from xml.etree import ElementTree

import numpy as np
from PIL import Image, ImageSequence

from engine.arrays import Array
from engine.formats.containers.archives import MAX_ARRAY_BYTES
from engine.formats.containers.files import NamedFile, check_size
from engine.formats.images import (
    PILLOW_FORMATS,
    TIFF_SIGNATURES,
    decode_image,
    plain_pixels,
    refusing_damage,
    tiff_shape,
    visible,
)
from engine.records.clip import Clip, check_clip_size, stack_frames

_MILLIMETRES = {"nm": 1e-6, "mm": 1.0, "cm": 10.0, "m": 1e3} | dict.fromkeys(
    ("um", "µm", "μm", "\\u00B5m", "micron", "microns"), 1e-3
)
_SECONDS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "msec": 1e-3, "min": 60.0}


def read_stack(file: NamedFile) -> Clip:
    """Every frame of an image file, which may be just one."""
    with refusing_damage(file.name):
        if file.data.startswith(TIFF_SIGNATURES):
            return _read_tiff(file)
        with Image.open(BytesIO(file.data), formats=PILLOW_FORMATS) as picture:
            # The further frames of a phone's JPEG are depth and gain maps.
            if picture.format != "MPO" and getattr(picture, "is_animated", False):
                return _read_animation(file.name, picture)
    return Clip(visible(decode_image(file)[0])[None])


def slice_spacing(file: NamedFile) -> float | None:
    """mm between the slices of a TIFF stack, as OME or ImageJ state it."""
    import tifffile

    if not file.data.startswith(TIFF_SIGNATURES):
        return None
    with refusing_damage(file.name), tifffile.TiffFile(BytesIO(file.data), _multifile=False) as tiff:
        if (
            tiff.is_ome
            and (pixels := ElementTree.fromstring(str(tiff.ome_metadata)).find(".//{*}Pixels")) is not None
        ):
            size, unit = pixels.get("PhysicalSizeZ", 0), pixels.get("PhysicalSizeZUnit", "µm")
        else:
            details = tiff.imagej_metadata or {}
            size, unit = details.get("spacing", 1), details.get("zunit", details.get("unit", ""))
        return abs(float(size)) * _MILLIMETRES.get(unit, 0) or None


def _read_animation(name: str, picture: Any) -> Clip:
    check_clip_size(name, picture.n_frames, picture.height, picture.width)
    durations = []

    def shown(frame: Image.Image) -> Array:
        pixels = plain_pixels(frame)
        durations.append(frame.info.get("duration", 0))
        return pixels

    frames = stack_frames(name, map(shown, ImageSequence.Iterator(picture)), picture.n_frames)
    return Clip(frames, frame_rate=1000 * len(frames) / sum(durations) if sum(durations) else None)


def _read_tiff(file: NamedFile) -> Clip:
    import tifffile

    with tifffile.TiffFile(BytesIO(file.data), name=file.name, _multifile=False) as tiff:
        spacing, rate = _calibration(tiff)
        series, first = tiff.series[0], tiff.pages.first
        # Pages written one at a time are each a series of their own.
        parts = (
            [part for part in tiff.series if part.shape == series.shape]
            if series.size == first.size
            else [series]
        )
        count = len(parts) * series.size // first.size
        if count == 1:
            return Clip(visible(decode_image(file)[0])[None], spacing)
        check_clip_size(file.name, count, *tiff_shape(first))
        check_size(f"Unpacked, {file.name}", count * first.nbytes, MAX_ARRAY_BYTES)
        if first.photometric in (1, 2):
            pages = series.asarray() if len(parts) == 1 else np.stack([part.asarray() for part in parts])
            pages = pages.reshape(count, *first.shape)
            if "S" in first.axes:
                pages = np.moveaxis(pages, first.axes.index("S") + 1, -1)
                pages = pages[..., :3] if pages.shape[-1] >= 3 else pages[..., 0]
        else:  # palettes, CMYK and the like
            with Image.open(BytesIO(file.data), formats=["TIFF"]) as picture:
                pages = stack_frames(file.name, map(_page_pixels, ImageSequence.Iterator(picture)), count)
        sizes = [
            (axis, size) for axis, size in zip(series.axes, series.shape, strict=True) if axis not in "YXS"
        ]
    frames, notes = _one_axis(pages, sizes)
    return Clip(visible(frames), spacing, rate, notes)


def _page_pixels(page: Image.Image) -> Array:
    return np.asarray(page) if page.mode.startswith(("I", "F")) else plain_pixels(page)


def _one_axis(pages: Array, sizes: list[tuple[str, int]]) -> tuple[Array, tuple[str, ...]]:
    """Of a hyperstack: time if it has that, at the middle slice, with the channels merged."""
    if len(sizes) < 2 and not any(axis == "C" for axis, _ in sizes):
        return pages, ()
    pages = pages.reshape(*(size for _, size in sizes), *pages.shape[1:])
    kept = max(range(len(sizes)), key=lambda index: (sizes[index][0] == "T", sizes[index][0] != "C"))
    notes = []
    for index, (axis, size) in reversed(list(enumerate(sizes))):
        if axis == "C":
            pages = pages.max(axis=index)
            notes.append(f"Merged {size} channels by taking the brightest at each pixel.")
        elif index != kept:
            pages = pages.take(size // 2, axis=index)
            notes.append(f"Took the middle slice, {size // 2 + 1} of {size}.")
    return (pages[None] if sizes[kept][0] == "C" else pages), tuple(notes)


def _calibration(tiff: Any) -> tuple[tuple[float, float] | None, float | None]:
    """Spacing and frame rate as OME or ImageJ state them. A TIFF's own resolution is for printing."""
    x = y = interval = 0.0
    if tiff.is_ome and (pixels := ElementTree.fromstring(tiff.ome_metadata).find(".//{*}Pixels")) is not None:
        x, y = (
            float(pixels.get(key, 0)) * _MILLIMETRES.get(pixels.get(f"{key}Unit", "µm"), 0)
            for key in ("PhysicalSizeX", "PhysicalSizeY")
        )
        interval = float(pixels.get("TimeIncrement", 0)) * _SECONDS.get(
            pixels.get("TimeIncrementUnit", "s"), 0
        )
    elif details := tiff.imagej_metadata:
        unit = _MILLIMETRES.get(details.get("unit"), 0)
        x, y = (unit / per_unit if per_unit else 0 for per_unit in tiff.pages.first.resolution)
        interval = details.get("finterval", 0) * _SECONDS.get(details.get("tunit", "sec"), 0)
    return (x, y) if x > 0 and y > 0 else None, 1 / interval if interval > 0 else None
