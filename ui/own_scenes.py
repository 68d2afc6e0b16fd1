"""Opening a scene file, on whichever page it belongs to."""

from functools import partial

import streamlit as st

from engine.errors import InputError
from ui.contents import PAGES, TOURS
from ui.sharing.scene_file import SUFFIX, read_scene
from ui.stage.visit import Visit
from ui.uploads import complain, uploader

_CHOSEN, _OPENED = "scene-chosen", "scene-opened"


def scene_opener(visit: Visit | None = None) -> None:
    label = f"A `{SUFFIX}` file saved under Share, from any page and any installation"
    uploader("scene", label, partial(st.session_state.__setitem__, _CHOSEN))
    for file in st.session_state.pop(_CHOSEN, ()):
        try:
            scene = read_scene(file)
            entry = (PAGES | {TOURS.path: TOURS}).get(scene.page)
            if entry is None:
                raise InputError(
                    f"{file.name} is for the page /{scene.page[:40]}, which this Morphoscope lacks."
                )
        except InputError as error:
            complain(visit, str(error))
            return
        st.session_state[_OPENED] = scene
        if visit is None or visit.view.page != scene.page:
            st.switch_page(entry.script)


def take_opened_scene(visit: Visit) -> None:
    if scene := st.session_state.pop(_OPENED, None):
        visit.post(partial(visit.view.open, scene))
