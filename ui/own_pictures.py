"""The fold in which a visitor brings a picture or a video to outline, and masks for it."""

import streamlit as st

from ui.stage.visit import Visit
from ui.uploads import file_uploader, files_uploader

_HELP = """
A **picture** may be PNG, JPEG, TIFF (16-bit too) or DICOM. A **video** may be MP4, GIF, a TIFF stack, a DICOM
cine, or its frames as files or a zip. Sizes are in millimetres where the file states its spacing. A **mask** is an
image of the same size, white inside. Your files stay private unless you share them.
"""


def own_picture_fold(visit: Visit) -> None:
    with st.expander("Your own picture"):
        st.markdown(_HELP)
        left, right = st.columns(2)
        with left:
            file_uploader(visit, "picture", "A picture or a video")
            files_uploader(visit, "frames", "Or a video's frames, as several files")
        with right:
            file_uploader(visit, "start", "A mask to start from")
            file_uploader(visit, "reference", "A reference mask, for Dice")
