"""Middlebury's .flo: the tag PIEH, width and height as int32, then (dx, dy) as float32, all little-endian."""

import struct

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of, read_bytes

MAX_FLO_BYTES = 400_000_000
_HEADER = struct.Struct("<4sii")
_TAG = b"PIEH"
_UNKNOWN_ABOVE = 1e9


def read_flo(source: Source) -> Array:
    """(h, w, 2) float32, NaN where the file marks the flow unknown."""
    data = read_bytes(source, MAX_FLO_BYTES)
    if len(data) < _HEADER.size or not data.startswith(_TAG):
        raise InputError(f"{name_of(source)} does not begin with PIEH. Give a Middlebury .flo file.")
    _, width, height = _HEADER.unpack_from(data)
    if min(width, height) < 1 or len(data) != _HEADER.size + 8 * width * height:
        raise InputError(
            f"{name_of(source)} states {width} x {height} pixels, which its {len(data):,} bytes do not match. "
            "Copy or export it again."
        )
    flow = np.frombuffer(data, "<f4", offset=_HEADER.size).reshape(height, width, 2).astype(np.float32)
    flow[~(np.abs(flow) <= _UNKNOWN_ABOVE).all(axis=-1)] = np.nan
    return flow


def encode_flo(flow: Array) -> bytes:
    """An (h, w, 2) flow as a file; NaN is written as unknown."""
    values = np.where(np.isfinite(flow), flow, 10 * _UNKNOWN_ABOVE).astype("<f4")
    return _HEADER.pack(_TAG, flow.shape[1], flow.shape[0]) + values.tobytes()
