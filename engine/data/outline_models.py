"""Models learned from the built-in and the installed outlines, kept on disk."""

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.synthetic_plesiosaurs import plesiosaurs
from engine.folders import data_folder
from engine.records.outline_project import Project
from engine.shape.outlines.fit import DEFAULT_MODES, fit_outlines
from engine.shape.outlines.model import OutlineModel

FORMS = ("dolphins", "pigeons", "bears", "bananas")
PLESIOSAUR_MODES = 4


def forms_project(name: str) -> Project:
    from engine.formats.outline_projects import read_outline_project  # slow to import

    return read_outline_project(data_folder() / "forms" / "projects" / f"{name}.fpj")


def forms_model(name: str) -> OutlineModel:
    return _kept(name, forms_project(name))


def plesiosaur_model() -> OutlineModel:
    return _kept("plesiosaurs", plesiosaurs().project, PLESIOSAUR_MODES)


def _kept(name: str, project: Project, modes: int = DEFAULT_MODES) -> OutlineModel:
    def build() -> dict[str, Array]:
        return fit_outlines(project, modes).arrays()

    return OutlineModel(project, **cached_arrays(f"outlines-{name}", build))
