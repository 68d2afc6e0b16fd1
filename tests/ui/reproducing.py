"""Checks that a view with uploads can be had again elsewhere."""

from pathlib import Path


def upload_and_save(driver, slot, *files):
    """Files are (name, bytes). They also go in the working folder, where a script looks for them."""
    for name, data in files:
        Path(name).write_bytes(data)
    return driver.upload(slot, *files)


def assert_scene_file_restores(driver):
    scene = read_scene(NamedFile(*driver.press("Share").press("Scene file").frame.files[0]))
    other = Driver(type(driver.scene), page=driver.visit.view.page)
    other.post(other.visit.view.open, scene).assert_shows_the_same_as(driver.press("Close"))
