"""A stage's panels without the marks that its zoom leaves out of sight, and with nothing to type in."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.image.crop import Crop
from morphoscope.stage.panels import Diagram, Dots, Label, Mark, Panel, Picture, Sheet, Table
from morphoscope.stage.stage import Stage

_MARGIN = 0.05  # of what is seen; a line along it is too far out for its width to show


def trimmed(stage: Stage) -> Stage:
    sights = dict(stage.sights)

    def trim(panel: Panel) -> Panel:
        if isinstance(panel, Sheet):
            rows = list(panel.rows.values())
            return Table(key=panel.key, title=panel.title, share=panel.share, header=panel.header, rows=rows)
        if not isinstance(panel, Picture | Diagram) or sights[panel.key].look.zoom <= 1:
            return panel
        seen = sights[panel.key].crop
        if isinstance(panel, Diagram):
            sights[panel.key] = sights[panel.key].alone()
            panel = replace(panel, x_range=(seen.left, seen.right), y_range=(seen.bottom, seen.top))
        return replace(panel, marks=[*_in_sight(panel.marks, seen)])

    rows = [replace(row, panels=[*map(trim, row.panels)]) for row in stage.rows]
    return replace(stage, rows=rows, sights=sights)


def _in_sight(marks: Sequence[Mark], seen: Crop) -> Iterator[Mark]:
    low, high = np.sort([[seen.left, seen.top], [seen.right, seen.bottom]], axis=0)
    margin = _MARGIN * (high - low)
    for mark in marks:
        points = np.reshape((mark.x, mark.y) if isinstance(mark, Label) else mark.points, (-1, 2))
        is_inside = ((low <= points) & (points <= high)).all(axis=1)
        if isinstance(mark, Label):
            yield from [mark] * is_inside.item()
        elif isinstance(mark, Dots):
            yield replace(mark, points=points[is_inside])
        else:
            # A point whose two segments stay out of sight moves to the margin, which keeps a filled shape's inside.
            after = np.roll(points, -1, axis=0)
            crosses = ((np.fmin(points, after) <= high) & (np.fmax(points, after) >= low)).all(axis=1)
            is_needed = (crosses | np.roll(crosses, 1))[:, None]
            moved = np.clip(points, low - margin, high + margin)
            yield replace(mark, points=np.where(is_needed, points, moved))
