"""Frame times of a BTF at 512 x 512 and default ranks, against the same sums in NumPy."""

from collections.abc import Callable
from itertools import count

import numpy as np

from benchmarks.timing import best_time, print_table
from engine.appearance.texture_pca import TexturePca
from engine.appearance.textures.tensortexture import TensorTexture
from engine.arrays import Array
from engine.data.materials import material
from engine.geometry.triangles import normalised
from engine.render.btf import BtfView, orbit_camera, world_light
from engine.render.raster import rasterise
from engine.render.uv_mesh import UvMesh
from engine.shape.surfaces import SURFACES, surface

LIGHT = (-0.5, 0.5, 0.7)
REPEATS = 2
GRID = 65
CHUNK = 2048  # pixels at a time, which keeps NumPy's temporaries in cache


class NumpyView:
    """The same tables and the same caching of the view's sum, but no mip maps, shadows or antialiasing."""

    def __init__(self, texture: TensorTexture, mesh: UvMesh) -> None:
        y, x = np.meshgrid(*[np.linspace(-1, 1, GRID)] * 2, indexing="ij")
        nodes = normalised(np.stack([2 * x, 2 * y, np.maximum(1 - x * x - y * y, 0)], -1))
        self.views, self.lights = texture.view_vectors(nodes), texture.light_vectors(nodes)
        self.basis = np.ascontiguousarray(texture.basis.transpose(2, 3, 0, 1, 4))
        self.mesh = mesh

    def orbit(self) -> Array:
        mesh, camera = self.mesh, orbit_camera(20, 20)
        seen = rasterise(mesh.vertices, mesh.triangles, camera)
        self.covered = seen.covered
        frames = np.stack([mesh.tangents, mesh.bitangents, mesh.normals], 1)
        self.frames = seen.interpolate(frames)[self.covered]
        eye = normalised(seen.interpolate(camera.position - mesh.vertices)[self.covered])
        vectors = at_directions(self.views, np.einsum("nij,nj->ni", self.frames, eye))
        u, v = REPEATS * seen.interpolate(mesh.uv)[self.covered].T
        height, width, view_rank = self.basis.shape[:3]
        x, y = u * width - 0.5, (1 - v) * height - 0.5
        basis = self.basis.reshape(height, width, view_rank, -1)
        parts = [
            sum(
                (weight * vectors[part])[:, None] @ texels for weight, texels in taps(basis, x[part], y[part])
            )
            for part in (slice(start, start + CHUNK) for start in range(0, len(x), CHUNK))
        ]
        self.contracted = np.concatenate(parts).reshape(len(x), -1, 3)
        return self.drag()

    def drag(self) -> Array:
        light = normalised(world_light(orbit_camera(20, 20), LIGHT)).astype(np.float32)
        vectors = at_directions(self.lights, (self.frames.reshape(-1, 3) @ light).reshape(-1, 3))
        picture = np.zeros((*self.covered.shape, 3), np.uint8)
        picture[self.covered] = np.clip((vectors[:, None] @ self.contracted)[:, 0] * 255 + 0.5, 0, 255)
        return picture


def taps(table: Array, x: Array, y: Array) -> list[tuple[Array, Array]]:
    """The four bilinear weights and entries of a table that wraps round."""
    left, top = np.floor(x).astype(int), np.floor(y).astype(int)
    across, down = (x % 1)[:, None], (y % 1)[:, None]
    height, width = table.shape[:2]
    entries = table.reshape(-1, *table.shape[2:])
    return [
        (wide * high, entries.take(row % height * width + column % width, 0))
        for column, wide in ((left, 1 - across), (left + 1, across))
        for row, high in ((top, 1 - down), (top + 1, down))
    ]


def at_directions(table: Array, directions: Array) -> Array:
    x, y = (directions[:, :2].T / (1 + np.maximum(directions[:, 2], 0)) + 1) * (GRID - 1) / 2
    return np.asarray(sum(weight * entries for weight, entries in taps(table, x, y)))


def milliseconds(call: Callable[[], Array], repeats: int = 15) -> float:
    call()
    return 1000 * best_time(call, repeats, budget=1)[0]


def row(name: str, texture: TensorTexture, pca: TexturePca) -> list[str]:
    mesh, camera, steps = surface(name), orbit_camera(20, 20), count()
    view, peer = BtfView(mesh, camera, REPEATS), NumpyView(texture, mesh)

    def light() -> Array:  # a new one every frame, so that its shadows are found again
        return world_light(camera, LIGHT) + 1e-5 * next(steps)

    orbit = milliseconds(lambda: BtfView(mesh, camera, REPEATS).render(texture, light()))
    drag = milliseconds(lambda: view.render(texture, light()))
    by_pca = milliseconds(lambda: view.render_pca(pca, pca.terms_for(texture.storage), light()), 5)
    peer_orbit, peer_drag = milliseconds(peer.orbit, 2), milliseconds(peer.drag, 5)
    difference = np.abs(peer.drag().astype(int) - view.render(texture, light()))[peer.covered]
    return [
        SURFACES[name],
        *(f"{drag:.1f}", f"{peer_drag:.0f}", f"{peer_drag / drag:.0f}x"),
        *(f"{orbit:.1f}", f"{peer_orbit:.0f}", f"{peer_orbit / orbit:.0f}x"),
        *(f"{by_pca:.0f}", f"{np.median(difference):.0f}"),
    ]


def main() -> None:
    samples = material("pebbles")
    texture = TensorTexture.fit(samples.images, samples.views, samples.lights)
    pca = TexturePca.fit(samples.images, samples.views, samples.lights)
    header = ["Surface", "Light drag, ms", "NumPy", "Ratio", "Orbit, ms", "NumPy", "Ratio", "PCA drag, ms"]
    print_table([*header, "Median difference, of 255"], (row(name, texture, pca) for name in SURFACES))


if __name__ == "__main__":
    main()
