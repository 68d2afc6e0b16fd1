"""What every reader takes: a path, or an upload that stays in memory."""

from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, TypeAlias

from engine.errors import InputError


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


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB. Use a part of it."
        )
