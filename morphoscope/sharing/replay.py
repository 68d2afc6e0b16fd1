"""A view as one HTML file: recorded frames along its leading control, and the stage's own browser code."""

import base64
import html
import json
import re
import tomllib
from dataclasses import replace
from typing import Any

import numpy as np

from engine.progress import tracked
from morphoscope.contents import PAGES, TOURS
from morphoscope.locations import ASSETS, PLOTLY, ROOT
from morphoscope.stage.detail import Originals
from morphoscope.stage.frame import Frame
from morphoscope.stage.kept import Kept
from morphoscope.stage.onlooking import for_onlookers
from morphoscope.stage.playback import Playback
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.stage.wire import FrameEncoder, packed
from morphoscope.tours.tour import MOST_STOPS

_FRAMES = {"player": 120, "slider": 40}
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data: blob:;
  style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval' data:">
<title>{title} · Morphoscope replay</title>
<style>{style}</style>
<body><script type="importmap">{modules}</script>{plotly}
<script type="module">import {{ replay }} from "replay.js"; replay("{frames}", {rate});</script>
"""


class _Pace(Playback):
    """A stopped clock that notes how many steps a second the page would play."""

    rate = 0.0

    def steps_due(self, rate: float) -> int:
        self.rate = rate or self.rate
        return 0


def record_replay(view: View, kept: Kept) -> bytes:
    """It moves the view's controls, so give it a copy."""
    title = PAGES.get(view.page, TOURS).title
    encoder, frames, pace, originals = FrameEncoder(), [], _Pace(), Originals()

    def record(moving: bool) -> Stage:
        stage = Stage(view.settings, pace, moving, presenting=True, recording=True, kept=kept, heading=title)
        view.draw(stage)
        stage.drop_diagnostics()
        shown = replace(for_onlookers(stage, _leading(stage)), animating=False)
        encoder.forget()
        frame = Frame(shown, originals=originals.needed_by(stage))
        frames.append(encoder.describe(frame, lossless=not moving))
        return stage

    first = stage = record(moving=False)
    for control in _leading(first):
        values = _values(control, MOST_STOPS if view.page == TOURS.path else _FRAMES[control["kind"]])
        for value in tracked("Recording", values, len(values)):
            if control["key"] in stage.on_change:
                stage.change(control["key"], f"{value:g}")
                stage = record(moving=True)
    solid = any(
        panel["kind"] == "space" for frame in frames for row in frame["rows"] for panel in row["panels"]
    )
    return _PAGE.format(
        title=html.escape(title),
        style=_theme()
        + "".join((ASSETS / name).read_text("utf-8") for name in ("stage.css", "words.css", "presenter.css")),
        modules=json.dumps({"imports": _modules()}),
        plotly=f'<script src="{_script_address(PLOTLY.read_bytes())}"></script>' * solid,
        rate=pace.rate,
        frames=base64.b64encode(packed(frames)).decode(),
    ).encode()


def _leading(stage: Stage) -> list[dict[str, Any]]:
    sliding = [control for control in stage.leads if control["kind"] in _FRAMES]
    return [control | {"place": "under"} for control in sliding[:1]]


def _values(control: dict[str, Any], most: int) -> list[float]:
    low, step = control["low"], control["step"]
    steps = np.unique(np.linspace(0, (control["high"] - low) / step, most).round())
    return [value for value in np.minimum(low + steps * step, control["high"]) if value != control["value"]]


def _modules() -> dict[str, str]:
    """Modules in `data:` addresses have no folder, so they name each other through the import map."""
    return {
        path.name: _script_address(re.sub(rb'from "\./', b'from "', path.read_bytes()))
        for path in sorted((ASSETS / "stage").glob("*.js"))
    }


def _script_address(code: bytes) -> str:
    return f"data:text/javascript;charset=utf-8;base64,{base64.b64encode(code).decode()}"


def _theme() -> str:
    """The variables that Streamlit gives the stage."""
    theme = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))["theme"]
    colours = "".join(
        "--st-" + re.sub("(?=[A-Z])", "-", name).lower() + f": light-dark({light}, {theme['dark'][name]});"
        for name, light in theme["light"].items()
    )
    return f":root {{ color-scheme: light dark; font-family: system-ui, sans-serif; {colours} }}"
