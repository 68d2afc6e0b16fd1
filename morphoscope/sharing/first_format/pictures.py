"""Snakes, topology and optical flow."""

from collections.abc import Mapping
from urllib.parse import parse_qsl

from morphoscope.kinds.pictures import CLIP, FLOW, MASK
from morphoscope.sharing.first_format.old_scene import OldScene
from morphoscope.workspace.workspace import OWN


def _snakes(old: OldScene) -> None:
    """A start mask had become strokes in the link."""
    old.give(CLIP, old.files("picture", "frames"), "data", "video")
    shown = _shown_when(old, "reference")
    key, prefix = ("video", "track.") if shown.get("tab") == "tracking" else ("data", "snake.")
    if shown.get(key) == old.settings.get(key):
        _attach_mask(old, "reference", f"{prefix}reference")


def _topology(old: OldScene) -> None:
    """A mask served both tabs, wherever its picture was chosen."""
    old.give(CLIP, old.files("picture", "frames"), "data", "compared")
    for key, prefix in (("data", "flow."), ("compared", "compare.")):
        if _is_for(old, "reference", key):
            _attach_mask(old, "reference", f"{prefix}reference")
        if _is_for(old, "start", key) and old.settings.pop(f"{prefix}mask", "") == "1":
            _attach_mask(old, "start", f"{prefix}start-mask")


def _optical_flow(old: OldScene) -> None:
    old.give(CLIP, old.files("frames"), "data")
    if old.files("truth") and old.settings.get("data") == OWN:
        old.settings |= {"truth": OWN, "truth.frame": _shown_when(old, "truth").get("frame", "1")}
        old.give(FLOW, old.files("truth"), "truth")


def _shown_when(old: OldScene, slot: str) -> Mapping[str, str]:
    return next((dict(parse_qsl(each.link)) for each in reversed(old.uploads) if each.slot == slot), {})


def _is_for(old: OldScene, slot: str, key: str) -> bool:
    shown = _shown_when(old, slot)
    picture = shown.get("compared" if shown.get("tab") == "compare" else "data")
    return picture is not None and picture == old.settings.get(key)


def _attach_mask(old: OldScene, slot: str, key: str) -> None:
    if files := old.files(slot):
        old.settings[key] = OWN
        old.give(MASK, files, key)


PAGES = {"snakes": _snakes, "topology": _topology, "optical-flow": _optical_flow}
