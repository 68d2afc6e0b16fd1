"""T-surfaces against SimpleITK's threshold level set on the 1 mm brain, from one seed to a mask.

Both get the same band and seed, and the peer also gets the box around the white matter. At 1 mm it needs
minutes, so it is stopped early, which bounds its time from below; `--full` runs it on. On the T-surface's
2 mm grid it levels off at a Dice of 0.91.
"""

import sys
from collections.abc import Iterator
from functools import partial

import numpy as np
import SimpleITK
from scipy import ndimage

from benchmarks.timing import best_time, print_table
from engine import t_surface
from engine.arrays import Array
from engine.data.volumes import mni_brain, mni_white_matter
from engine.deformable.surfaces.t_surface_examples import EXAMPLES
from engine.deformable.t_surfaces.evolution import TSurfaceResult
from engine.metrics import dice
from engine.shape.mesh_measures import is_watertight, pieces

BRAIN = EXAMPLES["mni_brain"]
# The grid in mm, and the iterations.
PEER_RUNS = ((2, 400), (1, 1200 if "--full" in sys.argv else 250))


def itk_threshold(unit: Array, box: tuple[slice, ...], stride: int, iterations: int) -> Array:
    part = unit[box][::stride, ::stride, ::stride]
    seed = (np.array(BRAIN.seeds[0]) - [span.start for span in box]) / stride
    x, y, z = np.ogrid[tuple(map(slice, part.shape))]
    start = np.sqrt((x - seed[0]) ** 2 + (y - seed[1]) ** 2 + (z - seed[2]) ** 2) - 4 / stride
    # Its speed is the distance into the band. Saturating that keeps the whole front at full speed.
    speed = np.clip((part - BRAIN.band[0]) / 0.01, -1, 1)
    field = SimpleITK.ThresholdSegmentationLevelSet(
        SimpleITK.GetImageFromArray(start.astype(np.float32)),
        SimpleITK.GetImageFromArray(speed),
        lowerThreshold=0,
        upperThreshold=2,
        maximumRMSError=0,
        curvatureScaling=0,
        numberOfIterations=iterations,
    )
    if stride > 1:
        field = SimpleITK.Resample(
            field, unit[box].shape[::-1], outputSpacing=[1 / stride] * 3, defaultPixelValue=1
        )
    mask = np.zeros(unit.shape, bool)
    mask[box] = SimpleITK.GetArrayFromImage(field) < 0
    return mask


def ours(cell: float | None, band: tuple[float, float] | None) -> tuple[TSurfaceResult, Array]:
    result = t_surface(mni_brain(), BRAIN.seeds, band=band, cell=cell)
    return result, result.mask


def rows() -> Iterator[list[str]]:
    brain, truth = mni_brain(), mni_white_matter().values > 0.5
    ours(8, BRAIN.band)  # compiles
    for cell, band in ((2, BRAIN.band), (1, BRAIN.band), (None, None)):
        seconds, (result, mask) = best_time(partial(ours, cell, band), 3, 2)
        scrub, _ = best_time(partial(result.mesh_at, result.steps // 2), 3)
        closed = "watertight" if is_watertight(result.triangles) else "open"
        mesh = f"{len(result.triangles):,} triangles, {pieces(result.triangles)} piece, {closed}"
        name = f"T-surface, {f'cell {cell} mm' if cell else 'defaults'}"
        yield [name, f"{seconds:.2f}", f"{dice(mask, truth):.3f}", mesh, f"{scrub * 1e3:.0f}"]
    (box,) = ndimage.find_objects(ndimage.binary_dilation(truth, iterations=3).view(np.uint8))
    for stride, iterations in PEER_RUNS:
        seconds, mask = best_time(partial(itk_threshold, brain.unit, box, stride, iterations), 1)
        name = f"SimpleITK, {stride} mm, {iterations} iterations"
        yield [name, f"{seconds:.2f}", f"{dice(mask, truth):.3f}", "", ""]


if __name__ == "__main__":
    print_table(["white matter", "seconds", "Dice", "mesh", "mesh_at, ms"], rows())
