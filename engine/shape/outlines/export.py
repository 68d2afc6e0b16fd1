"""What was learned from outlines, for other programs."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from engine.formats.mesh_files import encode_mesh
from engine.formats.tabular.tables import encode_csv
from engine.shape.outlines.model import OutlineModel


def encode_cameras(model: OutlineModel, step: int = -1) -> bytes:
    """A row an image. A point X of its mesh is seen at (scale * R X)[:2] + shift, with R given row by row."""
    rotation = [f"r{row}{column}" for row in "123" for column in "123"]
    header = ["image", "scale", "shift x", "shift y", *rotation, "IoU"]
    numbers = np.column_stack(
        [model.scales[step], model.shifts[step], model.rotations[step].reshape(-1, 9), model.overlaps(step)]
    )
    rows = zip(model.project.outlines, numbers.tolist(), strict=True)
    return encode_csv(header, ([outline.name, *row] for outline, row in rows))


def encode_outline_model(model: OutlineModel, step: int = -1) -> bytes:
    """A zip of the cameras and of PLY meshes in correspondence: each individual, the mean, and each mode at +1 SD."""
    surface, (mean, modes) = model.project.surface, model.principal_modes(step)
    shapes = {"mean": mean} | {f"mode-{number}": mean + mode for number, mode in enumerate(modes, 1)}
    shapes |= {
        f"individual-{at + 1:03}": model.controls(at, step) for at in range(len(model.project.outlines))
    }
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr("cameras.csv", encode_cameras(model, step))
        for name, controls in shapes.items():
            archive.writestr(
                f"{name}.ply", encode_mesh(surface.position @ controls, surface.triangles, "ply")
            )
    return file.getvalue()
