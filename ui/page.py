"""The frame of a page: its title, its stage, and the folds beneath."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

import streamlit as st

from ui.contents import PAGES
from ui.locations import ASSETS, stage_path
from ui.stage.settings import Settings
from ui.stage.visit import FAULT, Scene, Visit

SceneType = TypeVar("SceneType", bound=Scene)


@dataclass(frozen=True)
class Page(Generic[SceneType]):
    visit: Visit
    scene: SceneType


@contextmanager
def stage_page(path: str, scene: Callable[[Settings], SceneType]) -> Iterator[Page[SceneType]]:
    """Show the page's stage; what the block writes goes beneath it."""
    entry, key = PAGES[path], f"visit-{path}"
    if key not in st.session_state:
        st.session_state[key] = Visit(path, scene)
    visit: Visit = st.session_state[key]
    with st.container(key="heading", horizontal=True, vertical_alignment="bottom"):
        st.title(entry.title, anchor=False, width="content")
        st.markdown(entry.sentence)
    place = st.container()
    yield Page(visit, cast(SceneType, visit.scene))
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
