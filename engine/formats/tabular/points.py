"""Tables of coordinates."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeAlias

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of
from engine.formats.tabular.long_tables import Block, Middle, plain_numbers, sampled_table
from engine.formats.tabular.tables import (
    Row,
    Table,
    decimal_mark,
    is_missing,
    is_number,
    parse_pieces,
    read_text,
    to_numbers,
)
from engine.keywords import entry_point
from engine.parallel import parallel_map

_Pattern: TypeAlias = tuple[bool, ...]  # which cells of a row are numbers
_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|mean|average):?", re.IGNORECASE)
_NO_POINT = rf"^\s*([#%/]|({_SUMMARY.pattern})\s*$)"
_UNIT_ALONE = re.compile(r"[(\[]?(-?|px|[kcmµun]?m|ft|deg|°|s)[)\]]?", re.IGNORECASE)  # under the header
_UNIT = re.compile(r"(?<!\s)\s*[(\[].*|[ _](px|pixels?|[mc]?m)$")


@entry_point(fname="source")
def read_points(source: Source) -> Array:
    r"""Read the numeric columns of a table, without its titles, header, names and totals.

    source: the path of a text table with one point a row, such as a .csv, or a `NamedFile` that holds one in
        memory. The separator and the decimal mark are found from the text.

    Returns (n, columns) float64. Columns headed x, y and z are put in that order. A cell that is empty, NA, N/A
    or NaN gives NaN. Raises `InputError`, with the line's number, if a row does not fit the others.

    >>> import engine
    >>> from engine.formats.containers.files import NamedFile
    >>> engine.read_points(NamedFile("wells.csv", b"name,y,x\nnorth,2,1\nsouth,4,3")).tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """
    numbers, headings = numeric_columns(*sampled_table(read_text(source), name_of(source)))
    axes = [headings.index(axis) for axis in "xyz" if axis in headings]
    if axes != sorted(axes):
        numbers[:, sorted(axes)] = numbers[:, axes]
    return numbers


@dataclass(frozen=True)
class Body:
    """The rows of a table that are points."""

    table: Table
    header: list[str]
    rows: list[Row]
    columns: list[int]  # those of numbers
    width: int
    middle: Middle | None = None  # of a long table, whose `rows` are a sample

    def numbers(self, columns: list[int]) -> Array:
        """(rows, columns), with NaN where a cell has no value."""
        if not (middle := self.middle):
            return self._parsed(columns)
        telling = (self._split(middle, block) for block in middle.blocks_with_marks(self.table.delimiter))
        picked = (row for part in chain([self], telling) for row in part._picked(columns))
        decimal = decimal_mark(self.table, picked) or "."

        def read(block: Block) -> Array:
            plain = plain_numbers(middle.piece(block), self.table, columns, self.width, decimal, _NO_POINT)
            return self._split(middle, block)._parsed(columns, decimal) if plain is None else plain

        before = replace(self, rows=[row for row in self.rows if row.line < middle.lines.start])
        after = replace(self, rows=[row for row in self.rows if row.line >= middle.lines.stop])
        numbers, count = np.empty((len(self.rows) + len(middle.lines), len(columns))), 0
        first, last = (end._parsed(columns, decimal) for end in (before, after))
        for part in chain([first], parallel_map(read, middle.blocks), [last]):
            numbers[count : count + len(part)] = part
            count += len(part)
        return numbers[:count]

    def _split(self, middle: Middle, block: Block) -> "Body":
        table = parse_pieces([middle.piece(block)], self.table.name, self.table)
        rows = [row for row in _without_summaries(table) if row.cells != self.header]
        while rows and rows[-1].line > self.rows[-1].line and not any(map(is_number, rows[-1].cells)):
            rows.pop()  # a long footer
        return replace(self, table=table, rows=rows)

    def _parsed(self, columns: list[int], decimal: str = "") -> Array:
        numbers = to_numbers(self.table, self._picked(columns), missing=True, decimal=decimal)
        return numbers.reshape(-1, len(columns))

    def _picked(self, columns: list[int]) -> list[Row]:
        last = max(columns)
        return [self._cells_at(row, columns, last) for row in self.rows]

    def _cells_at(self, row: Row, columns: list[int], last: int) -> Row:
        cells = self.table.padded(row, self.width)
        beyond = cells[self.width :]
        # A remark such as "kerb 2" may be split at its spaces.
        if len(cells) <= last or (any(map(is_number, beyond)) and all(map(is_number, cells[last + 1 :]))):
            raise InputError(
                f"{self.table.name}, line {row.line}: {len(cells)} values where the other rows have "
                f"{self.width}. Correct or remove the row."
            )
        return Row(row.line, [cells[column] for column in columns])


def numeric_columns(table: Table, middle: Middle | None = None) -> tuple[Array, list[str]]:
    """The numbers, and their headings in lower case and without units (none if there is no header)."""
    body = find_body(table, middle)
    headings = [plain_heading(body.header[column]) for column in body.columns] if body.header else []
    return body.numbers(body.columns), headings


def find_body(table: Table, middle: Middle | None = None) -> Body:
    rows = _without_summaries(table)
    patterns = [tuple(map(is_number, row.cells)) for row in rows]
    if not any(map(any, patterns)):
        raise InputError(f"{table.name} has no points. Give one point a row, as numbers.")
    votes = middle.votes(rows) if middle else [1] * len(rows)
    patterns = _with_missing_cells(table, rows, patterns, votes)
    counts: Counter[_Pattern] = Counter()
    for pattern, vote in zip(patterns, votes, strict=True):
        counts[pattern] += vote * any(pattern)
    usual = max(counts, key=lambda pattern: (counts[pattern], sum(pattern)))
    header, start = _header_and_start(table.name, rows, patterns, usual)
    start += not any(patterns[start]) and all(map(_UNIT_ALONE.fullmatch, rows[start].cells))
    # A coordinate that is not a number is reported, where a name would be passed over.
    axes = [column for column, cell in enumerate(header) if plain_heading(cell) in ("x", "y", "z")]
    columns = [column for column, numeric in enumerate(usual) if numeric or column in axes]
    if header and not header[0] and usual[0] and len(columns) > 1:  # the row numbers that pandas and R write
        del columns[0]
    stop = max(index for index, pattern in enumerate(patterns) if any(pattern)) + 1
    points = [row for row in rows[start:stop] if row.cells != header]
    return Body(table, header, points, columns, len(usual), middle)


def _without_summaries(table: Table) -> list[Row]:
    return [row for row in table.rows if not _SUMMARY.fullmatch(row.cells[0])]


def plain_heading(cell: str) -> str:
    """In lower case and without its unit."""
    return _UNIT.sub("", cell.casefold())


def _header_and_start(
    name: str, rows: list[Row], patterns: list[_Pattern], usual: _Pattern
) -> tuple[list[str], int]:
    """The header, if any, and the first row of data. A faulty first row is data, so that it gets reported."""
    first_usual = patterns.index(usual)
    for index in reversed(range(first_usual)):
        line, cells = rows[index]
        if any(patterns[index]):
            continue
        if len(cells) >= len(usual):
            return cells, index + 1
        if {"x", "y"} <= {cell.casefold() for cell in cells} and len(cells) < sum(usual):
            raise InputError(
                f"{name}, line {line}: {len(cells)} headings stand over {len(usual)} values. Head every "
                "column; if the numbers have decimal commas, put semicolons between the columns."
            )
    first_number = usual.index(True)
    for index, pattern in enumerate(patterns[:first_usual]):
        is_named_point = sum(usual[1:]) >= 3 and pattern[1:4] == usual[1:4]  # CP1 among numbered ones
        if is_named_point or (len(pattern) > max(1, first_number) and pattern[first_number]):
            return [], index
    return [], first_usual


def _with_missing_cells(
    table: Table, rows: list[Row], patterns: list[_Pattern], votes: list[int]
) -> list[_Pattern]:
    """A cell with no value counts as a number in a column that has mostly numbers."""
    doubtful = (row for row, pattern in zip(rows, patterns, strict=True) if not all(pattern))
    if not table.open_ended and not any(is_missing(cell) for row in doubtful for cell in row.cells):
        return patterns
    numbers: Counter[int] = Counter()
    words: Counter[int] = Counter()
    for row, pattern, vote in zip(rows, patterns, votes, strict=True):
        if any(pattern):
            for column, cell in enumerate(row.cells):
                if not is_missing(cell):
                    (numbers if pattern[column] else words)[column] += vote
    numeric = {column for column, count in numbers.items() if count > words[column]}
    width = max(numeric, default=-1) + 1

    def filled(row: Row, pattern: _Pattern) -> _Pattern:
        cells = table.padded(row, width)
        gaps = {at for at, cell in enumerate(cells) if at in numeric and is_missing(cell)}
        # A title with empty cells beside it is no point; "NA,NA" is one.
        is_marked = gaps == numeric and any(cells[at] for at in gaps)
        if not gaps or not (any(pattern) or is_marked):
            return pattern
        return tuple(at in gaps or is_number(cell) for at, cell in enumerate(cells))

    return list(map(filled, rows, patterns))
