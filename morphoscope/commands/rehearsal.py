"""Using a scene as a visitor might, with no browser: every tab, data set and control."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from engine.errors import InputError
from morphoscope.stage.panels import Chart, Diagram, Picture, Plane
from morphoscope.stage.request import Gesture
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.workspace.workspace import OWN

_LONGEST_MENU = 8  # a longer one lists people or pictures, which are all handled alike
_PATH = (("down", 0.5, 0.5), ("move", 0.55, 0.5), ("move", 0.6, 0.55), ("move", 0.6, 0.6), ("up", 0.6, 0.6))


def drawn(view: View, link: str | None = None, *, moving: bool = False, hasty: bool = False) -> Stage:
    """hasty: as for a visitor who has already gone on, so that nothing that has a draft is solved exactly."""
    if link is not None:
        view.restore(link)
    stage = Stage(view.settings, moving=moving, is_superseded=lambda: hasty)
    view.draw(stage)
    return stage


def tab_links(view: View) -> list[str]:
    tabs = [control for control in drawn(view, "v=1").controls if control["place"] == "tabs"]
    return [f"v=1&{control['key']}={name}" for control in tabs for name, _ in control["options"]] or ["v=1"]


def data_links(view: View, link: str) -> list[str]:
    """The view, and then the same with each other data set that is installed."""
    stage = drawn(view, link)
    others = ((key, name) for key, names in stage.ready_data.items() for name in names)
    return [link, *(f"{link}&{key}={name}" for key, name in others if not view.settings.holds(key, name))]


def use_controls(view: View, link: str) -> Iterator[Stage]:
    """From that view, the frames of each control in turn, and of a drag on each panel."""
    opening = drawn(view, link)
    for _, frames in drags(view, link):
        yield from frames
    for control in opening.controls:
        if control["place"] != "tabs" and control["key"] not in opening.ready_data:
            for value in other_values(control):
                drawn(view, link).change(control["key"], value)
                yield drawn(view, moving=True)
                yield drawn(view, hasty=True)
                if control["kind"] == "buttons":  # it may be a tool
                    for _, frames in drags(view, view.link()):
                        yield from frames


def other_values(control: dict[str, Any]) -> list[str]:
    if "options" in control:
        names = [name for name, _ in control["options"] if name not in (control["value"], OWN)]
        return names if len(names) <= _LONGEST_MENU else names[:1]
    if "low" in control:
        farther = max(control["low"], control["high"], key=lambda end: abs(end - control["value"]))
        return [f"{farther:g}"]
    return [str(1 - control["value"])] if control["kind"] == "toggle" else []


def drags(view: View, link: str) -> Iterator[tuple[str, Iterator[Stage]]]:
    """Each panel that takes the pointer, with the frames of a short drag from its middle."""
    for key in list(drawn(view, link, moving=True).on_gesture):
        yield key, _drag(view, drawn(view, link, moving=True), key)


def _drag(view: View, stage: Stage, key: str) -> Iterator[Stage]:
    panel = next(panel for panel in stage.panels if isinstance(panel, Plane) and panel.key == key)
    for phase, across, down in _PATH:
        if key in stage.on_gesture:
            with suppress(InputError):
                stage.on_gesture[key](Gesture(key, phase, *point_of(panel, across, down)))
            yield (stage := drawn(view, moving=phase != "up"))


def point_of(panel: Plane, across: float, down: float) -> tuple[float, float]:
    """The panel's coordinates at these fractions of its width and height."""
    left, top, right, bottom = 0.0, 0.0, 1.0, 1.0
    if isinstance(panel, Picture):
        left, top, right, bottom = panel.window or (0, 0, *panel.shape[::-1])
    elif isinstance(panel, Chart | Diagram):
        (left, right), (bottom, top) = panel.x_range, panel.y_range
    return left + across * (right - left), top + down * (bottom - top)
