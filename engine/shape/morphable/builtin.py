"""The built-in head as a morphable model: bald, and on a coarser mesh. It is sculpted, not scanned."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.sparse import csr_array

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.progress import report
from engine.shape.head import features, parts
from engine.shape.head.anatomy import neckline
from engine.shape.head.hair import MENS_STYLES
from engine.shape.head.morphs import action_morphs, identity_morphs
from engine.shape.head.paint import Painter
from engine.shape.head.person import TRAITS, Person, random_person
from engine.shape.head.skin import sculpt_skin
from engine.shape.head.template import Template, sculpt_template, whole
from engine.shape.morphable.building.components import mean_and_modes, principal_modes
from engine.shape.morphable.model import FaceModel, eye_centre

_PEOPLE, _COLOUR_MODES = 100, 24
_BROWN = np.array([0.045, 0.026, 0.016])
_FIRST_SEED = 5000  # nobody in the photo sets


@cache
def builtin_model() -> FaceModel:
    arrays = dict(_arrays())
    del arrays["bare"], arrays["eyeballs"], arrays["pupils"]
    names = tuple(arrays.pop("expression_names").tolist())
    return FaceModel("Built-in head", expression_names=names, expression_range=(0, 1), **arrays)


def bare_surface() -> Array:
    """(n,) bool: the skin and what shows of the eyes; no shirt, lashes or inside of the mouth."""
    return _arrays()["bare"]


def eyeballs() -> Array:
    """(n,) bool."""
    return _arrays()["eyeballs"]


def pupils() -> Array:
    """(2, 3): the picture's left, then its right."""
    return _arrays()["pupils"]


@cache
def _arrays() -> dict[str, Array]:
    return cached_arrays("morphable-builtin", _build)


def _build() -> dict[str, Array]:
    report("Sculpting the head", 0.0)
    template = sculpt_template()
    kept, merged = np.unique(_stand_ins(template), return_inverse=True)
    triangles = merged[template.triangles]
    source, landmarks = template.source[kept], merged[template.landmarks]
    mean = whole(template.points, template.source)[kept]

    morphs, actions = identity_morphs(template), action_morphs(template)
    traits = np.stack([whole(morphs[name], template.source)[kept] for name in TRAITS])
    man_from_middle = np.tensordot([*TRAITS.values()], traits, 1)

    # A vertex takes the mean colour of those it stands for, so that thin lines fade rather than break up.
    blend = csr_array((1 / np.bincount(merged)[merged], (merged, template.source)), dtype=np.float32)
    painter = Painter(template)
    colours = [blend @ painter.colours(_sitter(seed)) for seed in range(_PEOPLE)]
    mean_colour, colour_modes = mean_and_modes(np.stack(colours), _COLOUR_MODES)

    x, y, z = template.points[source].T
    skin, eye = template.part("skin")[source], template.part("eye")[source]
    surface = skin | (eye & (features.beyond_lids(x, y) < 0.05))
    report("Sculpting the head", 1.0)
    return {
        "mean": mean - eye_centre(mean, landmarks),
        "identity_modes": principal_modes(np.concatenate([traits, man_from_middle[None]]), len(TRAITS)),
        "expression_modes": np.stack([whole(move, template.source)[kept] for move in actions.values()]),
        "expression_names": np.array(list(actions)),
        "mean_colour": mean_colour,
        "colour_modes": colour_modes,
        "triangles": triangles[(triangles != np.roll(triangles, 1, 1)).all(1)].astype(np.int32),
        "landmarks": landmarks,
        "face": surface
        & (z > 2.5)
        & (y > np.interp(z, [2.5, 6, 8], [-6.8, -10.2, -11.3]))
        & (y < 0.45 * z + 1.5),
        "bare": (surface | template.part("ear")[source]) & (y > neckline(z) + 0.8),
        "eyeballs": eye,
        "pupils": parts.eye()[0, 0] * np.array([[-1, 1, 1], [1, 1, 1]]) - eye_centre(mean, landmarks),
    }


def _sitter(seed: int) -> Person:
    """One hairline, and nearly one brown: a Gaussian over all of them would hold stripes, and blue hair."""
    person = random_person(_FIRST_SEED + seed)
    return replace(person, hair_colour=_BROWN + 0.2 * person.hair_colour, hairstyle=MENS_STYLES[0])


def _stand_ins(template: Template) -> Array:
    """For each vertex, the one that replaces it: each grid keeps some of its rows and columns."""
    skin = sculpt_skin()
    rows, columns, _ = skin.points.shape
    heights = skin.points[:, 0, 1]
    slits = np.add.outer([skin.eye_row, skin.mouth_row], [-1, 0, 1, 2]).ravel()
    on_face = np.flatnonzero((heights > -11.5) & (heights < 3))
    corners = template.source[template.landmarks[[42, 45, 54]]] % columns
    half = np.arange(len(template.points))
    grids = {
        "skin": (
            rows,
            columns,
            np.r_[
                : on_face[0] : 4,
                np.flatnonzero((heights > -17) & (heights < -14.5)),
                on_face[::2],
                on_face[-1] : rows : 3,
                slits,
            ],
            np.r_[:columns:3, corners],
        ),
        "eye": (*parts.eye().shape[:2], np.r_[:49:3], np.r_[:29:2]),
        "lashes": (*parts.lashes().shape[:2], np.r_[:3], np.r_[:60:4]),
        "ear": (*parts.ear().shape[:2], np.r_[:57:3], np.r_[:26:2]),
        "upper teeth": (*parts.teeth(True).shape[:2], np.r_[:5:2], np.r_[:41:2]),
        "lower teeth": (*parts.teeth(False).shape[:2], np.r_[:5:2], np.r_[:41:4]),
        "collar": (*parts.collar().shape[:2], np.r_[:11:2], np.r_[:33:2]),
    }
    for name, (height, width, kept_rows, kept_columns) in grids.items():
        grid = half[template.parts[name]].reshape(height, width)
        grid[:] = grid[np.ix_(_nearest(height, kept_rows), _nearest(width, kept_columns))]
    mirrored = np.arange(len(half))
    mirrored[template.source[len(half) :]] = np.arange(len(half), len(template.source))
    return np.r_[half, mirrored[half[template.source[len(half) :]]]]


def _nearest(count: int, kept: Array) -> Array:
    """For each of `count` lines, the nearest that is kept. The last always is."""
    kept = np.r_[kept, count - 1]
    return kept[np.abs(np.arange(count)[:, None] - kept).argmin(1)]
