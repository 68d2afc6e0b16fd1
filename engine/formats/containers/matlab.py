"""The real, full arrays of a MATLAB file of versions 5 to 7 (MathWorks, "MAT-File Format", chapter 1).

SciPy's reader is not used, because one damaged byte can make it crash the process.
"""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

from engine.arrays import Array
from engine.formats.containers.archives import MAX_ARRAY_BYTES
from engine.formats.containers.files import check_size

_HEADER = 128
_MATRIX, _COMPRESSED = 14, 15
_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_NUMERIC_CLASSES = range(6, 16)
_COMPLEX = 0x800


def read_matlab_5(data: bytes, name: str) -> dict[str, Array]:
    """By name, in the type that they are stored in. A damaged file raises errors of several kinds."""
    order = {b"IM": "<", b"MI": ">"}[data[_HEADER - 2 : _HEADER]]
    arrays, unpacked = {}, 0
    for kind, content in _elements(memoryview(data)[_HEADER:], order):
        if kind == _COMPRESSED:
            inflater = zlib.decompressobj()
            head = inflater.decompress(content, 24)
            kind, size, _, _, flags, _ = struct.unpack(f"{order}6I", head)
            if not _is_real(flags):
                continue
            check_size(f"Unpacked, {name}", unpacked := unpacked + size, MAX_ARRAY_BYTES)
            content = memoryview(head[8:] + inflater.decompress(inflater.unconsumed_tail, size + 1))
            if not inflater.eof:
                raise EOFError
        if kind == _MATRIX and _is_real(struct.unpack_from(f"{order}I", content, 8)[0]):
            _, (_, sizes), (_, key), (stored, values) = _elements(content, order)
            shape = np.frombuffer(sizes, f"{order}i4")
            array = np.frombuffer(values, order + _TYPES[stored]).reshape(shape, order="F")
            if len(key):  # the one without a name holds MATLAB's objects
                arrays[str(key, "latin-1")] = array.astype(_TYPES[stored])
    return arrays


def _is_real(flags: int) -> bool:
    return flags & 0xFF in _NUMERIC_CLASSES and not flags & _COMPLEX


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    """Each has a type and a size. Up to four bytes fit in the tag; more are padded to eight, unless compressed."""
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}2I", data, at)
        if small := kind >> 16:
            yield kind & 0xFFFF, data[at + 4 : at + 4 + small]
            at += 8
        elif at + 8 + size > len(data):
            raise EOFError
        else:
            yield kind, data[at + 8 : at + 8 + size]
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
