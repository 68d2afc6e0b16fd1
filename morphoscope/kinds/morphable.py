"""Morphable models of the face."""

from collections.abc import Sequence

from engine import bare
from engine.formats.containers.files import NamedFile
from engine.shape.morphable.model import FaceModel
from morphoscope.workspace.items import Kind, ending


def _read(files: Sequence[NamedFile]) -> tuple[FaceModel, tuple[str, ...]]:
    from engine.shape.morphable.files import read_face_model  # its mesh readers are slow to import

    return read_face_model(files)


FACE_MODEL = Kind(
    "face-model",
    "Face model",
    "A model may be OBJ or PLY meshes in correspondence, a Basel Face Model .h5 file, or one saved here.",
    _read,
    bare.FACE_MODEL,
    fits=ending(".obj", ".ply", ".h5", ".npz", ".zip"),
)
