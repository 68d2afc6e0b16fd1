"""Videos, decoded in memory."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.images import reduced_shape
from engine.records.clip import MAX_FRAMES, Clip, check_clip_size, stack_frames

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".webm", ".mkv")
WORKING_PIXELS = 200_000_000  # over all the frames
# Named, because FFmpeg also reads playlists, which would open other files and addresses.
_OPTIONS = {"format_whitelist": "mov,avi,matroska", "protocol_whitelist": "none"}


def is_video(head: bytes) -> bool:
    quicktime = head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free")
    still = head[8:12] in (b"heic", b"heix", b"mif1", b"avif")
    return (quicktime and not still) or head[8:12] == b"AVI " or head.startswith(b"\x1a\x45\xdf\xa3")


def read_video(file: NamedFile) -> Clip:
    """uint8 RGB, upright and with square pixels; reduced if it has more than `WORKING_PIXELS`."""
    import av

    try:
        with av.open(BytesIO(file.data), "r", options=_OPTIONS) as container:
            if not container.streams.video:
                raise InputError(f"{file.name} has no picture. Choose a video.")
            # Headers may lack the count, and packets are counted without being decoded.
            packets = (packet for packet in container.demux(video=0) if packet.size)
            count = sum(1 for _ in islice(packets, MAX_FRAMES + 1))
        with av.open(BytesIO(file.data), "r", options=_OPTIONS) as container:
            stream = container.streams.video[0]
            stream.thread_type = "AUTO"
            full = stream.height, round(stream.width * (stream.sample_aspect_ratio or 1))
            shape = reduced_shape(full, WORKING_PIXELS // count)
            check_clip_size(file.name, count, *shape)
            upright = _upright(islice(container.decode(stream), count), shape)
            frames = stack_frames(file.name, upright, count)
            rate = stream.average_rate or stream.guessed_rate
    except InputError:
        raise
    except Exception as error:  # the decoders raise many kinds of error on damaged files
        raise InputError(f"{file.name} is damaged or cut short. Save it again as an H.264 MP4.") from error
    reduction = (
        f"Reduced the video to {frames.shape[2]} × {frames.shape[1]}, and coordinates are in those pixels. "
        "A shorter part keeps more detail."
    )
    return Clip(frames, None, float(rate) if rate else None, () if shape == full else (reduction,))


def _upright(frames: Iterator[Any], shape: tuple[int, int]) -> Iterator[Array]:
    for frame in frames:
        pixels = frame.to_ndarray(format="rgb24", height=shape[0], width=shape[1], interpolation="AREA")
        yield np.rot90(pixels, round(frame.rotation / 90))
