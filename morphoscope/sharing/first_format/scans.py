"""The heart."""

from morphoscope.kinds.scans import STUDY
from morphoscope.sharing.first_format.old_scene import OldScene


def _heart(old: OldScene) -> None:
    old.give(STUDY, old.files("study"), "data")


PAGES = {"heart": _heart}
