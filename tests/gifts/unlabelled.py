import numpy as np
import trimesh

from engine.formats.images import encode_png
from engine.formats.mesh_files import encode_mesh
from tests.gifts import Gift


def _egg(shape, centre, radii):
    y, x = np.indices(shape)
    return (np.hypot((x - centre[0]) / radii[0], (y - centre[1]) / radii[1]) < 1).astype(np.float32)


def shifted(seed, secret):
    centres = np.random.default_rng(seed).uniform(5, 11, (4, 2))
    return [
        (f"{secret}-{seed}{at}.png", encode_png(_egg((16, 16), xy, (4, 2)))) for at, xy in enumerate(centres)
    ]


def photos(seed, secret):
    sizes = np.random.default_rng(seed).uniform((11, 18), (15, 23), (3, 2))
    return [
        (f"{secret}-{seed}{at}.png", encode_png(0.2 + 0.6 * _egg((64, 48), (24, 32), radii)))
        for at, radii in enumerate(sizes)
    ]


def clutter(seed, secret):
    return [(f"{secret}.png", encode_png(0.2 + 0.6 * _egg((140, 140), (55 + 10 * seed, 70), (26, 40))))]


def outlines(seed, secret):
    cage = trimesh.creation.icosahedron()
    masks = [
        (f"{secret}-{at}.png", encode_png(_egg((48, 64), (32, 24), (22 + seed, 12 + at)))) for at in range(2)
    ]
    return [(f"{secret}.obj", encode_mesh(cage.vertices * (2, 1, 1), cage.faces, "obj")), *masks]


def click(driver, rng):
    driver.change("forms.vertex", rng.integers(12)).drag("forms.clicked", rng.uniform(160, 240, 2))


GIFTS = [
    Gift("unsupervised", "em.data", shifted, "tab=shifts&em.data=own"),
    Gift("unsupervised", "aam.data", photos, "tab=templates&aam.data=own"),
    Gift("unsupervised", "aam.where", clutter, "tab=finding&aam.where=own"),
    Gift("unsupervised", "forms.data", outlines, "tab=outlines&forms.data=own", click),
]
