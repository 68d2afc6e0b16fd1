"""Models that a page or a script has saved. The item's value is the file, which its scene loads."""

from collections.abc import Sequence

from engine.bare import bare_model
from engine.formats.containers.files import NamedFile
from engine.formats.containers.saved import kind_of
from morphoscope.workspace.items import Grouping, Kind


class _WithoutNames:
    def pack(self, value: NamedFile) -> bytes:
        return bare_model(value)

    def unpack(self, file: NamedFile) -> NamedFile:
        return file


def saved_model(name: str, help_text: str, *saved_kinds: str) -> Kind[NamedFile]:
    """`saved_kinds` are as `engine.formats.containers.saved` names them. With none, any saved model fits."""

    def fits(files: Sequence[NamedFile]) -> bool:
        found = kind_of(files[0]) if len(files) == 1 and files[0].name.lower().endswith(".npz") else None
        return found in saved_kinds if saved_kinds else found is not None

    return Kind(name, "Model", help_text, lambda files: files[0], _WithoutNames(), Grouping.ONE, fits)
