"""Whatever a contour is drawn on: a still, a video, a stack or a scan. And masks."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO

import numpy as np
from PIL import Image, ImageOps

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.collection import CLUTTER, MAX_FILE_BYTES, Entry, Sources, list_files
from engine.formats.containers.files import NamedFile, Source, name_of, read_bytes
from engine.formats.dicom import HEAD_BYTES, is_dicom, read_dicom_clip
from engine.formats.images import IMAGE_SUFFIXES, PILLOW_FORMATS, decode_image, visible
from engine.formats.rasters.stacks import read_stack
from engine.formats.rasters.videos import VIDEO_SUFFIXES, is_video, read_video
from engine.pixels import is_colour, to_float
from engine.progress import tracked
from engine.records.clip import Clip, stack_frames
from engine.wording import counted, natural_key

__all__ = ["Clip", "read_clip", "read_mask"]
_PAPER = 0.8


def read_clip(sources: Sources) -> Clip:
    """One image, video, stack or DICOM file; or several images or DICOM files, loose, zipped or in a folder."""
    entries = [entry for entry in list_files(sources) if not CLUTTER.search(entry.name)]
    entries.sort(key=lambda entry: natural_key(entry.name))
    clip = _read_file(entries[0].load()) if len(entries) == 1 else _read_files(entries)
    frames = clip.frames
    if frames.shape[2] == 3:  # once grey, its frames would pass for one colour picture
        raise InputError("The picture is only 3 pixels wide. Choose a larger one.")
    if is_colour(frames) and all((frame == frame[..., :1]).all() for frame in frames):
        frames = frames[..., 0]
    spacing = clip.spacing if clip.spacing and all(map(_is_credible, clip.spacing)) else None
    rate = clip.frame_rate if clip.frame_rate and _is_credible(clip.frame_rate) else None
    return Clip(np.ascontiguousarray(frames), spacing, rate, clip.notes)


def _is_credible(measure: float) -> bool:
    return 1e-9 < measure < 1e9


def read_mask(source: Source, shape: Sequence[int]) -> Array:
    """(h, w) bool for a picture of that shape: what is opaque on a clear ground, or else bright on a dark one.

    Every label of a palette or label image counts as inside. If the whole border is white, white is the ground.
    """
    file = NamedFile(name_of(source), read_bytes(source, MAX_FILE_BYTES))
    image = decode_image(file)[0]
    if image.shape[:2] != tuple(shape[:2]):
        raise InputError(
            f"{file.name} is {image.shape[1]} × {image.shape[0]}, but the picture is {shape[1]} × {shape[0]}. "
            "Save the mask at the picture's size."
        )
    lossy = file.data.startswith(b"\xff\xd8")
    if (opacity := _opacity(file)) is not None:
        opaque = opacity > opacity.max() / 2
        if not opaque.all():
            return opaque
    colours = np.atleast_3d(to_float(image))
    on_paper = min(colours[[0, -1]].min(), colours[:, [0, -1]].min()) > _PAPER
    levels = (1 - colours if on_paper else colours).max(axis=-1)
    mask = levels > levels.min()
    if lossy or _has_soft_edges(levels):
        mask = levels > (levels.min() + levels.max()) / 2
    if not mask.any():
        raise InputError(f"{file.name} is all one colour. Paint the object white on black.")
    return mask


def _opacity(file: NamedFile) -> Array | None:
    if not file.data.startswith((b"\x89PNG", b"GIF8", b"RIFF", b"II*", b"MM\0*")):
        return None
    try:
        with Image.open(BytesIO(file.data), formats=PILLOW_FORMATS) as picture:
            if not picture.has_transparency_data:
                return None
            return np.asarray(ImageOps.exif_transpose(picture).convert("RGBA"))[..., 3]
    except Image.UnidentifiedImageError:  # a float TIFF
        return None


def _has_soft_edges(levels: Array) -> bool:
    """Labels fill regions; the greys of an antialiased edge are seldom like their neighbours."""
    between = (levels > levels.min()) & (levels < levels.max())
    flat = between[:-1, :-1] & (levels[:-1, :-1] == levels[1:, :-1]) & (levels[:-1, :-1] == levels[:-1, 1:])
    return bool(flat.sum() < 0.25 * between.sum())


def _read_file(file: NamedFile) -> Clip:
    head = file.data[:HEAD_BYTES]
    if is_dicom(head):
        return read_dicom_clip([lambda: file.data])
    return read_video(file) if is_video(head) else read_stack(file)


def _read_files(entries: list[Entry]) -> Clip:
    videos = [entry for entry in entries if entry.name.lower().endswith(VIDEO_SUFFIXES)]
    images = [entry for entry in entries if entry.name.lower().endswith(IMAGE_SUFFIXES)]
    others = [entry for entry in entries if not entry.name.lower().endswith(VIDEO_SUFFIXES + IMAGE_SUFFIXES)]
    scans = [entry for entry in others if is_dicom(entry.read()[:HEAD_BYTES])]
    used = scans or videos or images
    if not used:
        raise InputError(
            "No picture was found. Use PNG, JPEG, TIFF, GIF, DICOM, MP4, MOV, AVI or WebM files."
        )
    if scans:
        clip = read_dicom_clip(tracked("Sorting DICOM files", (entry.read for entry in scans), len(scans)))
    elif len(used) == 1:
        clip = _read_file(used[0].load())
    elif videos:
        raise InputError(f"There are {len(videos)} videos. Choose one.")
    else:
        first = read_stack(images[0].load())
        if len(first.frames) > 1:
            raise InputError(f"{images[0].name} has frames of its own. Choose it alone, or only stills.")
        stills = (decode_image(entry.load())[0] for entry in images)
        frames = visible(stack_frames("The collection", stills, len(images)))
        clip = Clip(
            frames, first.spacing, None, (f"The frames are {len(images):,} images, in order of name.",)
        )
    if len(used) == len(entries):
        return clip
    return replace(
        clip, notes=(*clip.notes, f"Passed over {counted(len(entries) - len(used), 'other file')}.")
    )
