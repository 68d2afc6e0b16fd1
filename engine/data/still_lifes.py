"""Photos of one object from known sides: synthetic fruit, and the pears of ETH-80."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from engine.arrays import Array
from engine.deformable.surfaces.lathe import lathe_triangles, lathe_vertices
from engine.deformable.surfaces.symmetry_views import View
from engine.folders import data_folder
from engine.formats.images import read_image
from engine.render.camera import Camera, direction
from engine.render.mesh import Mesh
from engine.render.raster import rasterise
from engine.render.shading import MeshView, to_display, to_linear

_SIDE, _RINGS, _AROUND = 400, 140, 120
_ALONG = (1 - np.cos(np.linspace(0, np.pi, _RINGS)))[:, None] / 2
_ANGLE = np.arange(_AROUND) * 2 * np.pi / _AROUND


@dataclass(frozen=True, eq=False)
class StillLife:
    views: tuple[View, ...]
    azimuths: tuple[float, ...]
    spine: Array | None = None  # a ready one, in the first view's pixels
    masks: tuple[Array, ...] = ()  # for scoring only
    truth: Mesh | None = None


def squash(azimuths: tuple[float, ...] = (0, 60, 120)) -> StillLife:
    """A bent, striped squash, whose neck also leans towards the first camera."""
    girth = _profile((0, 0.23, 0.55, 0.8, 1), (140, 96, 40, 42, 72))
    ribs = np.cos(10 * _ANGLE + 0.5 * _mottle(5, 0))
    stripes = np.clip(0.35 + 0.4 * ribs + 0.12 * _mottle(1, 1), 0, 1)[..., None]
    colours = (1 - stripes) * np.array([0.9, 0.52, 0.12]) + stripes * np.array([0.96, 0.74, 0.3])
    mesh = _fruit(girth * (1 + 0.012 * ribs), 335, 1.0, colours)
    return _photographed(
        mesh, azimuths, np.array([[184, 290], [185, 235], [193, 180], [214, 130], [246, 92]])
    )


def pear() -> StillLife:
    girth = _profile((0, 0.3, 0.55, 0.75, 1), (152, 114, 80, 56, 80))
    blush = np.clip(0.3 + 0.5 * np.cos(_ANGLE - 0.6) * np.sin(np.pi * _ALONG) + 0.04 * _mottle(0.6, 2), 0, 1)
    colours = np.array([0.7, 0.76, 0.22]) + blush[..., None] ** 2 * np.array([0.18, -0.3, -0.04])
    mesh = _fruit(girth * (1 + 0.004 * _mottle(9, 3)), 310, 0.3, colours)
    return _photographed(mesh, (0,), np.array([[195, 270], [197, 180], [211, 95]]))


def eth80_pears() -> list[Path]:
    """The side views of the pears, if ETH-80 is in the data folder."""
    return sorted((data_folder() / "eth80").glob("*/*/pear*-090-000.png"))


def eth80_pear(path: Path) -> StillLife:
    image = read_image(path)
    mask = np.atleast_3d(read_image(path.parent / "maps" / f"{path.stem}-map.png"))[..., 0] > 0.5
    spine = np.array([[0.5, 0.62], [0.5, 0.36]]) * image.shape[1::-1]
    return StillLife((View(image),), (0,), spine, (mask,))


def _profile(places: tuple[float, ...], widths: tuple[float, ...]) -> Array:
    from scipy.interpolate import PchipInterpolator

    return np.asarray(PchipInterpolator(places, widths)(_ALONG) * 2 * np.sqrt(_ALONG * (1 - _ALONG)))


def _mottle(blur: float, seed: int) -> Array:
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(_RINGS, _AROUND)), blur, mode="wrap")
    return np.asarray(noise / noise.std())


def _fruit(girth: Array, length: float, bend: float, colours: Array) -> Mesh:
    """Slices about a line that turns by `bend` radians, to the right and a little towards the first camera."""
    from scipy.spatial.transform import Rotation

    lean = bend * _ALONG**2
    line = np.cumsum(np.exp(1j * (np.pi / 2 - lean)) * np.gradient(_ALONG, axis=0), axis=0) * length
    flat = line - 0.2 * line[-1].real - 0.5j * line[-1].imag + girth * np.sin(_ANGLE) * np.exp(-1j * lean)
    vertices = lathe_vertices(np.dstack([flat.real, flat.imag, girth * np.cos(_ANGLE)]))
    vertices = Rotation.from_euler("y", -25, degrees=True).apply(vertices)
    return Mesh(vertices, lathe_triangles(_RINGS, _AROUND), to_linear(lathe_vertices(colours)), shine=0.06)


def _photographed(mesh: Mesh, azimuths: tuple[float, ...], spine: Array) -> StillLife:
    y, x = np.mgrid[-1 : 1 : _SIDE * 1j, -1 : 1 : _SIDE * 1j]
    glow = (1 - 0.3 * ((x + 0.3) ** 2 + y**2)) * (1 + 0.6 / (1 + np.exp((0.55 - y) * 14)))
    shadow = 1 - 0.7 * np.exp(-(((x - 0.05) / 0.45) ** 2) - ((y - 0.78) / 0.09) ** 2)
    backdrop = (glow * shadow)[..., None] * to_linear(np.array([0.2, 0.27, 0.35]))
    views, masks = [], []
    for azimuth in azimuths:
        camera = Camera.looking_at(np.zeros(3), 12 * _SIDE * direction(azimuth, 0), _SIDE, (_SIDE, _SIDE))
        seen = MeshView(mesh, camera)
        light = seen.direct(direction(azimuth - 30, 25), np.ones(len(mesh.vertices), np.float32))
        radiance = seen.ambient(0.3) + seen.ambient(0, 1.0) * backdrop + 0.75 * light
        views.append(View(to_display(radiance), azimuth))
        masks.append(rasterise(mesh.vertices, mesh.triangles, camera).covered)
    return StillLife(tuple(views), azimuths, spine, tuple(masks), mesh)
