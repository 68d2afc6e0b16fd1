"""A template with its outlines: Cashman and Fitzgibbon's .fpj project, or masks and a table of points."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePath, PureWindowsPath

import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.collection import Entry, Sources, ending_in, list_files
from engine.formats.containers.files import NamedFile, Source, check_size, name_of, read_bytes
from engine.formats.images import IMAGE_SUFFIXES, read_image
from engine.formats.ordered_meshes import SUFFIXES, read_ordered_mesh
from engine.formats.tabular.points import plain_heading
from engine.formats.tabular.tables import Row, read_table, read_text, to_numbers
from engine.geometry.polygons import contours_of, signed_area
from engine.records.outline_project import MAX_OUTLINES, Outline, Project
from engine.wording import listed

MAX_PROJECT_BYTES = 10_000_000
_LINES_AN_IMAGE = 5
_POINTS_A_CURVE = 8
_COLUMNS = ("image", "vertex", "x", "y")

Line = tuple[int, str]


def read_outline_project(sources: Sources) -> Project:
    """From loose files, a folder or a zip: an OBJ or PLY template, with an .fpj file or with mask images.

    Masks may come with a table whose columns are image, vertex, x and y. Given just the path of an .fpj file,
    the template that it names is read from beside it.
    """
    if isinstance(sources, str | Path) and Path(sources).suffix.lower() == ".fpj":
        name, outlines = read_fpj(sources)
        return _project(Path(sources).with_name(name), outlines)
    entries = list_files(sources)
    meshes, projects = ending_in(entries, SUFFIXES), ending_in(entries, (".fpj",))
    if projects:
        name, outlines = read_fpj(_only(projects, ".fpj project"))
        named = [mesh for mesh in meshes if PurePath(mesh.name).name.lower() == name.lower()]
        return _project(_only(named or meshes, f"template mesh (the project names {name[:60]})"), outlines)
    template = _only(meshes, "template mesh (OBJ or PLY)")
    masks, tables = ending_in(entries, IMAGE_SUFFIXES), ending_in(entries, (".csv", ".tsv"))
    if not 1 <= len(masks) <= MAX_OUTLINES:
        raise InputError(
            f"There are {len(masks)} masks. With the template, choose an .fpj project or 1 to {MAX_OUTLINES} masks."
        )
    clicks = _read_clicks(_only(tables, "table of points"), masks) if tables else {}
    return _project(template, [_traced(mask, clicks.get(mask.name, np.zeros((0, 3)))) for mask in masks])


def read_fpj(source: Source) -> tuple[str, list[Outline]]:
    """The template's file name, and the outlines.

    After the lines `fpj`, `format ascii 1.0` and that name, each image has five: its name; width,height; a path
    of cubic curves; vertex:x:y:on_silhouette for each point; and a rotation vector, a shift and a scale.
    """
    name = name_of(source)
    text = read_text(NamedFile(name, read_bytes(source, MAX_PROJECT_BYTES)))
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if len(lines) < 3 or [line.lower().split() for _, line in lines[:2]] != [
        ["fpj"],
        ["format", "ascii", "1.0"],
    ]:
        raise InputError(
            f'{name} does not begin with "fpj", "format ascii 1.0" and the name of a mesh, a line each. '
            "Choose a project file of that format."
        )
    outlines: list[Outline] = []
    at = 3
    while at < len(lines):
        record = lines[at : at + _LINES_AN_IMAGE]
        if len(record) > 3 and ":" not in record[3][1]:  # the line of points is empty
            record = [*record[:3], (record[3][0], ""), record[3]]
            at -= 1
        if len(record) < _LINES_AN_IMAGE:
            raise InputError(
                f"{name} ends within the image that starts on line {record[0][0]}. Copy it again."
            )
        if len(outlines) == MAX_OUTLINES:
            raise InputError(f"{name} has over {MAX_OUTLINES} outlines. Split the project.")
        outlines.append(_record(name, record))
        at += _LINES_AN_IMAGE
    return PureWindowsPath(lines[2][1]).name or "template.ply", outlines


def _record(file: str, lines: Sequence[Line]) -> Outline:
    title, size, path, points, pose = lines

    def numbers(line: Line, text: str, count: int, expected: str, separator: str = ",") -> Array:
        try:
            values = np.array([float(cell) for cell in text.split(separator)])
        except ValueError:
            values = np.zeros(0)
        if len(values) != count or not (np.abs(values) < 1e9).all():
            raise InputError(
                f'Line {line[0]} of {file} has "{text[:40]}" where {expected} should be. Correct it.'
            )
        return values

    numbers(size, size[1], 2, "the image's width,height")
    # The L or R after the closing z says on which side the object lies, which the outline's area also tells.
    start, *curves = re.sub(r"[zZ]\s*[LR]?$", "", path[1]).split("C")
    ends = [numbers(path, start.removeprefix("M"), 2, "the path's start, Mx,y,")[None]]
    ends += [numbers(path, curve, 6, "a cubic curve's six numbers").reshape(3, 2) for curve in curves]
    expected = "vertex:x:y:on_silhouette"
    cells = points[1].split(",") if points[1] else []
    clicks = np.reshape([numbers(points, cell, 4, expected, ":") for cell in cells], (-1, 4))
    turn = numbers(pose, pose[1], 6, "the pose's six numbers")[:3]
    return Outline(
        title[1],
        _flattened(np.concatenate(ends)) - 0.5,  # the file counts from the image's corner, as SVG does
        _vertex_numbers(clicks[:, 0], f"Line {points[0]} of {file}"),
        clicks[:, 1:3] - 0.5,
        clicks[:, 3] != 0,
        np.diag([1, -1, -1]) @ Rotation.from_rotvec(turn).as_matrix(),  # the file's camera has y up
    )


def _flattened(controls: Array) -> Array:
    """Points along the cubic Bézier curves whose (3 n + 1, 2) control points share their ends."""
    along = np.arange(_POINTS_A_CURVE) / _POINTS_A_CURVE
    bernstein = np.column_stack(
        [(1 - along) ** 3, 3 * along * (1 - along) ** 2, 3 * along**2 * (1 - along), along**3]
    )
    curves = controls[np.arange(0, len(controls) - 1, 3)[:, None] + np.arange(4)]
    return np.concatenate([(bernstein @ curves).reshape(-1, 2), controls[-1:]])


def _vertex_numbers(values: Array, place: str) -> Array:
    if (values % 1).any():
        raise InputError(f"{place} has a vertex that is not a whole number. Count the vertices from 0.")
    return values.astype(int)


def _project(template: Source, outlines: Sequence[Outline]) -> Project:
    mesh = read_ordered_mesh(template)
    return Project(mesh.vertices, mesh.triangles, tuple(outlines))


def _only(entries: Sequence[Entry], what: str) -> NamedFile:
    if len(entries) != 1:
        found = listed([entry.name for entry in entries]) if entries else "none"
        raise InputError(
            f"One {what} is needed, and the files have {found}. Choose exactly one, with the rest."
        )
    check_size(entries[0].name, entries[0].size, MAX_PROJECT_BYTES)
    return entries[0].load()


def _traced(entry: Entry, clicks: Array) -> Outline:
    """The largest region that differs from the image's border."""
    image = read_image(entry.load())
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    difference = np.abs(image - np.median(border, axis=0)).reshape(*image.shape[:2], -1).max(2)
    if not difference.any():
        raise InputError(f"{entry.name} is blank. Give a mask with the object in one colour on another.")
    if np.mean((difference > 0.2 * difference.max()) & (difference < 0.8 * difference.max())) > 0.15:
        raise InputError(
            f"{entry.name} looks like a photo. Give a mask, with the object in one colour on another."
        )
    points = max(contours_of(difference > difference.max() / 2), key=signed_area).astype(float)
    vertices = _vertex_numbers(clicks[:, 0], f"The table's entry for {entry.name}")
    return Outline(entry.name, points).clicked(vertices, clicks[:, 1:])


