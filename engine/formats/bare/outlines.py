"""A template with its outlines, which are named after their files."""

from dataclasses import replace

from engine.formats.bare.form import Form
from engine.formats.bare.layout import FLOATS, INTEGERS, TRUTHS, Axis, Many, Maybe, Record, Text, Values
from engine.formats.bare.names import numbered
from engine.shape.outlines.project import MAX_OUTLINES, MAX_VERTICES, Outline, Project

_MOST_POINTS = 10_000_000  # of all outlines: more than the largest project file can describe
_VERTICES, _CLICKS = Axis("vertices", 4, MAX_VERTICES), Axis("clicks", 0, 100 * MAX_VERTICES)


def _neutral(project: Project) -> Project:
    pairs = zip(project.outlines, numbered("picture", len(project.outlines)), strict=True)
    return replace(project, outlines=tuple(replace(outline, name=name) for outline, name in pairs))


_OUTLINE = Record(
    Outline,
    name=Text(),
    points=Values(FLOATS, (Axis("points", 3, _MOST_POINTS), 2), most=(_MOST_POINTS, "points")),
    vertices=Values(INTEGERS, (_CLICKS,), indexes=_VERTICES),
    clicks=Values(FLOATS, (_CLICKS, 2)),
    on_silhouette=Values(TRUTHS, (_CLICKS,)),
    rotation=Maybe(Values(FLOATS, (3, 3), (-1.01, 1.01))),
)
_PROJECT = Record(
    Project,  # which checks the rest itself
    template=Values(FLOATS, (_VERTICES, 3)),
    triangles=Values(INTEGERS, (Axis("triangles", 4, 100 * MAX_VERTICES), 3), indexes=_VERTICES),
    outlines=Many(_OUTLINE, Axis("outlines", 1, MAX_OUTLINES)),
)

OUTLINES: Form[Project] = Form("outlines", _PROJECT, _neutral)
