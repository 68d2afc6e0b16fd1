"""Learning without labels."""

from morphoscope.kinds.photos import PHOTO
from morphoscope.kinds.pictures import CLIP
from morphoscope.kinds.unlabelled import OBJECT_PHOTOS, OUTLINES
from morphoscope.sharing.first_format.old_scene import OldScene


def _unsupervised(old: OldScene) -> None:
    old.give(CLIP, old.files("shifts"), "em.data")
    old.give(OBJECT_PHOTOS, old.files("templates"), "aam.data")
    old.give(PHOTO, old.files("clutter"), "aam.where")
    old.give(OUTLINES, old.files("outlines"), "forms.data")


PAGES = {"unsupervised": _unsupervised}
