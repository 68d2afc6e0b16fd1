"""Streamlit's sessions, one for each browser tab. It has no public way to list them, so only this file looks inside."""

import time
from typing import Any, cast

import streamlit as st
from streamlit.runtime import get_instance
from streamlit.runtime.state import SessionState

from ui.stage.visit import Visit

_absent_since: dict[str, float] = {}


def _manager() -> Any:
    return get_instance()._session_mgr


def session_ids() -> list[str]:
    return [info.session.id for info in _manager().list_sessions()]


def visits_of(session: str) -> list[Visit]:
    info = _manager().get_session_info(session)
    try:
        state = info.session.session_state.filtered_state if info else {}
    except (RuntimeError, KeyError):  # the page's thread changed it meanwhile
        return visits_of(session)
    return [value for value in state.values() if isinstance(value, Visit)]


def held_bytes(session: str) -> int:
    """Of the files in its uploaders and on its stages, which are mostly the same objects."""
    received = cast(Any, get_instance().uploaded_file_mgr).file_storage.get(session, {})
    shown = (file for visit in visits_of(session) for upload in visit.view.uploads() for file in upload.files)
    return sum({id(file.data): len(file.data) for file in [*received.values(), *shown]}.values())


def absent() -> dict[str, float]:
    """The seconds for which each disconnected session has been seen so, the longest first."""
    now, runtime = time.monotonic(), get_instance()
    gone = {
        session: _absent_since.get(session, now)
        for session in session_ids()
        if not runtime.is_active_session(session)
    }
    _absent_since.clear()
    _absent_since.update(gone)
    return {session: now - gone[session] for session in sorted(gone, key=gone.__getitem__)}


def close(session: str) -> None:
    if info := _manager().get_session_info(session):
        get_instance().close_session(session)
        # Streamlit's loop holds on to the last session that it served, and `clear` keeps the widgets' callbacks.
        info.session._session_state = SessionState()


def close_expired(margin: float) -> int:
    """Streamlit frees an expired session only when the next one disconnects, so they are closed `margin` seconds early."""
    limit = st.get_option("server.disconnectedSessionTTL") - margin
    expired = [session for session, seconds in absent().items() if seconds > limit]
    for session in expired:
        close(session)
    return len(expired)
