"""Files that earlier releases wrote, byte for byte. Add to them when a format gains a version; change none."""

import lzma
from pathlib import Path

from engine.formats.containers.files import NamedFile


def sample(name):
    """Models are kept under xz, since their own zips are not compressed."""
    path = Path(__file__).with_name(name)
    if path.suffix == ".npz":
        return NamedFile(name, lzma.decompress(path.with_suffix(".npz.xz").read_bytes()))
    return NamedFile(name, path.read_bytes())
