"""Frames a second of the ray caster, turning 256-cubed volumes at 512 x 512. The target is 20."""

from functools import partial

import numpy as np
from scipy import ndimage

from benchmarks.timing import best_time, print_table
from engine.arrays import Array
from engine.data.dendrite_phantom import THICKNESS, dendrite_phantom
from engine.render.camera import Camera, direction
from engine.render.volume import RayCaster
from engine.shape.stacking import stack_shapes

SIDE, VIEWS = 256, 8


def volumes() -> dict[str, Array]:
    field = stack_shapes(dendrite_phantom().truth, THICKNESS).field
    x, y, z = np.ogrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    gyroid = np.sin(9 * x) * np.cos(9 * y) + np.sin(9 * y) * np.cos(9 * z) + np.sin(9 * z) * np.cos(9 * x)
    return {
        "dendrite phantom": ndimage.zoom(field, SIDE / np.array(field.shape), order=1),
        "gyroid, filling the cube": 12 * (gyroid - 0.6),
    }


def turn(caster: RayCaster) -> None:
    for azimuth in np.linspace(0, 360, VIEWS, endpoint=False):
        camera = Camera.looking_at(np.full(3, SIDE / 2), 700 * direction(azimuth, 20), 400, (512, 512))
        caster.render(camera, (0.8, 0.5, 0.2))


def main() -> None:
    rows = []
    for name, values in volumes().items():
        preparing, caster = best_time(partial(RayCaster, values, (-0.5, 0.5), np.eye(3, 4)), 1)
        seconds, _ = best_time(partial(turn, caster), 3)
        rows.append((name, f"{preparing:.2f}", f"{VIEWS / seconds:.0f}"))
    print_table(("volume", "preparing (s)", "frames/s"), rows)


if __name__ == "__main__":
    main()
