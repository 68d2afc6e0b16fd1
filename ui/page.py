"""The frame of a page: its title, its stage, and the folds beneath."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from ui.contents import PAGES, TOURS
from ui.locations import ASSETS, stage_path
from ui.own_scenes import scene_opener, take_opened_scene
from ui.stage.view import FAULT
from ui.stage.visit import Visit


@contextmanager
def stage_page(path: str) -> Iterator[Visit]:
    """Show the page's stage; what the block writes goes beneath it."""
    entry, key = PAGES.get(path, TOURS), f"visit-{path}"
    if key not in st.session_state:
        st.session_state[key] = Visit(path, entry.scene)
    visit: Visit = st.session_state[key]
    with st.container(key="heading", horizontal=True, vertical_alignment="bottom"):
        st.title(entry.title, anchor=False, width="content")
        st.markdown(entry.sentence)
    place = st.container()
    yield visit
    with st.expander("Open a scene file"):
        scene_opener(visit)
    take_opened_scene(visit)
    # Mounted last, so that it learns of whatever the block has posted.
    loader = (ASSETS / "loader.js").read_text(encoding="utf-8")
    mount = st.components.v2.component("stage", js=loader, isolate_styles=False)
    data = {"path": stage_path(), "token": visit.token, "revision": visit.revision}
    with place:
        mount(key=f"stage-{path}", data=data, on_lost_change=lambda: None)


def apologise(_error: Exception) -> bool:
    """In place of Streamlit's own notice of a fault in a page; Streamlit has logged it."""
    st.error(FAULT)
    return True


def method_fold(text: str) -> None:
    """The equations and the papers, in Markdown with LaTeX."""
    with st.expander("The mathematics and the papers"):
        st.markdown(text)
