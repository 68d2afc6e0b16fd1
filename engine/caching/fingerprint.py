"""A digest of the source behind a module, so that no cache outlives the code that filled it."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^\s*from (engine[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def fingerprint(source: Path) -> str:
    """Digest of a source file and of every engine module it imports, however indirectly."""
    seen: set[Path] = set()
    waiting = [source]
    while waiting:
        path = waiting.pop()
        if path not in seen:
            seen.add(path)
            waiting += _imported_files(path)
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(seen))).hexdigest()[:16]


@cache
def _imported_files(source: Path) -> list[Path]:
    candidates = []
    for module, names in _IMPORT.findall(source.read_text(encoding="utf-8")):
        base = _ROOT.joinpath(*module.split("."))
        for imported in (base, *(base / name for name in re.findall(r"\w+", names))):
            candidates += [imported.with_suffix(".py"), imported / "__init__.py"]
    return [path for path in candidates if path.is_file()]
