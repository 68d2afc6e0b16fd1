"""A kind of value, and the way to and from its bare file."""

from collections.abc import Callable
from dataclasses import dataclass, field
from io import BytesIO
from typing import Generic, TypeVar
from zipfile import ZipFile

from engine.bare.archive import VERSION, Reader, Writer, read_header
from engine.bare.layout import Build, Part, Scope
from engine.errors import InputError
from engine.formats.containers.archives import refusing_damage
from engine.formats.containers.files import NamedFile

SUFFIX = ".bare"

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Form(Generic[T]):
    """`unpack` gives back exactly `neutral(value)`: the value with its members in order, under neutral names."""

    kind: str
    layout: Part = field(repr=False)
    neutral: Callable[[T], T] = field(default=lambda value: value, repr=False)

    def pack(self, value: T) -> bytes:
        """The file, whose name should end in `SUFFIX`. A value over the readers' limits is refused."""
        writer = Writer()
        data = writer.finish(self.kind, self.layout.write(self.neutral(value), writer))
        with ZipFile(BytesIO(data)) as archive:
            self._plan(archive, "The data")  # so that the sender hears of it, and not the receiver
        return data

    def unpack(self, file: NamedFile) -> T:
        """The value. Whatever the bytes are, it is within the ordinary readers' limits, or InputError is raised."""
        with refusing_damage(file.name), ZipFile(BytesIO(file.data)) as archive:
            value: T = self._plan(archive, file.name)()
        return value

    def holds(self, file: NamedFile) -> bool:
        """Whether the name and the header say that the file is of this kind. No array is read."""
        if not file.name.lower().endswith(SUFFIX):
            return False
        try:
            with refusing_damage(file.name), ZipFile(BytesIO(file.data)) as archive:
                return bool(read_header(archive, file.name)["kind"] == self.kind)
        except InputError:
            return False

    def _plan(self, archive: ZipFile, name: str) -> Build:
        header = read_header(archive, name)
        if header["version"] > VERSION:
            raise InputError(
                f"{name} was saved in format {header['version']} by a newer Morphoscope; this one reads format "
                f"{VERSION}. Upgrade Morphoscope to open it."
            )
        if header["kind"] != self.kind:
            raise InputError(
                f'{name} holds data of kind "{header["kind"][:40]}", not "{self.kind}". Open it on its own page.'
            )
        return self.layout.plan(header["value"], Scope(Reader(archive, name)))
