"""The ASGI app. Start it with `morphoscope` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from ui.locations import ROOT
from ui.page import apologise
from ui.server.admission import Admission
from ui.server.guard import SameSiteSockets
from ui.server.routes import stage_routes
from ui.server.startup import lifespan

app = st.App(
    ROOT / "ui" / "shell.py",
    routes=stage_routes(),
    middleware=[Middleware(SameSiteSockets), Middleware(Admission)],
    lifespan=lifespan,
    on_script_error=apologise,
)
