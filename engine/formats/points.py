"""Tables of coordinates."""

from collections import Counter

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.files import Source
from engine.formats.tables import Row, Table, is_number, read_table, to_numbers


def read_points(source: Source) -> Array:
    """(n, columns) float64: the numeric columns of a table, without its titles, header and names."""
    return numeric_columns(read_table(source))[0]


def numeric_columns(table: Table) -> tuple[Array, list[str]]:
    """The numbers, and their columns' headings in lower case (empty if there is no header)."""
    patterns = [tuple(map(is_number, row.cells)) for row in table.rows]
    counts = Counter(pattern for pattern in patterns if any(pattern))
    if not counts:
        raise InputError(f"{table.name} has no points. Give one point a row, as numbers.")
    usual = max(counts, key=lambda pattern: (counts[pattern], sum(pattern)))
    columns = [column for column, numeric in enumerate(usual) if numeric]

    def is_data(pattern: tuple[bool, ...]) -> bool:
        """Also a faulty row, which must be reported rather than taken for a title."""
        numbers = sum(pattern[column] for column in columns if column < len(pattern))
        return numbers == len(columns) or (
            2 * numbers >= len(columns) and len(pattern) > 1 and pattern[columns[0] :][:1] == (True,)
        )

    def is_header(index: int) -> bool:
        return len(patterns[index]) >= len(usual) and not any(patterns[index])

    first_usual = patterns.index(usual)
    header_index = next((index for index in reversed(range(first_usual)) if is_header(index)), None)
    header = [] if header_index is None else table.rows[header_index].cells
    if header_index is None:
        start = next(index for index, pattern in enumerate(patterns) if is_data(pattern))
    else:
        start = header_index + 1
    stop = max(index for index, pattern in enumerate(patterns) if any(pattern)) + 1
    rows = [
        _numeric_cells(table, row, columns, len(usual))
        for row in table.rows[start:stop]
        if row.cells != header
    ]
    return to_numbers(table, rows), [header[column].casefold() for column in columns] if header else []


def _numeric_cells(table: Table, row: Row, columns: list[int], width: int) -> Row:
    if len(row.cells) <= columns[-1] or any(map(is_number, row.cells[width:])):
        raise InputError(
            f"{table.name}, line {row.line}: {len(row.cells)} values where the other rows have {width}. "
            "Correct or remove the row."
        )
    return Row(row.line, [row.cells[column] for column in columns])
