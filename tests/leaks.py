"""Everything that can be read out of what Share gives."""

import gzip
from io import BytesIO
from zipfile import ZipFile

from tests.recordings import packs_in


def opened_up(data):
    """The bytes, with all that is zipped or gzipped in them, and a replay's frames."""
    inner = []
    if data.startswith(b"PK"):
        with ZipFile(BytesIO(data)) as archive:
            inner = [archive.read(name) for name in archive.namelist()]
    elif data.startswith(b"\x1f\x8b"):
        inner = [gzip.decompress(data)]
    elif data.startswith(b"<!doctype"):
        inner = packs_in(data).values()
    return b"\0".join([data, *map(opened_up, inner)])


def sent_by(driver, *, replay=True):
    """From an open Share dialog: the link, the script, the scene file and the replay."""
    texts = [
        control["value"].encode() for control in driver.frame.dialog.controls if control["kind"] == "copyable"
    ]
    files = [driver.press(name).frame.files[0][1] for name in ["Scene file", *["HTML replay"] * replay]]
    return b"\0".join([*texts, *map(opened_up, files)])
