"""The average, bald, expressionless head. Every person is a deformation of it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.geometry.triangles import grid_triangles
from engine.render.mesh import Mesh
from engine.render.shadows import ambient_openness
from engine.shape.head import parts
from engine.shape.head.landmarks import find_landmarks
from engine.shape.head.skin import sculpt_skin

MIRROR = np.array([-1, 1, 1], np.float32)


@dataclass(frozen=True, eq=False)
class Template:
    """The half with x >= 0, and how the whole head is put together from it."""

    points: Array  # (half, 3)
    parts: dict[str, slice]  # of the half
    below_mouth: Array  # (half,) bool: on the jaw's side of the lips' parting
    openness: Array  # (half,)
    source: Array  # (n,) the point behind each vertex of the whole head; the mirrored ones come last
    triangles: Array  # (m, 3) of the whole head
    landmarks: Array  # (68,) vertices of the whole head

    def part(self, name: str) -> Array:
        """(half,) bool."""
        chosen = np.zeros(len(self.points), bool)
        chosen[self.parts[name]] = True
        return chosen


def whole(points: Array, source: Array) -> Array:
    """The half's points, followed by their mirror images."""
    vertices = points.take(source, axis=0)
    vertices[len(points) :] *= MIRROR
    return vertices


def sculpt_template() -> Template:
    skin = sculpt_skin()
    grids = {
        "eye": parts.eye(),
        "lashes": parts.lashes(),
        "ear": parts.ear(),
        "upper teeth": parts.teeth(upper=True),
        "lower teeth": parts.teeth(upper=False),
        "cavity": parts.mouth_cavity(),
        "collar": parts.collar(),
    }
    count = skin.points.size // 3
    slices, faces = {"skin": slice(0, count)}, [skin.triangles]
    for name, grid in grids.items():
        indices = count + np.arange(grid.size // 3).reshape(grid.shape[:2])
        slices[name] = slice(count, count + indices.size)
        faces.append(grid_triangles(indices).reshape(-1, 3))
        count += indices.size
    points = np.concatenate(
        [grid.reshape(-1, 3) for grid in (skin.points, *grids.values())], dtype=np.float32
    )

    # Points on the midline are their own mirror image, which welds the halves.
    source = np.r_[:count, np.flatnonzero(points[:, 0] != 0)]
    mirrored = np.arange(count)
    mirrored[source[count:]] = np.arange(count, len(source))
    half = np.concatenate(faces)
    triangles = np.concatenate([half, mirrored[half[:, ::-1]]], dtype=np.int32)
    openness = ambient_openness(Mesh(whole(points, source), triangles, np.ones(3)))
    below_mouth = np.arange(count) < (skin.mouth_row + 1) * skin.points.shape[1]
    return Template(
        points,
        slices,
        below_mouth,
        (openness[:count] + openness[mirrored]) / 2,
        source,
        triangles,
        find_landmarks(skin, mirrored),
    )
