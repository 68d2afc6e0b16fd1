"""The topology scene: a T-snake on its grid, or four kinds of contour from one start."""

from functools import partial
from typing import Any

from engine.data.pictures import u_shape_mask
from morphoscope.kinds.pictures import CLIP
from morphoscope.scenes.picture_menu import MASKS, PictureMenu, own_subject
from morphoscope.scenes.segmenting import built_in
from morphoscope.scenes.topology.comparing import Comparing
from morphoscope.scenes.topology.flowing import Flowing
from morphoscope.scenes.topology.starts import Starts
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.workspace.intake import Own
from morphoscope.workspace.sources import SourceMenu
from morphoscope.workspace.workspace import OWN

_TABS = {"t-snakes": "T-snakes", "compare": "Level sets"}
_PICTURES = {
    "retina": built_in("retina", "A retina"),
    "coins": built_in("coins", "Coins"),
    "brain": built_in("brain_slice", "A brain slice"),
    "cell": built_in("cell", "A cell"),
    "u-shape": built_in("u_shape", "A noisy U", u_shape_mask),
}


class TopologyScene:
    def __init__(self, settings: Settings) -> None:
        without_vessels = {name: source for name, source in _PICTURES.items() if name != "retina"}
        self._menus: dict[str, SourceMenu[Any]] = {}
        self._references: dict[str, SourceMenu[Any]] = {}
        self._views: dict[str, Flowing | Comparing] = {}
        for tab, key, prefix, sources, view in (
            ("t-snakes", "data", "flow.", _PICTURES, Flowing),
            ("compare", "compared", "compare.", without_vessels, Comparing),
        ):
            own = Own(CLIP, own_subject, opens=partial(_give_to_both_tabs, self._menus, tab), most=1)
            menu = self._menus[tab] = PictureMenu(settings, sources, "Your own picture", own, key, prefix)
            self._views[tab] = view(Starts(menu))
            self._references[tab] = menu.mask_menu(
                "reference", "Reference, for Dice", partial(_give_to_both_tabs, self._references, tab)
            )

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs(_TABS)
        subject = self._menus[tab].choose(stage, "Picture")
        if subject is None:
            return
        with stage.placed(MASKS):
            given = self._references[tab].attached(stage)
        self._views[tab].draw(stage, subject, subject.truth if given is None else given)
        for note in (*subject.clip.notes, *["This page uses the first frame."] * (len(subject.frames) > 1)):
            stage.note(note)


def _give_to_both_tabs(menus: dict[str, SourceMenu[Any]], tab: str) -> None:
    """A mask goes to the other tab only if that shows the same picture."""
    giver = menus[tab]
    (other,) = (menu for menu in menus.values() if menu is not giver)
    if not (giver.within and other.within) or giver.within.subject() == other.within.subject():
        other.switch_to(OWN, giver.ids)
