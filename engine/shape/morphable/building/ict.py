"""ICT-FaceKit (Li et al. 2020): identity modes from scans, and blend shapes. Its colours are the built-in head's."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.formats.obj import obj_triangles, obj_vertices
from engine.formats.public_sets.registry import installed_folder
from engine.progress import tracked
from engine.shape.morphable.building.carry import colours_at, onto_builtin
from engine.shape.morphable.builtin import eyeballs, pupils
from engine.shape.morphable.model import FaceModel, eye_centre

DOWNLOAD = "ict_facekit"

# The kit's parts, by vertex.
_FACE, _MOUTH_SOCKET, _EYE_SOCKETS = slice(0, 6706), slice(11248, 13294), slice(13294, 14062)
_TEETH, _EYEBALLS = slice(17039, 21451), (slice(21451, 22221), slice(23021, 23791))
_TEETH_FRONT, _EYEBALL_FRONT, _EYEBALL_SEEN = 8.6, 8.0, 9.2  # z beyond which they are kept, or count as face
_UNDER_JAW = 1.2  # centimetres; the kit's face runs on down the throat
_INNER_COLOURS = (
    (_MOUTH_SOCKET, (0.1, 0.022, 0.02)),
    (_EYE_SOCKETS, (0.3, 0.12, 0.1)),
    (_TEETH, (0.6, 0.55, 0.46)),
)

_ACTIONS = {
    "mouthSmile": "smile", "jawOpen": "jaw drop", "mouthPucker": "pucker", "mouthFunnel": "lip funnel",
    "mouthUpperUp": "upper lip raise", "mouthStretch": "mouth stretch", "mouthFrown": "mouth corner down",
    "cheekRaiser": "cheek raise", "eyeBlink": "blink", "browInnerUp": "inner brow raise",
    "browOuterUp": "outer brow raise", "browDown": "frown",
}  # fmt: skip
_SIDES = {"": "", "_L": " left", "_R": " right"}  # the person's own


def ict_model() -> FaceModel:
    """The first 14,062 vertices are the kit's own; the front teeth and the fronts of the eyeballs follow."""
    return _model(installed_folder(DOWNLOAD) / "FaceXModel")


@cache
def _model(folder: Path) -> FaceModel:
    arrays = cached_arrays("morphable-ict", lambda: _build(folder))
    names = tuple(arrays.pop("expression_names").tolist())
    return FaceModel("ICT-FaceKit", expression_names=names, expression_range=(0, 1), **arrays)


def _build(folder: Path) -> dict[str, Array]:
    text = (folder / "generic_neutral_mesh.obj").read_bytes()
    neutral = obj_vertices(text).astype(np.float32)
    landmarks = np.array(json.loads((folder / "vertex_indices.json").read_bytes())["idx_to_landmark_verts"])
    shown, face = np.arange(len(neutral)) < _EYE_SOCKETS.stop, np.arange(len(neutral)) < _FACE.stop
    shown[_TEETH] = neutral[_TEETH, 2] > _TEETH_FRONT
    for eyeball in _EYEBALLS:
        shown[eyeball], face[eyeball] = (neutral[eyeball, 2] > z for z in (_EYEBALL_FRONT, _EYEBALL_SEEN))
    _, jaw_heights, jaw_depths = neutral[landmarks[:9]].T
    face &= neutral[:, 1] > np.interp(neutral[:, 2], jaw_depths, jaw_heights) - _UNDER_JAW
    triangles = obj_triangles(text)
    triangles = triangles[shown[triangles].all(1)]
    kept, triangles = np.unique(triangles, return_inverse=True)

    identities = sorted(folder.glob("identity*.obj"))[:50]
    expressions = {
        label + side: path
        for action, label in _ACTIONS.items()
        for suffix, side in _SIDES.items()
        if (path := folder / f"{action}{suffix}.obj").is_file()
    }
    paths = [*identities, *expressions.values()]
    modes = np.stack(
        [
            (obj_vertices(path.read_bytes()).astype(np.float32) - neutral)[kept]
            for path in tracked("Reading ICT-FaceKit", paths, len(paths))
        ]
    )
    mean_colour, colour_modes = _colours(neutral - eye_centre(neutral, landmarks), landmarks)
    return {
        "mean": neutral[kept] - eye_centre(neutral, landmarks),
        "identity_modes": modes[: len(identities)],
        "expression_modes": modes[len(identities) :],
        "expression_names": np.array(list(expressions)),
        "mean_colour": mean_colour[kept],
        "colour_modes": colour_modes[:, kept],
        "triangles": triangles.reshape(-1, 3).astype(np.int32),
        "landmarks": landmarks,
        "face": face[kept],
    }


def _colours(neutral: Array, landmarks: Array) -> tuple[Array, Array]:
    mean, modes = colours_at(onto_builtin(neutral, landmarks))
    for part, colour in _INNER_COLOURS:
        mean[part], modes[:, part] = colour, 0
    for eyeball in _EYEBALLS:  # placed by the pupil, not by the lids, so that the iris stays round
        points = neutral[eyeball]
        apex = points[points[:, 2].argmax()]
        pupil = pupils()[int(apex[0] > 0)]
        mean[eyeball], modes[:, eyeball] = colours_at(points - apex + pupil, eyeballs())
    return mean, modes
