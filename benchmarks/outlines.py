"""A 3D morphable model from outlines, beside the rigid template. No peer runs without MATLAB."""

import time
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.timing import print_table
from engine.data.outline_models import FORMS, forms_project
from engine.data.synthetic_plesiosaurs import Herd, plesiosaurs
from engine.formats.public_sets.registry import is_installed
from engine.records.outline_project import Project
from engine.shape.outlines.fit import DEFAULT_MODES, fit_outlines


def fitted(name: str, project: Project, modes: int, herd: Herd | None = None) -> Iterator[list[object]]:
    start = time.perf_counter()
    model = fit_outlines(project, modes)
    seconds, steps = time.perf_counter() - start, (model.rigid_step, -1)
    rigid, final = (model.overlaps(step) for step in steps)
    errors = [f"{herd.errors(model, step).mean():.1%}" if herd else "" for step in steps]
    parts = {name: slice(None)} | (
        {"the dolphins not tuned on": slice(1, None, 2)} if name == "dolphins" else {}
    )
    for label, part in parts.items():
        scores = (f"{score:.3f}" for score in (rigid[part].mean(), final[part].mean(), final[part].min()))
        yield [label, len(final[part]), modes, *scores, *errors, f"{seconds:.1f}" * (label == name)]


def rows() -> Iterator[list[object]]:
    herd = plesiosaurs(seed=1)
    fit_outlines(replace(herd.project, outlines=herd.project.outlines[:1]))  # compiles
    yield from fitted("plesiosaurs, a herd not tuned on", herd.project, 4, herd)
    for name in FORMS if is_installed("forms") else ():
        yield from fitted(name, forms_project(name), DEFAULT_MODES)


if __name__ == "__main__":
    header = [
        "outlines",
        "images",
        "modes",
        "rigid IoU",
        "IoU",
        "worst IoU",
        "rigid 3D error",
        "3D error",
        "seconds",
    ]
    print_table(header, rows())
