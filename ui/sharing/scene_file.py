"""A view as a file: a zip of `scene.json` and the uploads, byte for byte. docs/formats.md describes it."""

import json
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from engine.errors import InputError
from engine.formats.archives import open_member, read_json, refusing_damage
from engine.formats.files import NamedFile, Source, check_size, name_of, open_source
from ui.stage.slots import Upload

SUFFIX = ".morphoscope"
VERSION = 1
MAX_BYTES = 1_000_000_000
_MOST_UPLOADS = 500
_MOST_FILES = 50_000
_HEADER = "scene.json"
_MAX_HEADER_BYTES = 10_000_000


@dataclass(frozen=True)
class SavedScene:
    page: str
    link: str
    uploads: tuple[Upload, ...] = ()

    @property
    def size(self) -> int:
        return sum(upload.size for upload in self.uploads)


def write_scene(scene: SavedScene) -> bytes:
    check_size("This scene", scene.size, MAX_BYTES)
    uploads = [
        {"slot": upload.slot, "link": upload.link, "files": [file.name for file in upload.files]}
        for upload in scene.uploads
    ]
    header = {"version": VERSION, "page": scene.page, "link": scene.link, "uploads": uploads}
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr(_HEADER, json.dumps(header, indent=1), ZIP_DEFLATED)
        for number, upload in enumerate(scene.uploads):
            for index, file in enumerate(upload.files):
                archive.writestr(f"{number}/{index}", file.data)
    return buffer.getvalue()


def read_scene(source: Source, name: str = "") -> SavedScene:
    """`name` is what messages call it, in place of its own."""
    name = name or name_of(source)
    with open_source(source) as file, refusing_damage(name), ZipFile(file) as archive:
        if _HEADER not in archive.namelist():
            raise InputError(f"{name} is not a scene. Choose a file that Share saved, ending in {SUFFIX}.")
        unpacked = sum(member.file_size for member in archive.infolist())
        check_size(f"Unpacked, {name}", unpacked, MAX_BYTES + _MAX_HEADER_BYTES)
        check_size(f"The description in {name}", archive.getinfo(_HEADER).file_size, _MAX_HEADER_BYTES)
        match read_json(archive, archive.getinfo(_HEADER), name):
            case {"version": int(version)} if version > VERSION:
                raise InputError(
                    f"{name} was saved in format {version} by a newer Morphoscope; this one reads format {VERSION}. "
                    "Upgrade Morphoscope to open it."
                )
            case {"version": int(), "page": str(page), "link": str(link), "uploads": list(uploads)}:
                if len(uploads) > _MOST_UPLOADS or len(archive.infolist()) > _MOST_FILES:
                    raise InputError(f"{name} has over {_MOST_UPLOADS} uploads or {_MOST_FILES:,} files.")
                read = (_upload(archive, number, upload, name) for number, upload in enumerate(uploads))
                return SavedScene(page, link, tuple(read))
        raise ValueError("malformed header")


def _upload(archive: ZipFile, number: int, described: Any, name: str) -> Upload:
    match described:
        case {"slot": str(slot), "link": str(link), "files": [_, *_] as names}:
            files = (
                NamedFile(str(file), _member(archive, f"{number}/{index}", name))
                for index, file in enumerate(names)
            )
            return Upload(slot, tuple(files), link)
    raise ValueError("malformed upload")


def _member(archive: ZipFile, path: str, name: str) -> bytes:
    member = archive.getinfo(path)
    with open_member(archive, member, name) as file:
        return file.read(member.file_size)
