"""Counting, listing and ordering names the way people do."""

import re
from collections.abc import Sequence

_SHOWN = 3
_LONGEST = 200  # characters of a name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(name[:_LONGEST] for name in names[:_SHOWN]) + more


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts s2 before s10."""
    parts = re.split(r"(\d{1,30})", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name
