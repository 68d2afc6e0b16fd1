"""A template with its outlines, which are named after their files."""

from dataclasses import replace
from typing import TYPE_CHECKING

from engine.bare.form import Form
from engine.bare.layout import (
    FLOATS,
    INTEGERS,
    TRUTHS,
    UNIT_VECTORS,
    Axis,
    Deferred,
    Many,
    Maybe,
    Part,
    Record,
    Text,
    Values,
)
from engine.bare.names import numbered

if TYPE_CHECKING:
    from engine.records.outline_project import Project

_MOST_POINTS = 10_000_000  # of all outlines: more than the largest project file can describe


def _neutral(project: "Project") -> "Project":
    pairs = zip(project.outlines, numbered("picture", len(project.outlines)), strict=True)
    return replace(project, outlines=tuple(replace(outline, name=name) for outline, name in pairs))


def _project() -> Part:
    from engine.records.outline_project import MAX_OUTLINES, MAX_VERTICES, Outline, Project

    vertices, clicks = Axis("vertices", 4, MAX_VERTICES), Axis("clicks", 0, 100 * MAX_VERTICES)
    outline = Record(
        Outline,
        name=Text(),
        points=Values(FLOATS, (Axis("points", 3, _MOST_POINTS), 2), most=(_MOST_POINTS, "points")),
        vertices=Values(INTEGERS, (clicks,), indexes=vertices),
        clicks=Values(FLOATS, (clicks, 2)),
        on_silhouette=Values(TRUTHS, (clicks,)),
        rotation=Maybe(Values(FLOATS, (3, 3), UNIT_VECTORS)),
    )
    return Record(
        Project,  # which checks the rest itself
        template=Values(FLOATS, (vertices, 3)),
        triangles=Values(INTEGERS, (Axis("triangles", 4, 100 * MAX_VERTICES), 3), indexes=vertices),
        outlines=Many(outline, Axis("outlines", 1, MAX_OUTLINES)),
    )


OUTLINES: "Form[Project]" = Form("outlines", Deferred(_project), _neutral)
