"""Which columns of a table are x, y and z."""

import re
from dataclasses import replace
from io import StringIO
from itertools import islice

import numpy as np

from engine.arrays import Array
from engine.choices import choose, note, preview
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of
from engine.formats.tabular import headings
from engine.formats.tabular.long_tables import sampled_table
from engine.formats.tabular.points import Body, find_body
from engine.formats.tabular.tables import Row, is_missing, is_number, read_text
from engine.records.heights import Heights, MapSystem, degree_in_metres
from engine.units import millimetres_in
from engine.values import measured
from engine.wording import counted

_AXES = {"x": "x (east)", "y": "y (north)", "z": "z (height)"}
_GROUND = {"lengths": "Lengths", "degrees": "Longitude and latitude"}
_SAMPLED_ROWS = 500
_MOST_TITLES, _MOST_OPTIONS = 100, 200


def read_xyz(source: Source, *, one_unit: bool = False) -> Heights:
    """The points that have all three coordinates. Degrees become lengths, in the heights' unit or in metres.

    one_unit: whether y and z are converted to the unit of x, where the headings name different ones.
    """
    text = read_text(source)
    body = find_body(*sampled_table(text, name_of(source)))
    body = replace(body, header=_header(body, text))
    names = [*body.header, *[""] * (body.width - len(body.header))]
    columns = _chosen(body, names, _guess(body, names))
    points = body.numbers(columns)
    points[:, 2] = measured(points[:, 2])
    known = np.isfinite(points).all(1)
    if not known.any():
        raise InputError(f"{body.table.name} has no row with all of x, y and z. Fill them in.")
    if not known.all():
        note(f"Left out {counted(int((~known).sum()), 'point')} with a missing value.")
    points, titles = points[known], [names[column] for column in columns]
    units = [headings.unit_in(title) for title in titles]
    if _is_in_degrees(points, titles):
        return _to_scale(points, units[2])
    sizes = np.array([millimetres_in(unit) or np.nan for unit in units])
    if one_unit and np.ptp(sizes) > 0:
        note(f"Converted y and z to {units[0]}, the unit of x.")
        return Heights(points * sizes / sizes[0], unit=units[0])
    return Heights(points, unit=units[2])


def _header(body: Body, text: str) -> list[str]:
    """It may stand over a row of units, or in a comment, as NumPy and CloudCompare write it."""
    lines = list(islice(StringIO(text[:200_000], newline=None), min(body.rows[0].line - 1, _MOST_TITLES)))
    split = {row.line: row.cells for row in body.table.rows[:_MOST_TITLES]}
    delimiter = body.table.delimiter
    for number, line in reversed(list(enumerate(lines, 1))):
        bare = line.lstrip("#%/ ").strip()
        if number in split and delimiter != " ":
            cells = split[number]
        elif delimiter in bare.replace(" ", ""):
            cells = [cell.strip(' "') for cell in bare.split(delimiter)]
        else:  # a unit in brackets belongs to the word before it
            cells = [
                cell.strip('",') for cell in re.findall(r'"[^"]*"|\S+(?:\s+[(\[][^()\[\]]*[)\]])?', bare)
            ]
        fits = len(cells) == body.width or (
            number in split and delimiter != " " and len(cells) > body.columns[-1]
        )
        if fits and headings.ground_columns(cells, range(len(cells))):
            return cells
    return body.header


def _guess(body: Body, names: list[str]) -> list[int]:
    filled = {
        at for row in body.rows[:_SAMPLED_ROWS] for at, cell in enumerate(row.cells) if not is_missing(cell)
    }
    # A coordinate that is not a number is reported, where a name would be passed over.
    ground = headings.ground_columns(names, body.columns) or headings.ground_columns(names, filled)
    rest = [column for column in body.columns if column not in (ground or ())]
    height = headings.height_column(names, rest)
    rest = [column for column in rest if column != height and not headings.is_count(names[column])]
    wanted = 2 * (ground is None) + (height is None)
    if (
        len(rest) > wanted > 0
        and _counts_points(body.rows[:_SAMPLED_ROWS], rest)
        and rest[0] < min(ground or rest[1:])
    ):
        del rest[0]
    if len(rest) < wanted:
        found = counted(3 - wanted + len(rest), "column")
        raise InputError(f"{body.table.name} has {found} of coordinates. Give x, y and a height.")
    if ground is None:
        ground, rest = _unheaded_ground(body, rest[0], rest[1]), rest[2:]
    if height is None:
        height = next((column for column in rest if column > max(ground)), rest[0])
    return [*ground, height]


