"""A page's "How it works" tab: a few steps, each with a little text, an equation and a thing to handle."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from morphoscope.stage.panels import Prose
from morphoscope.stage.stage import Stage

LEARN = "How it works"  # the label of `tab=learn`
STEP = "lesson"


@dataclass(frozen=True)
class Step:
    """The texts are as `rich_text.rich` has them. A symbol has the colour role of its marks or its panel."""

    title: str
    text: str
    equation: str  # LaTeX
    hint: str
    draw: Callable[[Stage], object]


def teach(stage: Stage, steps: Mapping[str, Step]) -> None:
    """The keys name the steps in links. A step's controls have "learn." and its name before their keys."""
    names, settings = [*steps], stage.settings
    titles = {name: f"{number}. {step.title}" for number, (name, step) in enumerate(steps.items(), 1)}
    with stage.placed("steps"):
        name = stage.choice(STEP, "", titles, buttons=True, on_change=stage.playback.stop)
    at, step = names.index(name), steps[name]

    def go_to(index: int) -> None:
        stage.playback.stop()
        settings[STEP] = names[index]

    if stage.presenting and not stage.guided:
        moves = {"Back": at - 1, "Next": at + 1}
        with stage.placed("tools"):
            actions = {
                label: partial(go_to, to) if 0 <= to < len(names) else None for label, to in moves.items()
            }
            stage.buttons(f"{at + 1} / {len(names)}", actions, key=STEP)
        stage.keys |= {"PageUp": f"{STEP}:Back", "PageDown": f"{STEP}:Next"}
        stage.keys |= {"ArrowLeft": f"{STEP}:Back", "ArrowRight": f"{STEP}:Next"}
    equation = Prose(key="equation", paragraphs=[f"$${step.equation}$$"], ours=True)
    text = Prose(key="explanation", paragraphs=step.text.split("\n\n"), ours=True, share=1.2)
    stage.show(*([] if stage.guided else [text]), equation, share=0)
    stage.heading, stage.hint = step.title if stage.presenting else "", step.hint
    with stage.under(f"learn.{name}."):
        step.draw(stage)
