"""What one frame's header has that the last had not. `withChanges` in wire.js puts it together again."""

from typing import Any

import numpy as np


def changes(before: Any, after: Any) -> Any:
    """Both are made of dicts, lists, arrays and plain values. Gives `after`, or {"$changed": the parts that differ}."""
    if isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys():
        if "$steps" in after:  # the browser keeps it decoded, so it has no parts there
            return {"$changed": {}} if before == after else after
        keys: Any = after
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        keys = range(len(after))
    else:
        return after
    parts = {key: changes(before[key], after[key]) for key in keys if not _same(before[key], after[key])}
    changed = {key: part for key, part in parts.items() if not _is_unchanged(part)}
    is_all_new = after and all(key in changed and changed[key] is after[key] for key in keys)
    return after if is_all_new else {"$changed": changed}


def _is_unchanged(part: Any) -> bool:
    return isinstance(part, dict) and part.get("$changed") == {}


def _same(before: Any, after: Any) -> bool:
    """Of values that have no parts."""
    if type(before) is not type(after) or isinstance(after, dict | list):
        return False
    if isinstance(after, np.ndarray):
        return np.array_equal(before, after, equal_nan=True)
    return bool(before == after)
