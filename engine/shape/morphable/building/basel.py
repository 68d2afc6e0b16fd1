"""The Basel Face Model of 2017 or 2019 (Gerig et al. 2018), in its HDF5 layout."""

import json

import h5py
import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of, open_source
from engine.geometry.triangles import checked_triangles
from engine.progress import tracked
from engine.render.shading import to_linear
from engine.shape.morphable.building.meshes_pca import BORROWED_COLOURS, GUESSED_LANDMARKS
from engine.shape.morphable.building.placing import assembled, find_landmarks, landmarks_from
from engine.shape.morphable.model import MAX_MODES, MAX_VERTICES, FaceModel

_CENTIMETRES = 0.1  # in a millimetre
_EXPRESSION_MODES = 30
_LARGEST = 1e12
_MAX_VALUES = 3 * MAX_VERTICES * 400
_IBUG_POINTS = {  # left and right are the person's own
    "center.chin.tip": 8, "center.nose.tip": 30, "center.nose.attachement_to_philtrum": 33,
    "right.eye.corner_outer": 36, "right.eye.corner_inner": 39, "left.eye.corner_inner": 42,
    "left.eye.corner_outer": 45, "right.lips.corner": 48, "left.lips.corner": 54,
    "center.lips.upper.outer": 51, "center.lips.lower.outer": 57, "center.lips.upper.inner": 62,
    "center.lips.lower.inner": 66,
}  # fmt: skip
_NEEDED_POINTS = {30, 36, 45, 48, 54}


def read_basel(source: Source) -> tuple[FaceModel, tuple[str, ...]]:
    """The model's leading modes, and notes on it. Nothing but the file itself is read."""
    name = name_of(source)
    with open_source(source) as stream:
        try:
            with h5py.File(stream, "r") as file:
                return _model(file, name)
        except InputError:
            raise
        except Exception as error:  # h5py, JSON and NumPy raise many kinds
            raise InputError(
                f"{name} is damaged, or is not a Basel Face Model of 2017 or 2019. Choose a file such as "
                "model2019_bfm.h5, as it was published."
            ) from error


def _model(file: h5py.File, name: str) -> tuple[FaceModel, tuple[str, ...]]:
    count = _dataset(file, "shape/model/mean").size // 3
    if count > MAX_VERTICES:
        raise InputError(
            f"{name} has {count:,} vertices; the limit is {MAX_VERTICES:,}. Use a coarser model."
        )
    wanted = {"shape": MAX_MODES, "expression": _EXPRESSION_MODES, "color": MAX_MODES}
    parts = {
        part: _gaussian(file, part, count, wanted[part])
        for part in tracked("Reading the model", wanted, len(wanted))
        if part in list(file)
    }
    mean, identity = parts["shape"]
    resting, expression = parts.get("expression", (0, identity[:0]))
    triangles = checked_triangles(_dataset(file, "shape/representer/cells")[()].T, count)
    notes = [f"The first {len(identity)} modes of shape and {len(expression)} of expression are used."]

    named = _named_points(file)
    if set(named) >= _NEEDED_POINTS:
        landmarks = landmarks_from(_CENTIMETRES * mean, named)
        notes.append(
            f"{len(named)} of the 68 landmarks are the file's own; the rest are placed between them."
        )
    else:
        landmarks = find_landmarks(mean, triangles)
        notes.append(GUESSED_LANDMARKS)

    colour = _linearised(*parts["color"]) if "color" in parts else None
    if colour is None:
        notes.append(BORROWED_COLOURS)
    shape = (_CENTIMETRES * (mean + resting), _CENTIMETRES * identity)
    return assembled(
        "Basel Face Model", shape, colour, _CENTIMETRES * expression, triangles, landmarks
    ), tuple(notes)


def _dataset(file: h5py.File, path: str) -> h5py.Dataset:
    """HDF5 can point into other files on the server, so only what is stored in place is followed."""
    node = file
    for step in path.split("/"):
        if not isinstance(node, h5py.Group) or not isinstance(node.get(step, getlink=True), h5py.HardLink):
            raise KeyError(path)
        node = node[step]
    if (
        not isinstance(node, h5py.Dataset)
        or node.external
        or node.is_virtual
        or node.nbytes > 8 * _MAX_VALUES
    ):
        raise ValueError(path)
    return node


def _gaussian(file: h5py.File, part: str, count: int, most: int) -> tuple[Array, Array]:
    """The (n, 3) mean and (k, n, 3) modes. The file's basis is orthonormal, with the variances beside it."""
    mean = _dataset(file, f"{part}/model/mean")[()].astype(np.float32).reshape(count, 3)
    variances = _dataset(file, f"{part}/model/pcaVariance")[:most].ravel()
    basis = _dataset(file, f"{part}/model/pcaBasis")[:, :most]
    if (
        not all((np.abs(values) < _LARGEST).all() for values in (mean, basis, variances))
        or variances.min() < 0
    ):
        raise ValueError(part)
    return mean, (basis * np.sqrt(variances)).T.astype(np.float32).reshape(len(variances), count, 3)


def _linearised(mean: Array, modes: Array) -> tuple[Array, Array]:
    """The file's colours are sRGB, so the modes take the slope of its curve at the mean."""
    mean, step = np.clip(mean, 0, 1), 1e-3
    return to_linear(mean), modes * ((to_linear(mean + step) - to_linear(mean)) / step)


def _named_points(file: h5py.File) -> dict[int, Array]:
    """By iBUG number, in centimetres."""
    try:
        text = np.ravel(_dataset(file, "metadata/landmarks/json")[()])[0]
    except KeyError:
        return {}
    return {
        _IBUG_POINTS[point["id"]]: _CENTIMETRES * np.array(point["coordinates"], float).reshape(3)
        for point in json.loads(text)
        if point["id"] in _IBUG_POINTS
    }
