"""Eigenfaces, TensorFaces, kernels and parts."""

from functools import partial

from engine.formats.containers.files import NamedFile
from morphoscope.kinds.faces import EIGENFACES_MODEL, PART_MODEL, PHOTO_TENSOR, TENSORFACES_MODEL
from morphoscope.kinds.photos import PHOTO
from morphoscope.sharing.first_format.old_scene import OldScene
from morphoscope.workspace.items import Kind


def _photo_sets(model: Kind[NamedFile], old: OldScene) -> None:
    """The photos came already arranged, and they and a model took each other's place."""
    files = old.files("photo-set", "model")
    old.give(model if files is old.files("model") else PHOTO_TENSOR, files, "data")
    old.give(PHOTO, old.files("portrait"), "photo")


def _parts(old: OldScene) -> None:
    old.give(PART_MODEL, old.files("model"), "data")
    old.give(PHOTO, old.files("portrait"), "photo")


PAGES = {
    "eigenfaces": partial(_photo_sets, EIGENFACES_MODEL),
    "tensorfaces": partial(_photo_sets, TENSORFACES_MODEL),
    "kernels": partial(_photo_sets, TENSORFACES_MODEL),
    "parts": _parts,
}
