"""Files that may hold the landmarks of many images: TPS (Rohlf's tpsDig) and tables."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.images import IMAGE_SUFFIXES
from engine.formats.tabular.points import numeric_columns, plain_heading
from engine.formats.tabular.tables import Row, Table, to_numbers
from engine.wording import listed, natural_key

GUESSED = "guessed"  # the source of landmarks that a model found and nobody has checked

_KEYWORD = re.compile(r"\s*([a-z]\w*)\s*=(.*)", re.IGNORECASE)
_COORDINATE = re.compile(r"([xy])[ _.]?(\d+)|(.+)[ _.]([xy])|(.*\d)([xy])")
_NAME_HEADING = re.compile(r"(image|img|file|photo|picture|specimen)[ _]?(name|id|path)?")


class Specimen(NamedTuple):
    image: str  # as the file names it; empty if it does not
    points: Array  # (n, 2)
    axes: Literal["pixels", "fractions", "upwards"] = "pixels"
    guessed: bool = False

    @property
    def stem(self) -> str:
        path = PureWindowsPath(self.image)  # which splits at either kind of slash
        return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name

    def in_pixels(self, image_shape: Sequence[int]) -> Array:
        height, width = image_shape[:2]
        if self.axes == "upwards":
            return self.points * (1, -1) + (0, height - 1)
        return self.points * (width, height) if self.axes == "fractions" else self.points


def tps_specimens(text: str, name: str) -> list[Specimen]:
    """Each "LM=" starts a specimen, and the points of its curves follow its landmarks.

    Coordinates are pixels, y upwards, and `-1 -1` is missing. SCALE only says how long a pixel is.
    """
    records: list[tuple[dict[str, str], list[Row], list[int]]] = []
    for line, content in enumerate(text.splitlines(), 1):
        if match := _KEYWORD.match(content):
            keyword, value = match[1].upper(), match[2].strip()
            if keyword == "LM3":
                raise InputError(f"{name} holds points in 3D. Give landmarks marked on pictures.")
            if keyword == "LM":
                records.append(({}, [], []))
            if records:
                records[-1][0][keyword] = value
                if keyword in ("LM", "POINTS"):
                    if not re.fullmatch(r"\d{1,9}", value):
                        raise InputError(f"{name}, line {line}: {keyword}= needs a count. Export it again.")
                    records[-1][2].append(int(value))
        elif records and (cells := content.split()) and not cells[0].startswith("#"):
            if len(cells) != 2:
                raise InputError(f"{name}, line {line}: {len(cells)} values. Give each point as x and y.")
            records[-1][1].append(Row(line, cells))
    specimens = []
    for number, (fields, rows, counts) in enumerate(records, 1):
        if len(rows) != sum(counts):
            raise InputError(
                f"{name}, specimen {number}, declares {sum(counts)} points and holds {len(rows)}. Export it again."
            )
        if rows:  # tpsUtil lists the images that are still to be marked with LM=0
            points = to_numbers(Table(name, rows, " "), rows)
            points[(points == -1).all(axis=1)] = np.nan
            image, guessed = fields.get("IMAGE") or fields.get("ID", ""), fields.get("COMMENT") == GUESSED
            specimens.append(Specimen(image, points, "upwards", guessed))
    if not specimens:
        raise InputError(f'{name} holds 0 points. A TPS file needs "LM=" with a count, and then the points.')
    return specimens


def table_specimens(table: Table) -> list[Specimen]:
    """From a row an image (name, x1, y1, x2, ...), a row a point (name, x, y), or one image's x and y."""
    for index, (_, cells) in enumerate(table.rows[:20]):
        headings = [plain_heading(cell) for cell in cells]
        body = [row for row in table.rows[index + 1 :] if row.cells != cells]
        if len(pairs := _coordinate_columns(table.name, headings)) >= 2:
            if headings[pairs[0][0]].replace("x", "z") in headings:
                raise InputError(f"{table.name} holds points in 3D. Give landmarks marked on pictures.")
            return _specimens(table, body, headings, [column for pair in pairs for column in pair])
        if "x" in headings and "y" in headings and _name_column(headings, body) is not None:
            return _specimens(table, body, headings, [headings.index("x"), headings.index("y")])
    first = table.rows[0].cells
    if len(first) >= 7 and len(first) % 2 and _is_image_name(first[0]):
        return _specimens(table, table.rows, [""] * len(first), list(range(1, len(first))))
    return [Specimen("", _one_shape(table))]


def _is_image_name(cell: str) -> bool:
    return cell.lower().endswith(IMAGE_SUFFIXES)


def _coordinate_columns(name: str, headings: list[str]) -> list[tuple[int, int]]:
    """Pairs of columns headed like x1 and y1, or nose_x and nose_y. Numbered ones are put in order."""
    found: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for column, heading in enumerate(headings):
        if match := _COORDINATE.fullmatch(heading):
            found[match[2] or match[3] or match[5]][match[1] or match[4] or match[6]] = column
    labels = sorted(found, key=natural_key) if all(label[-1].isdigit() for label in found) else list(found)
    pairs = [(found[label]["x"], found[label]["y"]) for label in labels if len(found[label]) == 2]
    if len(pairs) >= 2 and (single := [label for label in labels if len(found[label]) == 1]):
        raise InputError(f"{name} lacks the x or the y column of landmark {listed(single)}. Give both.")
    return pairs


def _name_column(headings: list[str], body: list[Row]) -> int | None:
    named = [column for column, cell in enumerate(body[0].cells if body else ()) if _is_image_name(cell)]
    named += [column for column, heading in enumerate(headings) if _NAME_HEADING.fullmatch(heading)]
    return named[0] if named else None


def _specimens(table: Table, body: list[Row], headings: list[str], columns: list[int]) -> list[Specimen]:
    """The rows that name one image are joined, in the order of the table."""
    body = [row for row in body if row.cells[0].casefold().rstrip(":") not in ("total", "sum", "mean")]
    if not body:
        raise InputError(f"{table.name} holds 0 points. Give them in rows under the headings.")
    named = _name_column(headings, body)
    if named is None and 0 not in columns:
        named = 0
    for line, cells in body:
        if not max(*columns, named or 0) < len(cells) <= len(headings):
            raise InputError(
                f"{table.name}, line {line}: {len(cells)} values where there should be {len(headings)}. "
                "Correct or remove the row."
            )
    numbers = to_numbers(table, [Row(line, [cells[column] for column in columns]) for line, cells in body])
    images = ["" if named is None else row.cells[named] for row in body]
    if len(columns) > 2:
        rows = zip(images, numbers, body, strict=True)
        return [
            Specimen(
                image,
                points.reshape(-1, 2),
                guessed=("source", GUESSED) in zip(headings, row.cells, strict=False),
            )
            for image, points, row in rows
        ]
    grouped = defaultdict(list)
    for image, point in zip(images, numbers, strict=True):
        grouped[image].append(point)
    return [Specimen(image, np.array(points)) for image, points in grouped.items()]


def _one_shape(table: Table) -> Array:
    """The columns headed x and y, or else the only two besides a running number."""
    numbers, headings = numeric_columns(table)
    if "x" in headings and "y" in headings:
        return numbers[:, [headings.index("x"), headings.index("y")]]
    if numbers.shape[1] == 3 and (np.diff(numbers[:, 0]) == 1).all():
        return numbers[:, 1:]
    if numbers.shape[1] != 2:
        raise InputError(f"{table.name} has {numbers.shape[1]} columns of numbers. Head two of them x and y.")
    return numbers
