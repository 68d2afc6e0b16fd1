"""Optical flow: Lucas-Kanade in one window, and dense flow from coarse to fine."""

from functools import partial

from engine.data import flow_pairs
from engine.errors import InputError
from engine.records.clip import Clip
from morphoscope.kinds.pictures import CLIP
from morphoscope.scenes.optical_flow.dense import draw_dense
from morphoscope.scenes.optical_flow.own_frames import OwnFrames
from morphoscope.scenes.optical_flow.study import Study
from morphoscope.scenes.optical_flow.window import draw_window
from morphoscope.stage.once import Once
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage, Tab
from morphoscope.widgets.window import WindowControl
from morphoscope.workspace.intake import Own
from morphoscope.workspace.sources import Source, SourceMenu

_TABS = {"dense": Tab("Dense flow", draw_dense), "window": Tab("One window", draw_window)}


def _code(name: str, arguments: str = "") -> str:
    return (
        f"from engine.data.flow_pairs import {name}\n"
        f"pair = {name}({arguments})\nfirst, second = pair.first, pair.second"
    )


_BUILT_IN: dict[str, Source[Study | Clip]] = {
    "balloons": Source(
        "Balloons",
        Once(lambda: Study(flow_pairs.layered_scene(), first_window=(392, 85))),
        "Synthetic: six painted layers, each with a known motion.",
        code=_code("layered_scene"),
    ),
    "motorcycle": Source(
        "Motorcycle",
        Once(lambda: Study(flow_pairs.motorcycle())),
        "Measured: a stereo pair with true disparity, at half size; Scharstein et al. 2014, via scikit-image.",
        code=_code("motorcycle"),
    ),
}


def _middlebury(name: str) -> Study:
    return Study(flow_pairs.middlebury(name))


_MIDDLEBURY: dict[str, Source[Study | Clip]] = {
    name: Source(
        f"Middlebury: {name}",
        Once(partial(_middlebury, name)),
        "Measured: Baker et al. 2011.",
        code=_code("middlebury", f'"{name}"'),
        is_local=True,
    )
    for name in flow_pairs.MIDDLEBURY
}


class FlowScene:
    def __init__(self, settings: Settings) -> None:
        installed = flow_pairs.installed_middlebury()
        self.settings = settings
        self._absent = {name.lower() for name in _MIDDLEBURY if name not in installed}
        self._present = _BUILT_IN | {name.lower(): _MIDDLEBURY[name] for name in installed}
        own: Own[Study | Clip] = Own(CLIP, lambda item: item.value)
        self.menu = SourceMenu(settings, self._present, "Your own images", own)
        self._own_frames = OwnFrames(self.menu)
        self._tones = WindowControl("tones", "Brightness and contrast")  # "window" is Lucas and Kanade's here

    def draw(self, stage: Stage) -> None:
        draw_tab = stage.tab(_TABS)
        # A link to a pair that is not here keeps its place in the menu, so that no other is shown for it.
        linked = {
            name: Source(name.capitalize(), _refuse)
            for name in self._absent
            if self.settings.holds("data", name)
        }
        self.menu.sources = {**self._present, **linked}
        chosen = self.menu.choose(stage, "Images")
        if chosen is None:
            return
        if isinstance(chosen, Study):
            study, code = chosen, self.menu.code
        elif len(chosen.frames) > 1:
            study, code = self._own_frames.choose(stage, chosen)
        else:
            caption = "Flow needs two pictures, and this is one. Add the second, or open a video."
            self._tones.choose(stage, chosen.values, chosen.window, chosen.unit)
            stage.show(
                self._tones.picture(chosen.values[0], key="alone", title="One picture", caption=caption)
            )
            return
        study.choose_window(stage, self._tones)
        draw_tab(stage, study, self._tones, study.code(code))


def _refuse() -> Study | Clip:
    raise InputError(
        "This Middlebury pair is not in the data folder. Copy the benchmark's other-data and other-gt-flow folders "
        "into a folder named middlebury there and reload, or choose other images."
    )
