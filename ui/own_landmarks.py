"""The fold in which a visitor brings pictures, landmarks or a saved model."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from ui.stage.visit import Visit
from ui.uploads import copy_uploaders, file_uploader, files_uploader

_HELP = """
Bring **pictures with landmarks** (`.pts`, `.asf`, `.tem`, `.ljson`, TPS or CSV), loose or in a zip, to train on them.
Pictures without landmarks are fitted as a batch by the model on the stage, and **Your landmarks** lets you place and
correct them. Export them before you leave. Your files stay private unless you share them.
"""


@contextmanager
def own_landmarks_fold(visit: Visit) -> Iterator[None]:
    """The block adds the page's own uploaders."""
    with st.expander("Your own pictures and landmarks"):
        st.markdown(_HELP)
        left, right = st.columns(2)
        with left:
            files_uploader(visit, "landmarked", "Pictures and their landmark files, or a zip")
            file_uploader(visit, "picture", "One more picture to search")
        with right:
            file_uploader(visit, "model", "A model saved from this page")
            yield
        copy_uploaders(visit, "imm_faces", "london")
