"""Surface reconstruction."""

from morphoscope.kinds.heights import DEPTH_IMAGE, HEIGHT_TABLE
from morphoscope.sharing.first_format.old_scene import OldScene


def _surface(old: OldScene) -> None:
    files = old.files("heights")
    old.give(DEPTH_IMAGE if DEPTH_IMAGE.fits(files) else HEIGHT_TABLE, files, "data")


PAGES = {"surface-reconstruction": _surface}
