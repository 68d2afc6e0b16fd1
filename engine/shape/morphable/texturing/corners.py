"""The round map has no room for the mouth's inside, the bust or the back of the head. They get its corners."""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from engine.arrays import Array
from engine.geometry.triangles import normalised
from engine.shape.morphable.building.remembered import remembered
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.texturing.unwrap import Unwrapping, rasterise_flat

_SIDE = 1 / 8  # of a corner, as a share of the texture's


@remembered
def behind_lips(model: FaceModel) -> Array:
    """The indices of the teeth and throat."""
    lips = model.mean[model.landmarks[48:]].mean(0)
    return np.flatnonzero(~model.face & (np.abs(model.mean - lips) < (4, 3.5, 9)).all(1))


@remembered
def detached(model: FaceModel) -> Array:
    """(n,) bool: not joined to the skin of the face, as eyeballs and collars may not be."""
    edges = model.triangles.ravel(), np.roll(model.triangles, 1, 1).ravel()
    _, parts = connected_components(coo_array((np.ones(len(edges[0])), edges), (len(model.mean),) * 2))
    return parts != parts[model.landmarks[30]]


def inside_mouth(model: FaceModel, chart: Unwrapping) -> Array:
    """(n,) bool: what the lips cover of the teeth and throat."""
    return chart.buried & np.isin(np.arange(len(model.mean)), behind_lips(model))


def below_chin(model: FaceModel) -> Array:
    """(n,) centimetres down the neck; positive on the bust."""
    return model.mean[model.landmarks[8], 1] - 2 - model.mean[:, 1]


def collar(model: FaceModel) -> Array:
    """(n,) bool: loose parts about the neck."""
    return (
        detached(model)
        & (below_chin(model) > -2.5)
        & (model.mean[:, 2] < model.mean[model.landmarks[8], 2] - 4)
    )


def paint_corners(model: FaceModel, chart: Unwrapping, colours: Array, image: Array) -> Array:
    """Paint (n, 3) vertex colours into the corners of `image`, and give all (m, 3, 2) texture coordinates."""
    corner_uv, size = chart.vertex_uv[model.triangles], len(image)
    side = int(_SIDE * size)

    inside = inside_mouth(model, chart)
    if inside.any():  # a palette, from the throat to the teeth
        green = colours[:, 1]
        darkest, lightest = colours[inside][[green[inside].argmin(), green[inside].argmax()]]
        image[:side, :side] = np.linspace(darkest, lightest, side)
        place = np.clip((green - darkest[1]) / (lightest[1] - darkest[1] + 1e-6), 0, 1)
        within = inside[model.triangles].all(1)
        corner_uv[within, :, 0] = (0.5 + (side - 1) * place[model.triangles[within]]) / size
        corner_uv[within, :, 1] = _SIDE / 2

    def paint(part: Array, places: Array, depth: Array, top: int, left: int) -> None:
        triangles = model.triangles[part]
        used = places[triangles].reshape(-1, 2)
        pixels = (places - used.min(0)) / (np.ptp(used, axis=0) + 1e-6) * (side - 3) + 1
        seen = rasterise_flat(pixels, depth, triangles, (side, side))
        nearest = ndimage.distance_transform_edt(~seen.covered, return_distances=False, return_indices=True)
        image[top : top + side, left : left + side] = seen.interpolate(colours)[tuple(nearest)]
        corner_uv[part] = (pixels[triangles] + (left + 0.5, top + 0.5)) / size

    drop = below_chin(model)
    loose = collar(model)[model.triangles].min(1)
    if loose.any():
        paint(loose, model.mean[:, ::2], 1000 + drop, size - side, size - side)
    bust = (drop[model.triangles].max(1) > 0) & ~loose
    if bust.any():  # a ring: the neck from above, spread out by how far down it is
        used = np.unique(model.triangles[bust])
        outwards = model.mean[:, ::2] - model.mean[used[drop[used] <= np.median(drop[used])], ::2].mean(0)
        width = np.linalg.norm(outwards, axis=1) + 1e-6
        radius = np.sqrt(np.maximum(width + drop, 0))
        paint(bust, outwards * (radius / width)[:, None], 1000 - width, 0, size - side)
    back = chart.back[model.triangles].max(1) & ~bust & ~loose
    if back.any():  # as seen from the middle of the head
        rays = normalised(model.mean - (0, -2.5, -2))
        paint(back, rays[:, :2], 1000 + model.mean[:, 2], size - side, 0)
    return corner_uv
