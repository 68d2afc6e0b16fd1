"""A stage for someone who only looks on: a listener in the hall, or the reader of a recording."""

from dataclasses import replace
from typing import Any

from morphoscope.stage.panels import Panel, Picture, Plane, Space
from morphoscope.stage.stage import Stage
from morphoscope.stage.trimming import trimmed
from morphoscope.workspace.sources import OWN_CREDIT


def for_onlookers(stage: Stage, controls: list[dict[str, Any]]) -> Stage:
    """Its panels and words, with just these controls. Others may name the sender's files, as a data menu does."""
    # What the sender has zoomed out of sight, such as a patient's name, must not leave.
    stage = trimmed(stage)
    pictures = (each.key for each in stage.panels if isinstance(each, Picture))
    return replace(
        stage,
        rows=[replace(row, panels=[*map(_untouchable, row.panels)]) for row in stage.rows],
        sights=stage.sights | {key: replace(stage.sights[key].alone(), fills=False) for key in pictures},
        controls=controls,
        credit=stage.credit.replace(OWN_CREDIT, "The sender's own data."),
        exports={},
        keys={},
        prompts=None,
        hint="",
    )


def _untouchable(panel: Panel) -> Panel:
    if isinstance(panel, Space):
        return replace(panel, on_reset=None)
    if isinstance(panel, Picture):
        panel = replace(panel, on_scroll=None, on_reset=None, reading=None)
    return replace(panel, on_gesture=None) if isinstance(panel, Plane) else panel
