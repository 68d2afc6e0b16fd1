import streamlit as st

from ui.page import method_fold, stage_page
from ui.scenes.unsupervised import UnsupervisedScene

with stage_page("unsupervised", UnsupervisedScene) as page:
    with st.expander("Your own pictures, video or outlines"):
        pass
        # shifts: one sentence on what can be read, and the uploader, go here. Add your two lines to the scene's __init__.py too.

        # templates: the same.

        # outlines: the same, with copy_uploaders(page.visit, "forms").

    method_fold(r"""
(shifts: replace this line)

(templates: replace this line)

(outlines: replace this line)
""")
