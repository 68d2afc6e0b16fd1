"""`save`, `load`, `to_bytes` and `from_bytes`, for every model that has a file."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from engine.arrays import Array
from engine.formats.containers.archives import MAX_ARRAY_BYTES
from engine.formats.containers.files import Source
from engine.formats.containers.saved import FORMAT_VERSION, pack, pack_into, unpack

Details = dict[str, Any]  # anything that JSON holds

_MOST_BYTES_IN_SCRIPTS = 4 * MAX_ARRAY_BYTES  # as many float32 values as an array file may hold 8-bit ones


class Contents(NamedTuple):
    arrays: Mapping[str, Array]
    details: Details
    version: int = FORMAT_VERSION


class Savable(ABC):
    KIND: ClassVar[str]  # what the file says that it holds

    @abstractmethod
    def _contents(self, details: Details) -> Contents:
        """What its file holds, the caller's `details` among it."""

    @classmethod
    @abstractmethod
    def _restored(cls, arrays: dict[str, Array], details: Details, most_bytes: int) -> tuple[Self, Details]:
        """The model and the caller's details. Raises `InputError` unless the parts fit together."""

    def save(self, path: str | Path) -> None:
        """Write the model to a .npz file of arrays and JSON, which `load` and the app open."""
        pack_into(Path(path).expanduser(), self.KIND, *self._contents({}))

    @classmethod
    def load(cls, path: Source | bytes) -> Self:
        """The model in a file that `save` or the app wrote. Nothing is unpickled."""
        return cls.from_bytes(path, _MOST_BYTES_IN_SCRIPTS)[0]

    def to_bytes(self, details: Mapping[str, Any] | None = None) -> bytes:
        """What `save` writes, with any `details` of the caller's that JSON can hold."""
        return pack(self.KIND, *self._contents(dict(details or {})))

    @classmethod
    def from_bytes(cls, data: Source | bytes, most_bytes: int = MAX_ARRAY_BYTES) -> tuple[Self, Details]:
        """The model, and the details given to `to_bytes`.

        most_bytes: the memory for images that a model redraws from its basis, which a small upload could
            otherwise fill.
        """
        return cls._restored(*unpack(data, cls.KIND), most_bytes)


class SavedAsArrays(Savable):
    """A model that is nothing but its arrays."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """All that `from_arrays` needs."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        """Raises `InputError` unless they fit together."""

    def _contents(self, details: Details) -> Contents:
        return Contents(self.arrays(), details)

    @classmethod
    def _restored(cls, arrays: dict[str, Array], details: Details, most_bytes: int) -> tuple[Self, Details]:
        return cls.from_arrays(arrays), details
