"""The ASGI app. Start it with `morphoscope` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from ui.locations import SHELL
from ui.page import apologise
from ui.server.admission import Admission
from ui.server.guard import SameSite
from ui.server.routes import stage_routes
from ui.server.startup import AfterImports, lifespan

app = st.App(
    SHELL,
    routes=stage_routes(),
    middleware=[Middleware(SameSite), Middleware(Admission), Middleware(AfterImports)],
    lifespan=lifespan,
    on_script_error=apologise,
)
