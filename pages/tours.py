import streamlit as st

from ui.page import stage_page
from ui.uploads import file_uploader

with stage_page("tours") as visit, st.expander("Open a tour file"):
    file_uploader(visit, "tour", "A tour saved under Export")
