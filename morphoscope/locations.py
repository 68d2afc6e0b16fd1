"""Where the app's files are, on disk and on the server."""

from importlib.resources import files
from pathlib import Path

import streamlit as st

PACKAGE = Path(__file__).parent
# It holds app.py, pages and assets: the checkout, or once installed, the package itself.
ROOT = PACKAGE if (PACKAGE / "app.py").exists() else PACKAGE.parent
SHELL = PACKAGE / "server" / "shell.py"
ASSETS = ROOT / "assets"
PLOTLY = Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def stage_path() -> str:
    """The URL path of the stage's routes. Streamlit leaves its base path off custom routes."""
    return "/".join(filter(None, [str(st.get_option("server.baseUrlPath")).strip("/"), "stage"])).join("//")
