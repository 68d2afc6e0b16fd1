"""The pages, as the menu and the gallery list them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from morphoscope.locations import ASSETS, ROOT

if TYPE_CHECKING:
    from morphoscope.stage.settings import Settings
    from morphoscope.stage.view import Scene


@dataclass(frozen=True)
class Entry:
    path: str
    scene_name: str  # the class, in the module of `morphoscope.scenes` that is named after the path
    title: str
    sentence: str

    @property
    def script(self) -> Path:
        return ROOT / "pages" / f"{self.path.replace('-', '_')}.py"

    @property
    def scene(self) -> "Callable[[Settings], Scene]":
        """Imported on first use, so that the menu needs no scene."""
        scene: Callable[[Settings], Scene] = resolve_name(
            f"morphoscope.scenes.{self.script.stem}:{self.scene_name}"
        )
        return scene

    @property
    def picture(self) -> Path:
        return ASSETS / "gallery" / f"{self.path}.jpg"


SECTIONS = {
    "Multilinear": (
        Entry(
            "eigenfaces",
            "EigenfacesScene",
            "Eigenfaces",
            "Every face is the mean face plus a weighted sum of eigenimages.",
        ),
        Entry(
            "tensorfaces",
            "TensorFacesScene",
            "TensorFaces",
            "Pull person, view, light and expression apart, then compress, relight and recognise.",
        ),
        Entry(
            "kernels",
            "KernelsScene",
            "Kernels and ICA",
            "Beyond covariance: independent factors, and factors on curved manifolds.",
        ),
        Entry("motion", "MotionScene", "Motion signatures", "See someone walk, and know how they would run."),
        Entry(
            "tensortextures",
            "TensorTexturesScene",
            "TensorTextures",
            "Materials with their own shadows and glints, on any shape.",
        ),
    ),
    "Shape and appearance": (
        Entry(
            "shape-models",
            "ShapeModelsScene",
            "Shape models",
            "Warp one form into another, learn how a shape varies, and find it.",
        ),
        Entry(
            "appearance-models",
            "AppearanceModelsScene",
            "Appearance models",
            "Shape and texture together: morph faces, fit them, track them.",
        ),
        Entry(
            "parts",
            "PartsScene",
            "Parts and templates",
            "Find a face as parts on springs, then outline its eyes and mouth.",
        ),
        Entry(
            "optical-flow",
            "FlowScene",
            "Optical flow",
            "Lucas–Kanade in one window, then at every pixel, coarse to fine.",
        ),
        Entry(
            "morphable-faces",
            "MorphableFacesScene",
            "Morphable faces",
            "From one photograph to a 3D head that you can turn and relight.",
        ),
        Entry(
            "unsupervised",
            "UnsupervisedScene",
            "Learning without labels",
            "Models that align their own examples, from shifts up to 3D.",
        ),
    ),
    "Deformable": (
        Entry(
            "snakes",
            "SnakesScene",
            "Snakes",
            "Elastic curves that slide downhill onto edges. Draw them, pull them, pin them.",
        ),
        Entry(
            "topology",
            "TopologyScene",
            "Topology",
            "Contours that split and merge: T-snakes on their grid, and level sets.",
        ),
        Entry(
            "surface-reconstruction",
            "SurfaceScene",
            "Surface reconstruction",
            "A thin plate through scattered heights, which may fold and tear.",
        ),
        Entry(
            "deformable-surfaces",
            "DeformableSurfacesScene",
            "Deformable surfaces",
            "Balloons and T-surfaces that find shapes in scans, points and photos.",
        ),
        Entry(
            "elastic-bodies",
            "ElasticBodiesScene",
            "Elastic bodies",
            "A spring, cloth and a jelly, from three strain energies. Grab them.",
        ),
    ),
    "Medical": (
        Entry(
            "heart",
            "HeartScene",
            "The heart",
            "One click, and the left ventricle is followed through its beat.",
        ),
        Entry(
            "sections",
            "SectionsScene",
            "Serial sections",
            "Trace a cell from section to section, and see the dendrite in 3D.",
        ),
        Entry(
            "organisms",
            "OrganismsScene",
            "Deformable organisms",
            "A model that senses, decides and finds the corpus callosum.",
        ),
    ),
}
PAGES = {entry.path: entry for entries in SECTIONS.values() for entry in entries}
TOURS = Entry(
    "tours",
    "ToursScene",
    "Tours",
    "Views in order, with captions, for a talk. Follow ours, or make your own.",
)
