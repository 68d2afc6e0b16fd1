"""Motion signatures."""

from morphoscope.kinds.motions import MOTIONS
from morphoscope.sharing.first_format.old_scene import OldScene


def _motion(old: OldScene) -> None:
    old.give(MOTIONS, old.files("motions"), "data")


PAGES = {"motion": _motion}
