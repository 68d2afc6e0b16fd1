"""The stage's look outside Streamlit."""

import re
import tomllib
from functools import cache

from morphoscope.locations import ASSETS, ROOT


@cache
def stylesheet() -> str:
    """With the variables that Streamlit gives the stage."""
    theme = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text("utf-8"))["theme"]
    colours = "".join(
        "--st-" + re.sub("(?=[A-Z])", "-", name).lower() + f": light-dark({light}, {theme['dark'][name]});"
        for name, light in theme["light"].items()
    )
    sheets = ((ASSETS / name).read_text("utf-8") for name in ("stage.css", "words.css", "presenter.css"))
    return f":root {{ color-scheme: light dark; font-family: system-ui, sans-serif; {colours} }}" + "".join(
        sheets
    )
