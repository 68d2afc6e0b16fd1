"""Delimited text as people and spreadsheets save it: the one reader, and the one writer."""

import csv
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, decode_text, name_of, read_bytes

MAX_TEXT_BYTES = 100_000_000
LARGEST = 1e30
_NO_DATA = (1.7e38, 3.41e38)  # Surfer's blank, and GDAL's: the end of float32's range
_SAMPLED_ROWS = 200
# A spreadsheet's errors are not comments.
_COMMENT = re.compile(r"\s*(#(?!(?i:N/?A)\b|(DIV/0|VALUE|REF|NUM|NULL)!|NAME\?)|%|//)")
_NUMBER = re.compile(r"[-+−]?(\d[\d.,'’ \xa0\u202f]*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_NANS = ("nan", "-nan", "+nan", "nan(ind)", "-nan(ind)")
MISSING = frozenset(["", "na", "n/a", "#n/a", "#na", "<na>", "null", "none", *_NANS])
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS_SPACE = re.compile(r"(?<=\d)['’ \xa0\u202f](?=\d{3}(?!\d))")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([.,]\d*)?") for mark in ".,"}


class Row(NamedTuple):
    line: int  # counted from 1
    cells: list[str]


class Piece(NamedTuple):
    """Some whole lines of a text."""

    line: int  # its first
    text: str


@dataclass(frozen=True)
class Table:
    """The rows that are neither empty nor comments, titles included, without columns that are empty."""

    name: str
    rows: list[Row]
    delimiter: str
    open_ended: frozenset[int] = frozenset()  # the lines that end in empty cells, which their rows leave out
    places: Sequence[int] = ()  # of its columns among the file's

    def padded(self, row: Row, width: int) -> list[str]:
        """The row's cells with the empty ones at its end. A row that was cut short stays short."""
        return row.cells + [""] * (width - len(row.cells)) if row.line in self.open_ended else row.cells


class _OpenQuotationError(Exception):
    """With the line on which its row begins."""


def read_text(source: Source) -> str:
    return decode_text(read_bytes(source, MAX_TEXT_BYTES), name_of(source))


def read_table(source: Source) -> Table:
    """A table separated by tabs, semicolons, bars, commas or spaces."""
    return parse_table(read_text(source), name_of(source))


def parse_table(text: str, name: str) -> Table:
    return parse_pieces([Piece(1, text)], name)


def parse_pieces(pieces: Sequence[Piece], name: str, like: Table | None = None) -> Table:
    """like: the table whose delimiter and columns these have."""
    delimiter = like.delimiter if like else _find_delimiter(pieces[0].text)
    open_ended: set[int] = set()
    try:
        rows = [row for piece in pieces for row in _split(piece.text, delimiter, open_ended, piece.line)]
    except _OpenQuotationError as error:
        raise InputError(
            f"{name}, line {error}: a cell runs on too far. Close or remove its quotation mark."
        ) from error
    if not (rows or like):
        raise InputError(f"{name} has no rows. Choose a file with one row a line.")
    used = sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})
    if like:
        used = [*like.places, *(column for column in used if column > like.places[-1])]
    if used[-1] >= len(used):
        rows = [
            Row(line, [cells[at] for at in used[: bisect_left(used, len(cells))]]) for line, cells in rows
        ]
    return Table(name, [row for row in rows if row.cells], delimiter, frozenset(open_ended), used)


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def swallows_rows(cell: str, delimiter: str) -> bool:
    """Whether a quoted cell of several lines holds numbers side by side, as after a stray quotation mark."""
    lines = cell.splitlines() if "\n" in cell else ()
    numbers = (map(_is_simple_number, filter(None, map(str.strip, line.split(delimiter)))) for line in lines)
    return any(all(pair) for line in numbers for pair in pairwise(line))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Empty, or what R, NumPy, pandas, databases and spreadsheets write for no value."""
    return cell.lower() in MISSING


def to_numbers(table: Table, rows: Sequence[Row], *, missing: bool = False, decimal: str = "") -> Array:
    """(rows, columns) float64 from rows of equal length, with a decimal point or comma throughout.

    With `missing`, a cell that has no value is NaN; without, it is refused.
    """
    decimal = decimal or decimal_mark(table, rows) or "."
    thousands = "," if decimal == "." else "."

    def number(cell: str, line: int) -> float:
        if decimal == "." and _PLAIN_NUMBER.fullmatch(cell):
            return float(cell)
        if missing and is_missing(cell):
            return np.nan
        plain = _THOUSANDS_SPACE.sub("", cell).replace("−", "-")
        if _GROUPED[thousands].fullmatch(plain):
            plain = plain.replace(thousands, "")
        if thousands in plain or not _PLAIN_NUMBER.fullmatch(plain := plain.replace(decimal, ".")):
            found = f'"{cell[:40]}"' if cell else "an empty cell"
            raise InputError(
                f"{table.name}, line {line}: {found} is not a number like 12{decimal}5. "
                "Correct it or remove the row."
            )
        return float(plain)

    numbers = np.array([[number(cell, line) for cell in cells] for line, cells in rows], np.float64)
    if missing:
        numbers[(_NO_DATA[0] < np.abs(numbers)) & (np.abs(numbers) < _NO_DATA[1])] = np.nan
    for row, column in np.argwhere(np.abs(numbers) > LARGEST)[:1]:
        line, cells = rows[row]
        raise InputError(
            f'{table.name}, line {line}: "{cells[column][:40]}" is too large. Correct it or remove the row.'
        )
    return numbers


def encode_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that would run as a formula gets a leading apostrophe."""
    text = StringIO()
    csv.writer(text).writerows([_defused(cell) for cell in row] for row in (header, *rows))
    return text.getvalue().encode("utf-8-sig")


