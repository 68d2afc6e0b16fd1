"""Optical flow: Lucas-Kanade in one window, and dense flow from coarse to fine."""

from dataclasses import replace
from functools import partial

from engine.data import flow_pairs
from engine.errors import InputError
from engine.formats.clips import read_clip
from engine.formats.files import NamedFile
from engine.formats.flow_files import read_flo
from ui.once import Once
from ui.scenes.optical_flow.dense import draw_dense
from ui.scenes.optical_flow.study import OwnFrames, Study
from ui.scenes.optical_flow.window import draw_window
from ui.sources import Source, SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage


def _code(name: str, arguments: str = "") -> str:
    return (
        f"from engine.data.flow_pairs import {name}\n"
        f"pair = {name}({arguments})\nfirst, second = pair.first, pair.second"
    )


_OWN_CODE = """from engine.formats.clips import read_clip
frames = read_clip("your-frames.zip").frames  # or a video, or a list of images
first, second = frames[{}], frames[{}]"""
_BUILT_IN: dict[str, Source[Study | OwnFrames]] = {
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


_MIDDLEBURY: dict[str, Source[Study | OwnFrames]] = {
    name: Source(
        f"Middlebury: {name}",
        Once(partial(_middlebury, name)),
        "Measured: Baker et al. 2011.",
        code=_code("middlebury", f'"{name}"'),
    )
    for name in flow_pairs.MIDDLEBURY
}


class FlowScene:
    def __init__(self, settings: Settings) -> None:
        installed = flow_pairs.installed_middlebury()
        self.settings = settings
        self._absent = {name.lower() for name in _MIDDLEBURY if name not in installed}
        self._present = _BUILT_IN | {name.lower(): _MIDDLEBURY[name] for name in installed}
        self.menu: SourceMenu[Study | OwnFrames] = SourceMenu(settings, {}, "frames", "Your own images")

    def slots(self) -> dict[str, Slot]:
        return {"frames": Slot(self.receive_frames), "truth": Slot(single(self.receive_truth), on_view=True)}

    def receive_frames(self, files: list[NamedFile]) -> None:
        frames = read_clip(files).frames
        if len(frames) < 2:
            raise InputError("Flow needs two pictures, and this is one. Add the second, or give a video.")
        self.menu.receive(OwnFrames(frames))

    def receive_truth(self, file: NamedFile) -> None:
        own, truth = self.menu.own, read_flo(file)
        if not isinstance(own, OwnFrames):
            raise InputError(
                "A true flow belongs to your own images. Choose those first, and then this file again."
            )
        self.menu.own = replace(own, truth=truth, truth_frame=own.frame(self.settings))
        self.settings["data"] = "own"

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({"dense": "Dense flow", "window": "One window"})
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
        if isinstance(chosen, OwnFrames):
            study, frame = chosen.choose(stage), chosen.frame(self.settings)
            code = _OWN_CODE.format(frame - 1, frame)
        else:
            study, code = chosen, self.menu.code
        (draw_dense if tab == "dense" else draw_window)(stage, study, study.code(code))


def _refuse() -> Study | OwnFrames:
    raise InputError(
        "This Middlebury pair is not in the data folder. Copy the benchmark's other-data and other-gt-flow folders "
        "into a folder named middlebury there and reload, or choose other images."
    )
