"""Importing all that a page may need, in one thread, before any page runs.

Python locks a module before its package. So if one page imported trimesh while another imported
trimesh.exchange.obj, each would wait for the other, and Python would hand one of them a half-made module.
"""

import logging
from collections.abc import Iterator
from importlib import import_module
from pkgutil import iter_modules, resolve_name

from morphoscope.locations import PACKAGE, ROOT, SHELL

# What functions import when they are called, as `module` or `module:name`. A test finds any that is missing.
# scikit-learn is left out: it is by far the slowest, and `engine.late_imports` has a lock for it.
_IMPORTED_LATE = (
    "av",
    "charset_normalizer",
    "h5py",
    "imagecodecs",
    "nibabel",
    "pillow_heif",
    "nrrd",
    "pyarrow.compute",
    "pyarrow.csv",
    "pydicom.pixels",
    "requests",
    "scipy.interpolate",
    "scipy.io.matlab",
    "scipy.sparse.csgraph",
    "scipy.spatial.transform",
    "segno",
    "skimage.data:astronaut",
    "skimage.draw:line",
    "skimage.feature:Cascade",
    "skimage.measure:block_reduce",
    "skimage.measure:points_in_poly",
    "skimage.segmentation:watershed",
    "tifffile",
    "trimesh",
)

_log = logging.getLogger(__name__)


def import_everything() -> None:
    """A module that fails is logged, and costs only the pages that need it."""
    for name in [*_modules_of("engine"), *_modules_of("morphoscope"), *_IMPORTED_LATE]:
        try:
            resolve_name(name) if ":" in name else import_module(name)
        except Exception:
            _log.exception("Cannot import %s", name)


def _modules_of(package: str) -> Iterator[str]:
    """Without the two scripts, which would run."""
    folder = PACKAGE.parent.joinpath(*package.split("."))
    for module in iter_modules([str(folder)]):
        if folder / f"{module.name}.py" not in (SHELL, ROOT / "app.py"):
            yield f"{package}.{module.name}"
        if module.ispkg:
            yield from _modules_of(f"{package}.{module.name}")
