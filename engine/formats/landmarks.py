"""Landmark files, as (x, y) in pixels from the centre of the top-left pixel."""

import re
from pathlib import PurePath

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.files import Source, name_of
from engine.formats.points import numeric_columns
from engine.formats.tables import Row, Table, parse_table, read_text, to_numbers

_PTS = re.compile(r"n_points\s*:\s*(\d{1,9})\s*\{([^}]*)", re.IGNORECASE)


def read_landmarks(source: Source) -> Array:
    """(n, 2) float64 from a .pts file, a Psychomorph .tem file or a table of x and y."""
    name = name_of(source)
    reader = {".pts": _read_pts, ".tem": _read_tem}.get(PurePath(name).suffix.lower(), _read_columns)
    return reader(read_text(source), name)


def _read_pts(text: str, name: str) -> Array:
    """A line "n_points: n", then the points in braces, counted from 1."""
    match = _PTS.search(text)
    if not match:
        raise InputError(f'{name} is not a .pts file. It needs "n_points:" and then the points in braces.')
    lines_above = "\n" * (len(text[: match.start(2)].splitlines()) - 1)  # keeps the line numbers true
    table = parse_table(lines_above + match[2], name) if match[2].strip() else Table(name, [], " ")
    return _declared_points(table, table.rows, int(match[1])) - 1


def _read_tem(text: str, name: str) -> Array:
    """A count, that many points, then the lines that join them, which begin with a count of their own."""
    table = parse_table(text, name)
    count, *rows = table.rows
    if len(count.cells) != 1 or not re.fullmatch(r"\d{1,9}", count.cells[0]):
        raise InputError(f"{name} is not a .tem file. Its first line must be the number of points.")
    stop = next((index for index, row in enumerate(rows) if len(row.cells) == 1), len(rows))
    return _declared_points(table, rows[:stop], int(count.cells[0]))


def _declared_points(table: Table, rows: list[Row], count: int) -> Array:
    if len(rows) != count or not count:
        raise InputError(f"{table.name} declares {count} points and holds {len(rows)}. Export it again.")
    for line, cells in rows:
        if len(cells) != 2:
            raise InputError(f"{table.name}, line {line}: {len(cells)} values. Give each point as x and y.")
    return to_numbers(table, rows)


def _read_columns(text: str, name: str) -> Array:
    """The columns headed x and y, or else the only two besides a running number."""
    numbers, headings = numeric_columns(parse_table(text, name))
    if "x" in headings and "y" in headings:
        return numbers[:, [headings.index("x"), headings.index("y")]]
    if numbers.shape[1] == 3 and (np.diff(numbers[:, 0]) == 1).all():
        return numbers[:, 1:]
    if numbers.shape[1] != 2:
        raise InputError(f"{name} has {numbers.shape[1]} columns of numbers. Head two of them x and y.")
    return numbers
