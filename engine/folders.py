"""Where Morphoscope keeps things on disk."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """Compiled kernels and generated examples; safe to delete."""
    return Path(
        os.environ.get("MORPHOSCOPE_CACHE") or user_cache_path("morphoscope") / "generated"
    ).expanduser()


def data_folder() -> Path:
    """Downloaded sets, one subfolder each."""
    return Path(os.environ.get("MORPHOSCOPE_DATA") or user_cache_path("morphoscope") / "data").expanduser()
