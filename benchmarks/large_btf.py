"""A full-size BTF through `morphoscope compress`, against one thread that only decodes its images.

The zip is synthetic, in the layout of UBO2003, and is kept in the cache folder. Peak memory needs Linux.
"""

import re
import subprocess
import sys
import tempfile
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from threadpoolctl import threadpool_limits

from benchmarks.timing import best_time, print_table
from engine.appearance.textures.tensortexture import TensorTexture
from engine.folders import cache_folder
from engine.formats.bonn import UBO2003_ANGLES, directions, image_label, read_bonn
from engine.parallel import parallel_map

SIDE = 256
RANKS = (30, 20)


def write_zip(path: Path) -> None:
    """A tileable bumpy surface with cast shadows, parallax, highlights and sensor noise."""
    random = np.random.default_rng(0)

    def bumps(size: float) -> np.ndarray:
        field = gaussian_filter(random.normal(size=(SIDE, SIDE)), size, mode="wrap")
        return (field / field.std()).astype(np.float32)

    height = 2.5 * bumps(5) + 0.35 * bumps(1.2)
    colour = np.dstack([level + 18 * bumps(3) for level in (200, 160, 120)]) + 14 * bumps(0.7)[..., None]
    down, right = np.gradient(height)
    normals = np.dstack([-right, down, np.ones_like(height)]).reshape(-1, 3)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    vectors = directions(UBO2003_ANGLES).astype(np.float32)
    noise = random.normal(0, 2, (2 * SIDE * SIDE, 3)).astype(np.float32)

    def shifted(direction: np.ndarray, rise: np.ndarray | float) -> np.ndarray:
        rows, columns = np.indices(height.shape)
        across, up = (np.rint(rise * part / direction[2]).astype(int) for part in direction[:2])
        return ((rows - up) % SIDE * SIDE + (columns + across) % SIDE).ravel()

    lit = [
        np.all([height.flat[shifted(light, rise)] <= height.ravel() + rise for rise in (1, 2, 3, 5, 8)], 0)
        for light in vectors
    ]
    matte = [
        colour.reshape(-1, 3) * (0.15 + 0.85 * reached * np.maximum(normals @ light, 0))[:, None]
        for light, reached in zip(vectors, lit, strict=True)
    ]

    def photographs(view: int) -> list[bytes]:
        seen, files = shifted(vectors[view], height), []
        for index, light in enumerate(vectors):
            halfway = (light + vectors[view]) / np.linalg.norm(light + vectors[view])
            shine = 60 * lit[index] * np.exp(20 * (np.einsum("pc,c->p", normals, halfway) - 1))
            image = (matte[index] + shine[:, None]).take(seen, 0)
            image += noise[9 * (view * len(vectors) + index) % len(image) :][: len(image)]
            file = BytesIO()
            pixels = image.clip(0, 255).astype(np.uint8).reshape(SIDE, SIDE, 3)
            Image.fromarray(pixels).save(file, "JPEG", quality=90)
            files.append(file.getvalue())
        return files

    path.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(path.with_suffix(".part"), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for view, files in enumerate(parallel_map(photographs, range(len(vectors)))):
            for light, file in enumerate(files):
                label = image_label(UBO2003_ANGLES[view], UBO2003_ANGLES[light])
                archive.writestr(f"BUMPS/{view * len(files) + light:05} {label}.jpg", file)
    path.with_suffix(".part").replace(path)


def decode_only(path: Path) -> None:
    with ZipFile(path) as archive:
        for member in archive.infolist():
            np.asarray(Image.open(BytesIO(archive.read(member))))


def main() -> None:
    path = cache_folder() / "benchmarks" / "bumps-ubo2003.zip"
    if not path.exists():
        write_zip(path)
    decoding, _ = best_time(lambda: decode_only(path), 1)
    with tempfile.TemporaryDirectory() as folder:
        # The child reads its own peak: the one that getrusage gives starts from this process's.
        script = "import morphoscope.commands.cli; morphoscope.commands.cli.main(); print(open('/proc/self/status').read())"
        command = [sys.executable, "-c", script, "compress", str(path)]
        command += [f"{folder}/model.npz", "--ranks", *map(str, RANKS)]
        whole, output = best_time(lambda: subprocess.check_output(command, text=True), 1)
    print(output.partition("Name:")[0])
    peak = int(re.findall(r"VmHWM:\s*(\d+)", output)[0]) * 1024
    print_table(
        [f"81 x 81 x 256 x 256 x 3, {path.stat().st_size / 1e6:.0f} MB", "time", "/ decoding", "peak memory"],
        [
            ["Pillow, one thread, decoding only", f"{decoding:.1f} s", "1", ""],
            [
                "`morphoscope compress`, 30 x 20",
                f"{whole:.1f} s",
                f"{whole / decoding:.2f}",
                f"{peak / 1e9:.2f} GB",
            ],
        ],
    )
    btf = read_bonn(path)
    with threadpool_limits(1, "blas"):  # steadier on a busy machine, and this is not timed
        held = TensorTexture.fit(btf.images(), btf.views, btf.lights, RANKS)
    print(f"\nFitted whole, in memory: PSNR {held.psnr:.2f} dB")


if __name__ == "__main__":
    main()
