"""Zip archives and NumPy files, read in memory and within limits."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import check_size

MAX_ARRAY_BYTES = 2_000_000_000
_ENCRYPTED = 0x1


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    """Turn what zipfile, NumPy and SciPy raise on a damaged file into a message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # of many kinds, from BadZipFile to SyntaxError
        raise InputError(
            f"{name} is damaged, cut short or not the kind of file its name says. Copy or save it again."
        ) from error


def open_member(archive: ZipFile, member: ZipInfo, name: str) -> IO[bytes]:
    """Only stored and deflated members: zipfile inflates the other kinds without bound."""
    if member.flag_bits & _ENCRYPTED:
        raise InputError(f"{name} is protected by a password. Zip it again without one.")
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InputError(f"{name} uses an unusual compression. Zip it again with the standard one (deflate).")
    return archive.open(member)


def read_json(archive: ZipFile, member: ZipInfo, name: str) -> Any:
    """With "?" for any half of a surrogate pair: JSON can hold one, but no link, message or export can."""
    with open_member(archive, member, name) as file:
        content = json.loads(file.read(member.file_size))
    return json.loads(json.dumps(content, ensure_ascii=False).encode(errors="replace"))


def read_npy(file: IO[bytes], name: str, size: int) -> Array | None:
    """The array in a .npy file of `size` bytes; None for Python objects, which are never unpickled."""
    check_size(name, size, MAX_ARRAY_BYTES)
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        return None
    if math.prod(shape) * dtype.itemsize > size:
        raise EOFError
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def read_npz(archive: ZipFile, name: str) -> dict[str, Array]:
    """The arrays in a .npz file, other than those of Python objects."""
    check_size(f"Unpacked, {name}", sum(member.file_size for member in archive.infolist()), MAX_ARRAY_BYTES)
    arrays = {}
    for member in archive.infolist():
        if member.filename.endswith(".npy"):
            with open_member(archive, member, name) as file:
                if (array := read_npy(file, name, member.file_size)) is not None:
                    arrays[member.filename.removesuffix(".npy")] = array
    return arrays
