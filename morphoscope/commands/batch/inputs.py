"""What a folder holds: each file is one input, and so is each folder in it, such as a patient's DICOM files."""

from pathlib import Path

from engine.errors import InputError
from engine.formats.containers.collection import CLUTTER
from engine.formats.containers.files import NamedFile, read_bytes
from engine.wording import natural_key

_LARGEST_FILE = 2_000_000_000


def inputs_in(folder: Path, without: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    paths = [
        path
        for path in folder.iterdir()
        if not CLUTTER.search(path.name) and path.resolve() != without.resolve()
    ]
    if not paths:
        raise InputError(f"{folder} holds no files.")
    return sorted(paths, key=lambda path: natural_key(path.name))


def files_of(path: Path) -> list[NamedFile]:
    """Named as a browser names them when the file or folder is dropped."""
    members = sorted(member for member in path.rglob("*") if member.is_file()) if path.is_dir() else [path]
    named = {member.relative_to(path.parent).as_posix(): member for member in members}
    files = [
        NamedFile(name, read_bytes(member, _LARGEST_FILE))
        for name, member in named.items()
        if not CLUTTER.search(name)
    ]
    if not files:
        raise InputError("The folder is empty.")
    return files
