"""The motion signatures scene: synthesis, recognition and blending."""

from functools import partial

from engine.data.gaits import bandai_motions, synthetic_gaits
from engine.records.motion.motion_set import MotionSet
from morphoscope.kinds.motions import MOTIONS
from morphoscope.scenes.motion.blend import draw_blend
from morphoscope.scenes.motion.figures import Figures
from morphoscope.scenes.motion.recognition import draw_recognition
from morphoscope.scenes.motion.study import Study
from morphoscope.scenes.motion.synthesis import draw_synthesis
from morphoscope.scripts import script
from morphoscope.stage.once import Once
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.sources import Source, SourceMenu

_SOURCES = {
    "gaits": Source(
        "Ten synthetic people",
        Once(lambda: Study(synthetic_gaits())),
        "Synthetic: joint curves of our own, bent by each person's traits, with habits and noise in every take.",
        code="from engine.data.gaits import synthetic_gaits\nmotions = synthetic_gaits()",
    ),
    "bandai": Source(
        "Seven acted styles",
        Once(lambda: Study(bandai_motions())),
        download="bandai",
        code="from engine.data.gaits import bandai_motions\nmotions = bandai_motions()",
    ),
}
_OWN_CODE = (
    'from engine.formats.motion_folder import read_motions\nmotions = read_motions("your-motions.zip")'
)
_TABS = {
    "synthesise": ("Synthesise", draw_synthesis),
    "recognise": ("Recognise", draw_recognition),
    "blend": ("Blend", draw_blend),
}


class MotionScene:
    def __init__(self, settings: Settings) -> None:
        own = Own(MOTIONS, from_value(_own_study), _OWN_CODE)
        self._menu = SourceMenu(settings, _SOURCES, "Your own BVH files", own)
        self._figures = Figures(settings)

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({name: label for name, (label, _) in _TABS.items()})
        if study := self._menu.choose(stage, "Motions"):
            code = _TABS[tab][1](stage, study, self._figures)
            stage.script = partial(script, self._menu.code, *code)
            if study.motions.factor == "style":
                stage.note("This set's factor is an acted style, not a person.")
            if self._menu.is_own:
                with stage.placed("What was read"):
                    for note in study.motions.notes:
                        stage.note(note)


def _own_study(motions: MotionSet) -> Study:
    return Study(motions, own=True)
