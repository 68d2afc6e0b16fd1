"""The inside of the mouth and the bust have no room in the round map, so they get its spare corners."""

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.unwrap import Unwrapping, rasterise_flat

_SIDE = 1 / 8  # of a corner, as a share of the texture's


def inside_mouth(model: FaceModel, chart: Unwrapping) -> Array:
    """(n,) bool: teeth and throat that the lips cover."""
    lips = model.mean[model.landmarks[48:]].mean(0)
    return chart.buried & ~model.face & (np.abs(model.mean - lips) < (4, 3.5, 9)).all(1)


def below_chin(model: FaceModel) -> Array:
    """(n,) centimetres down the neck; positive on the bust."""
    return model.mean[model.landmarks[8], 1] - 2 - model.mean[:, 1]


def paint_corners(model: FaceModel, chart: Unwrapping, colours: Array, image: Array) -> Array:
    """Paint (n, 3) vertex colours into the corners of `image`, and give all (m, 3, 2) texture coordinates."""
    corner_uv, size = chart.corner_uv.copy(), len(image)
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

    drop = below_chin(model)
    bust = (drop[model.triangles] > 0).any(1)
    if bust.any():  # a ring: the neck from above, spread out by how far down it is
        triangles = model.triangles[bust]
        used = np.unique(triangles)
        outwards = model.mean[:, ::2] - model.mean[used[drop[used] <= np.median(drop[used])], ::2].mean(0)
        width = np.linalg.norm(outwards, axis=1) + 1e-6
        radius = np.sqrt(np.maximum(width + drop, 0))
        pixels = outwards * (radius / width * (side / 2 - 1) / radius[used].max())[:, None] + (side - 1) / 2
        seen = rasterise_flat(pixels, 1000 - width, triangles, (side, side))
        nearest = ndimage.distance_transform_edt(~seen.covered, return_distances=False, return_indices=True)
        image[:side, -side:] = seen.interpolate(colours)[tuple(nearest)]
        corner_uv[bust] = (pixels[triangles] + (size - side + 0.5, 0.5)) / size
    return corner_uv
