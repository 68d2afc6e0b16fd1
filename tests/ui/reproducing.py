"""Checks that a view with uploads can be had again elsewhere."""

from pathlib import Path


def upload_and_save(driver, slot, *files):
    """Files are (name, bytes). They also go in the working folder, where a script looks for them."""
    for name, data in files:
        Path(name).write_bytes(data)
    return driver.upload(slot, *files)
