"""A long table, a block of lines at a time. A sample of its rows tells what the columns are.

Arrow reads a block that holds only plain rows. Any other is split as a short table is, so the two agree.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.formats.tabular.tables import (
    LARGEST,
    MISSING,
    Piece,
    Row,
    Table,
    is_comment,
    is_missing,
    parse_pieces,
    parse_table,
    swallows_rows,
)

_LONG = 100_000  # characters
_HEAD, _TAIL = 500, 4_000  # rows; characters
_BLOCKS, _LEAST_BLOCK, _SAMPLED_LINES = 150, 1_000, 2
_LONGEST_QUOTATION = 100  # lines
_MOST_RARE_COLUMNS = 50
# What a block must hold to change a sample's mind about the decimal mark, by delimiter.
_TELLING = {";": r"[.,]", ",": r'"[-+−]?[\d. ]*,\d|\.\d{3}\.', "": r",|\.\d{3}\."}
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())} | {"NaN"})


class Block(NamedTuple):
    line: int  # its first
    start: int
    stop: int


@dataclass(frozen=True)
class Middle:
    """All but the first and last lines of a text."""

    text: str
    blocks: list[Block]
    lines: range

    def piece(self, block: Block) -> Piece:
        return Piece(block.line, self.text[block.start : block.stop])

    def blocks_with_marks(self, delimiter: str) -> Iterator[Block]:
        """Those that may tell a decimal point from a decimal comma."""
        telling = re.compile(_TELLING.get(delimiter, _TELLING[""]))
        return (block for block in self.blocks if telling.search(self.text, block.start, block.stop))

    def is_quoted(self, place: int, delimiter: str) -> bool:
        """Whether it lies in a quoted cell. A mark within a cell, as for inches, opens none."""
        block = next(block for block in self.blocks if place < block.stop)
        quoted = re.compile(rf'(?:^|{re.escape(delimiter)}) *+"(?:[^"]++|"")*+"', re.MULTILINE)
        cells = quoted.finditer(self.text, block.start, block.stop)
        return any(cell.start() < place < cell.end() for cell in cells)

    def votes(self, rows: list[Row]) -> list[int]:
        """In proportion to how many of the table's rows each row of the sample stands for."""
        sampled = sum(row.line in self.lines for row in rows)
        return [len(self.lines) if row.line in self.lines else max(sampled, 1) for row in rows]


