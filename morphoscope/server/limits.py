"""What visitors may hold, singly and together."""

import math
import os

from morphoscope.server.guard import is_personal

STAGES_OF_A_VISIT = 4  # a browser has one, but a broken connection takes a minute to be noticed
VISITS_OF_A_VISITOR = 60
SECOND_THOUGHTS = 600  # seconds for which removed files can be put back
FILES_AT_ONCE = 50_000
MOST_HALLS = 20
SPEAKER_ABSENCE = 300  # seconds without the speaker's tab, after which a hall ends


def most_tabs() -> int:
    """Browser tabs connected at once."""
    return int(os.environ.get("MORPHOSCOPE_TABS") or 200)


def most_followers() -> int:
    """Listeners in all halls together. They do not count as tabs."""
    return int(os.environ.get("MORPHOSCOPE_FOLLOWERS") or 300)


def most_stages() -> int:
    return 2 * most_tabs()


def most_visitors() -> int:
    """Present, or expected back."""
    return 10 * most_tabs()


def warm_visits() -> int:
    """Pages that keep their caches, in use or idle. The default is more than all the pages of one lecturer."""
    return int(os.environ.get("MORPHOSCOPE_WARM_PAGES") or 24)


def upload_room() -> int:
    """Bytes of files and of what they decode to, for all visitors together. One may hold half."""
    return int(float(os.environ.get("MORPHOSCOPE_UPLOADS_MB") or (16_000 if is_personal() else 3_000)) * 1e6)


def job_seconds() -> float:
    return float(os.environ.get("MORPHOSCOPE_JOB_SECONDS") or (math.inf if is_personal() else 300))


def prepares_itself() -> bool:
    """Not by default where others are served, since a small host lacks the memory for a second process."""
    return bool(int(os.environ.get("MORPHOSCOPE_PREPARE") or is_personal()))


def absence_seconds() -> float:
    """For which a workspace outlasts its last open page."""
    return 86_400 if is_personal() else 1_800