def _read_clicks(file: NamedFile, masks: Sequence[Entry]) -> dict[str, Array]:
    """(k, 3) vertex, x and y by the mask's name, which the table may give without folder or suffix."""
    table = read_table(file)
    headings = [[plain_heading(cell) for cell in row.cells] for row in table.rows]
    top = next((at for at, cells in enumerate(headings) if set(_COLUMNS) <= set(cells)), None)
    if top is None:
        raise InputError(f"{file.name} lacks the headings {', '.join(_COLUMNS)}. Add them above its columns.")
    columns = [headings[top].index(column) for column in _COLUMNS]
    by_stem = {PurePath(mask.name).stem.lower(): mask.name for mask in masks}
    if len(by_stem) < len(masks):
        raise InputError("Two masks have the same name, so the table cannot tell them apart. Rename them.")
    owners, rows = [], []
    for row in table.rows[top + 1 :]:
        image, *cells = (row.cells[column] if column < len(row.cells) else "" for column in columns)
        path = PureWindowsPath(image.lower())
        owner = by_stem.get(path.name) or by_stem.get(path.stem)
        if owner is None:
            raise InputError(
                f'Line {row.line} of {file.name} names the mask "{image[:60]}", which is not among the files. '
                "Choose it too, or delete the line."
            )
        owners.append(owner)
        rows.append(Row(row.line, cells))
    values = to_numbers(table, rows) if rows else np.zeros((0, 3))
    return {owner: values[np.array(owners) == owner] for owner in set(owners)}