def sampled_table(text: str, name: str) -> tuple[Table, Middle | None]:
    """A short table whole; or a long one's first and last rows and some between, with its middle."""
    if len(text) <= _LONG:
        return parse_table(text, name), None
    if "\r" in text and text.count("\r") != text.count("\r\n"):
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    rows = (
        stop
        for start, stop in _lines(text, 0)
        if text[start:stop].strip() and not is_comment(text[start:stop])
    )
    start = _unquoted_end(text, 0, max(islice(rows, _HEAD), default=0))
    head, blocks, line = text[:start], [], text.count("\n", 0, start) + 1
    last, size = _end_of_values(text) - _TAIL, max(len(text) // _BLOCKS, _LEAST_BLOCK)
    while start < last:
        stop = _unquoted_end(text, start, min(start + size, last))
        blocks.append(Block(line, start, stop))
        line, start = line + text.count("\n", start, stop), stop
    if not blocks:
        return parse_table(text, name), None
    middle = Middle(text, blocks, range(blocks[0].line, line))
    spread = (Piece(block.line, _first_lines(text, block)) for block in blocks)
    return _with_rare_rows([Piece(1, head), *spread, Piece(line, text[start:])], middle, name), middle


def _with_rare_rows(pieces: list[Piece], middle: Middle, name: str) -> Table:
    """The table of that sample, and of a row for each column whose numbers the sample would miss."""
    text, searched, last = middle.text, middle.blocks[0].start, middle.blocks[-1].stop
    table = parse_pieces(pieces, name)
    for _ in range(_MOST_RARE_COLUMNS):
        pattern = _rare_number(table, middle)
        if not (found := pattern and pattern.search(text, searched, last)):
            break
        start, searched = found.span()
        if not middle.is_quoted(start, table.delimiter):
            row = Piece(text.count("\n", 0, start) + 1, text[start : _unquoted_end(text, start, searched)])
            pieces = sorted([*pieces, row])
            table = parse_pieces(pieces, name)
    return table


def _rare_number(table: Table, middle: Middle) -> re.Pattern[str] | None:
    """Matches a row with a number in a column that has no value in the sample."""
    rows = (row for row in table.rows if row.line in middle.lines)
    filled = {table.places[at] for row in rows for at, cell in enumerate(row.cells) if not is_missing(cell)}
    width, mark = max(filled, default=-1) + 1, re.escape(table.delimiter)
    cell = rf' *+(?:"[^"]*+"|[^{mark}\n]*+){mark}'
    skipped = [f"{{{place}}}" for place in range(width) if place not in filled][:_MOST_RARE_COLUMNS]
    skipped += [f"{{{width},}}?"] * bool(table.open_ended or table.places[-1] >= width)
    starts = "|".join(f"(?:{cell}){count}" for count in skipped)
    return re.compile(rf'^(?![#%/])(?:{starts}) *+"?[-+−]?\.?\d', re.MULTILINE) if skipped else None


def _end_of_values(text: str) -> int:
    """A spreadsheet may go on with any number of empty rows."""
    ends = range(len(text), 0, -_TAIL)
    return next((end for end in ends if text[max(end - _TAIL, 0) : end].strip("\r\n\t ,;|")), 0)


def _lines(text: str, start: int) -> Iterator[tuple[int, int]]:
    while start < len(text):
        yield start, (start := text.find("\n", start) + 1 or len(text))


def _unquoted_end(text: str, start: int, least: int) -> int:
    """The end of a line, from `least` on, at which no quotation that began after `start` is open."""
    ends = (stop for _, stop in islice(_lines(text, max(least - 1, start)), _LONGEST_QUOTATION))
    first = next(ends, len(text))
    if text.find('"', start, first) < 0 or text.count('"', start, first) % 2 == 0:
        return first
    return next((end for end in ends if text.count('"', first, end) % 2), first)


def _first_lines(text: str, block: Block) -> str:
    least = max(stop for _, stop in islice(_lines(text, block.start), _SAMPLED_LINES))
    return text[block.start : min(_unquoted_end(text, block.start, least), block.stop)]


def plain_numbers(
    piece: Piece, table: Table, columns: list[int], width: int, decimal: str, odd: str
) -> Array | None:
    """Those columns, or None unless each line is a row of plain numbers there and has nothing beyond `width`.

    odd: a pattern for the first cell of a row that is no point.
    """
    import pyarrow
    from pyarrow import compute, csv

    if decimal == table.delimiter:
        return None
    data = np.frombuffer(piece.text.encode(), np.uint8)
    if table.delimiter == " ":
        from engine.formats.tabular.spacing import single_spaced  # Numba is slow to import

        data = single_spaced(data)
    wanted = [f"f{table.places[column]}" for column in columns]
    kinds = {"f0": pyarrow.string()} | dict.fromkeys(wanted, pyarrow.float64())
    try:
        read = csv.read_csv(
            pyarrow.BufferReader(data),
            csv.ReadOptions(autogenerate_column_names=True, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(delimiter=table.delimiter, newlines_in_values='"' in piece.text),
            csv.ConvertOptions(column_types=kinds, null_values=_NULLS, decimal_point=decimal),
            memory_pool=pyarrow.system_memory_pool(),
        )
        numbers = np.asarray(read.select(wanted).combine_chunks().to_batches()[0].to_tensor(null_to_nan=True))
    except (pyarrow.ArrowException, KeyError, IndexError):
        return None
    beyond = read.columns[table.places[min(width, len(table.places)) - 1] + 1 :]
    has_long_cells = '"' in piece.text and len(read) < piece.text.count("\n")
    words = (column for column in read.columns if has_long_cells and column.type == pyarrow.string())
    is_plain = (
        not any(swallows_rows(cell, table.delimiter) for column in words for cell in column.to_pylist())
        and all(column.null_count == len(column) for column in beyond)
        and not np.abs(numbers).max(initial=0, where=numbers == numbers) > LARGEST
        and not (np.isnan(numbers.sum()) and np.isnan(numbers).all(axis=1).any())
        and (
            "f0" in wanted
            or not compute.any(compute.match_substring_regex(read["f0"], odd, ignore_case=True)).as_py()
        )
    )
    return numbers if is_plain else None
