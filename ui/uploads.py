"""Files from the visitor. They stay in memory, and reach only that visitor's scene."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from secrets import token_hex
from typing import Any

import streamlit as st

from engine.data.catalogue import CATALOGUE, install_from, is_installed
from engine.errors import InputError
from engine.formats.files import NamedFile
from engine.progress import listening
from ui.server.guard import is_personal
from ui.stage.visit import Visit


def uploaded(slot: str) -> list[NamedFile]:
    files = st.session_state.get(f"upload-{slot}") or []
    return [NamedFile(file.name, file.getvalue()) for file in (files if isinstance(files, list) else [files])]


def uploader(slot: str, label: str, on_files: Callable[[list[NamedFile]], None], **options: Any) -> None:
    """`Stage.upload_button` opens it by its `slot`. `on_files` hears of each change, also to no files."""
    st.file_uploader(label, key=f"upload-{slot}", on_change=lambda: on_files(uploaded(slot)), **options)


def file_uploader(visit: Visit, slot: str, label: str, **options: Any) -> None:
    """One file for that slot of the scene; the stage shows its progress and any complaint."""
    uploader(slot, label, lambda files: visit.upload(slot, files) if files else None, **options)


def files_uploader(visit: Visit, slot: str, label: str) -> None:
    """Like `file_uploader`, for several files that belong together."""
    file_uploader(visit, slot, label, accept_multiple_files=True)


def copy_uploaders(visit: Visit, *names: str) -> None:
    """For installing the catalogue's sets where they cannot be downloaded."""

    def install(name: str, files: list[NamedFile]) -> None:
        if files:
            visit.post(partial(install_from, name, files))

    for name in names:
        if is_personal() and not is_installed(name):
            label = f"Install the {CATALOGUE[name].title} from a zip of your own copy"
            uploader(f"copy-{name}", label, partial(install, name))


@contextmanager
def working(visit: Visit) -> Iterator[None]:
    """A progress bar for the block, and its complaint both in place and on the stage."""
    place = st.empty()
    shown = ("", -1.0)

    def show(task: str, fraction: float) -> None:
        nonlocal shown
        if (task, round(fraction, 1)) != shown:
            shown = (task, round(fraction, 1))
            place.progress(min(fraction, 1.0), task)

    try:
        with listening(show):
            yield
        place.empty()
    except InputError as error:
        place.empty()
        complain(visit, str(error))


def complain(visit: Visit | None, text: str) -> None:
    # Not st.error, which would read a file's name as Markdown.
    st.container(key=f"complaint-{token_hex(4)}").text(text)
    if visit:
        visit.complain(text)
