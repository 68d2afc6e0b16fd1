"""What the scenes' tests do with uploads."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile


def saved(name, data):
    """Under the name that stands in for the visitor's file in a script."""
    Path(name).write_bytes(data)
    return name, data


def zipped(files):
    """Files are (name, bytes)."""
    with ZipFile(data := BytesIO(), "w") as archive:
        for file in files:
            archive.writestr(*file)
    return data.getvalue()