def _counts_points(rows: list[Row], columns: list[int]) -> bool:
    """Whether the first of the columns holds whole numbers that hardly repeat, as an x on a grid would."""
    first, second = ([row.cells[at] for row in rows if at < len(row.cells)] for at in columns[:2])
    numbers = [cell for cell in first if is_number(cell)]
    whole = [re.fullmatch(r"(\d{1,15})([.,]0*)?|\d\.\d+e\+\d\d?", cell) for cell in numbers]
    values = np.array([float(match[1] or match[0]) for match in whole if match])
    if len(values) < max(len(numbers), 2) or (values % 1).any() or len(set(values)) < 0.9 * len(values):
        return False
    return bool(np.median(np.diff(values)) == 1) or not all(cell.lstrip("-").isdecimal() for cell in second)


def _unheaded_ground(body: Body, first: int, second: int) -> tuple[int, int]:
    """After a point's name, surveyors write either the northing or the easting. Only UTM's sizes tell which."""
    if body.header or first == 0:
        return first, second
    sample = replace(body, rows=body.rows[:_SAMPLED_ROWS], middle=None).numbers([first, second])
    one, other = np.fmax.reduce(sample)
    north_first = 1e6 < one < 1e7 and 1e5 < other < 9e5
    order = "northing, easting" if north_first else "easting, northing"
    note(f"The table has no headings. Read it as point, {order}, height; exchange x and y if that is wrong.")
    return (second, first) if north_first else (first, second)


def _chosen(body: Body, names: list[str], guesses: list[int]) -> list[int]:
    titles = [name or f"Column {column + 1}" for column, name in enumerate(names)]
    preview(titles, (row.cells for row in body.rows))
    options = {str(at + 1): titles[at][:40] for at in sorted({*body.columns[:_MOST_OPTIONS], *guesses})}

    def ask(usual: list[int]) -> list[int]:
        pairs = zip(_AXES.items(), usual, strict=True)
        return [int(choose(key, label, options, str(at + 1))) - 1 for (key, label), at in pairs]

    # An axis whose column is given to another takes the one that is left, so one answer exchanges two.
    taken = ask(guesses)
    freed = [column for column in guesses if column not in taken]
    pairs = zip(guesses, taken, strict=True)
    taken = ask([freed.pop() if was == now and taken.count(now) > 1 else was for was, now in pairs])
    if twice := [titles[column] for column in taken if taken.count(column) > 1]:
        raise InputError(f"{twice[0][:40]} is chosen for two axes. Give the other axis another column first.")
    return taken


def _is_in_degrees(points: Array, titles: list[str]) -> bool:
    if (np.abs(points[:, :2]) > (360, 90)).any() or headings.unit_in(titles[0]):
        return False
    named = headings.is_headed(titles[0], headings.LONGITUDE) and headings.is_headed(
        titles[1], headings.LATITUDE
    )
    return choose("ground", "x and y are", _GROUND, "degrees" if named else "lengths") == "degrees"


def _to_scale(points: Array, unit: str) -> Heights:
    """True at the middle latitude. The map is linear, so a grid of lengths is also a grid of degrees."""
    for start in (0, -180):  # across the date line, or across Greenwich when counted to 360
        if np.ptp(wrapped := (points[:, 0] - start) % 360 + start) < np.ptp(points[:, 0]) - 180:
            points[:, 0] = wrapped
    east, north = degree_in_metres((points[:, 1].min() + points[:, 1].max()) / 2)
    metres = (millimetres_in(unit) or 1000) / 1000
    degree = east / metres, north / metres
    note(
        f"Drawn to scale: a degree is {degree[0]:,.0f} {unit or 'm'} to the east, and {degree[1]:,.0f} to the north."
    )
    return Heights(points * (*degree, 1), system=MapSystem(degree), unit=unit)
