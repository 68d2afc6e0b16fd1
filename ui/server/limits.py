"""What visitors may hold, singly and together."""

import os

STAGES_OF_A_VISIT = 4  # a browser has one, but a broken connection takes a minute to be noticed


def most_tabs() -> int:
    """Browser tabs connected at once."""
    return int(os.environ.get("MORPHOSCOPE_TABS") or 200)


def most_stages() -> int:
    return 2 * most_tabs()


def upload_room() -> int:
    """Bytes, for all visitors together. One tab may hold half."""
    return int(float(os.environ.get("MORPHOSCOPE_UPLOADS_MB") or 3_000) * 1e6)
