"""What every reader takes: a path, or an upload that stays in memory."""

import math
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, TypeAlias

from engine.errors import InputError

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True)
class NamedFile:
    """A file in memory. The name may have folders in it, as in "ann/left.jpg"."""

    name: str
    data: bytes = field(repr=False)


Source: TypeAlias = str | Path | NamedFile


def name_of(source: Source) -> str:
    """What a message calls the file: never its place on the server."""
    return source.name if isinstance(source, NamedFile) else Path(source).name


def open_source(source: Source) -> BinaryIO:
    if isinstance(source, NamedFile):
        return BytesIO(source.data)
    try:
        return Path(source).expanduser().open("rb")
    except OSError as error:
        raise InputError(f"{name_of(source)} cannot be opened: {error.strerror}. Check its path.") from error


def read_bytes(source: Source, limit: int) -> bytes:
    """The whole file, unless it has more than `limit` bytes."""
    with open_source(source) as file:
        check_size(name_of(source), file.seek(0, 2), limit)
        file.seek(0)
        return file.read()


def decode_text(data: bytes, name: str) -> str:
    """UTF-8, UTF-16 with its mark, or Windows-1252: what editors and spreadsheets save."""
    from charset_normalizer import from_bytes

    # Tables of numbers and symbols are not prose: no text is too untidy, and the first that decodes wins.
    text = from_bytes(data, steps=1, chunk_size=0, threshold=math.inf, cp_isolation=_ENCODINGS).best()
    if text is None or "\0" in str(text):
        raise InputError(
            f'{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as "CSV UTF-8" or as plain text.'
        )
    return str(text)


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB. Use a part of it."
        )
