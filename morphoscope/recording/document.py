"""The HTML page that plays a show: the stage's own browser code, with the packs inside it or beside it."""

import json
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from morphoscope.locations import ASSETS, PLOTLY
from morphoscope.recording.reel import Reeled
from morphoscope.recording.shows import Show
from morphoscope.stage.standalone import stylesheet

PACKS = "frames/"
_ENTRY = "replay.js"
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data: blob:; connect-src {own};
  style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval' data: {own}">
<meta name="referrer" content="no-referrer"><link rel="icon" href="{icon}">
<title>{title} · Morphoscope</title>
<style>{style}</style>
<body><noscript>This recording needs JavaScript.</noscript>
<script type="application/json" id="show">{show}</script>
<script type="importmap">{modules}</script>{plotly}{packs}
<script type="module">import {{ replay }} from "replay.js"; replay();</script>
"""


@dataclass(frozen=True)
class Ways:
    """Out of a recording."""

    live: str = ""  # the address of a running Morphoscope, ending in a slash
    home: str = ""  # the site's gallery


def document(show: Show, reeled: Sequence[Reeled], ways: Ways, *, whole: bool) -> bytes:
    """whole: with the packs inside. Otherwise they are in the folder `PACKS`, as Plotly is if a chart needs it."""
    described = {
        "stops": [
            {"label": reel.label, "pack": next(iter(each.packs))}
            for reel, each in zip(show.reels, reeled, strict=True)
        ],
        "start": show.start,
        "folder": "" if whole else PACKS,
        **vars(ways),
    }
    packs = {name: data for each in reeled for name, data in each.packs.items()} if whole else {}
    plotly = _address(PLOTLY.read_bytes()) if whole else PACKS + PLOTLY.name
    return _PAGE.format(
        own="data:" if whole else "'self'",
        icon=icon(),
        title=escape(show.title),
        style=stylesheet() + (ASSETS / "recorded.css").read_text("utf-8"),
        show=json.dumps(described).replace("<", r"\u003c"),
        modules=json.dumps({"imports": _modules()}),
        plotly=f'<script src="{plotly}"></script>' * any(each.needs_plotly for each in reeled),
        packs="".join(
            f'\n<script type="application/gzip" id="{name}">{b64encode(data).decode()}</script>'
            for name, data in packs.items()
        ),
    ).encode()


def icon() -> str:
    return f"data:image/svg+xml;base64,{b64encode((ASSETS / 'icon.svg').read_bytes()).decode()}"


def _modules() -> Mapping[str, str]:
    """Modules in `data:` addresses have no folder, so they name each other through the import map."""
    found, wanted = {}, [_ENTRY]
    while wanted:
        if (name := wanted.pop()) not in found:
            code = (ASSETS / "stage" / name).read_text("utf-8")
            wanted += re.findall(r'from "\./(.+?)"', code)
            found[name] = _address(code.replace('from "./', 'from "').encode())
    return found


def _address(code: bytes) -> str:
    return f"data:text/javascript;charset=utf-8;base64,{b64encode(code).decode()}"