def _is_formula(text: str) -> bool:
    return text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text)


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _is_formula(cell) else cell


def _restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _split(text: str, delimiter: str, open_ended: set[int], first_line: int = 1) -> Iterator[Row]:
    lines = ("\n" if is_comment(line) else line for line in StringIO(text + "\n", newline=None))
    if delimiter == " ":
        lines = (line.replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    has_quotes, last_line = '"' in text, first_line - 1
    try:
        for raw in reader:
            if has_quotes and any(swallows_rows(cell, delimiter) for cell in raw):
                raise _OpenQuotationError(last_line + 1)
            cells, last_line = [_restored(cell.strip()) for cell in raw], first_line - 1 + reader.line_num
            while cells and not cells[-1]:
                cells.pop()
                if delimiter != " ":
                    open_ended.add(last_line)
            if cells:
                yield Row(last_line, cells)
    except csv.Error as error:  # a cell of over 131,072 characters
        raise _OpenQuotationError(last_line + 1) from error


def _is_simple_number(cell: str) -> bool:
    return bool(_PLAIN_NUMBER.fullmatch(cell.replace(",", "."))) or (cell != "" and is_missing(cell))


def _find_delimiter(text: str) -> str:
    """The one that splits the most rows alike. Commas come late, since they are also decimal marks."""

    def agreement(delimiter: str) -> tuple[int, int]:
        rows: list[list[str]] = []
        with suppress(_OpenQuotationError):
            rows.extend(row.cells for row in islice(_split(text[:200_000], delimiter, set()), _SAMPLED_ROWS))
        numeric = sum(len(cells) > 1 and all(map(_is_simple_number, cells)) for cells in rows)
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        return numeric, max(widths.values(), default=0)

    scores = {delimiter: agreement(delimiter) for delimiter in "\t;|, "}
    most_numeric, most_alike = (max(column) for column in zip(*scores.values(), strict=True))
    # Half is enough: a title, or a decimal comma in every row, must not outvote the true delimiter.
    if 2 * most_numeric >= most_alike > 0:
        return next(delimiter for delimiter, score in scores.items() if 2 * score[0] >= most_numeric)
    return next(delimiter for delimiter, score in scores.items() if 2 * score[1] >= most_alike)


def decimal_mark(table: Table, rows: Iterable[Row]) -> str:
    """The first value that can be read only one way decides for the whole table. Empty if none has a mark."""
    doubtful: dict[str, tuple[int, str]] = {}
    for line, cells in rows:
        for cell in cells:
            marks = [character for character in cell if character in ".,"]
            if not marks or not is_number(cell):
                continue
            if len(marks) > 1:
                return marks[-1] if marks[0] != marks[-1] else ".,".replace(marks[0], "")
            if not _GROUPED[marks[0]].fullmatch(cell):
                return marks[0]
            doubtful.setdefault(marks[0], (line, cell))
    if "," in doubtful or (doubtful and table.delimiter == ";"):
        line, cell = doubtful.get(",") or doubtful["."]
        raise InputError(
            f'{table.name}, line {line}: "{cell}" could have a decimal mark or a thousands separator. '
            "Save the table with commas between columns, decimal points and no thousands separators."
        )
    return "." if doubtful else ""
