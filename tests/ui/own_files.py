"""What the scenes' tests do with uploads."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from engine.formats.files import NamedFile
from tests.scenes import Driver
from ui.sharing.scene_file import read_scene


def reopened(driver):
    """Through a scene file."""
    scene = read_scene(NamedFile(*driver.press("Share").press("Scene file").frame.files[0]))
    driver.press("Close")
    other = Driver(type(driver.scene), page=driver.visit.view.page)
    other.post(other.visit.view.open, scene).assert_shows_the_same_as(driver)
    return other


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
