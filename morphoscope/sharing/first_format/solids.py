"""Deformable surfaces and elastic bodies."""

from morphoscope.kinds.solids import OBSTACLE, POINT_CLOUD, VIEWS, VOLUME
from morphoscope.sharing.first_format.old_scene import OldScene


def _surfaces(old: OldScene) -> None:
    target = old.files("volume", "cloud")  # the dynamic surface had whichever came last
    for kind, slot, menus in ((VOLUME, "volume", ["data"]), (POINT_CLOUD, "cloud", [])):
        files = old.files(slot)
        old.give(kind, files, *menus, *["target"] * (files is target))
    old.give(POINT_CLOUD, old.files("points"), "quadric.data")
    old.give(VIEWS, old.files("views"), "tube.data")


def _bodies(old: OldScene) -> None:
    old.give(OBSTACLE, old.files("mesh"), "scene")


PAGES = {"deformable-surfaces": _surfaces, "elastic-bodies": _bodies}
