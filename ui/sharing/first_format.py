from dataclasses import dataclass

from engine.formats.files import NamedFile
from ui.sharing.saved import SavedScene


@dataclass(frozen=True)
class Upload:
    slot: str
    files: list[NamedFile]
    link: str


def migrated(page: str, link: str, uploads: list[Upload]) -> SavedScene:
    return SavedScene(page, link)
