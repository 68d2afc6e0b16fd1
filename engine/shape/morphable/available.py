"""The face models that come with Morphoscope, or are one download away."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.formats.public_sets.registry import is_installed
from engine.shape.morphable.building.ict import DOWNLOAD, ict_model
from engine.shape.morphable.builtin import builtin_model
from engine.shape.morphable.learned_colours import with_london_colours
from engine.shape.morphable.model import FaceModel


@dataclass(frozen=True)
class Offer:
    label: str
    load: Callable[[], FaceModel]
    credit: str
    download: str | None = None  # its name in the catalogue


def _coloured_ict() -> FaceModel:
    return with_london_colours(ict_model()) if is_installed("london") else ict_model()


MODELS = {
    "ict": Offer(
        "ICT-FaceKit",
        _coloured_ict,
        "Shape from scans: ICT-FaceKit, Li et al. 2020. Colours from the London portraits, if installed.",
        DOWNLOAD,
    ),
    "builtin": Offer("Built-in head", builtin_model, "Synthetic: a sculpted head, not made from scans."),
}


def best_name() -> str:
    """The key in MODELS of the scanned model if it is installed, and otherwise of the built-in one."""
    return "ict" if is_installed(DOWNLOAD) else "builtin"


def best_model() -> FaceModel:
    return MODELS[best_name()].load()
