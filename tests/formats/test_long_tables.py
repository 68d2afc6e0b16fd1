"""A long table is read a block at a time, and must give what the same rows give when each is split."""

import numpy as np
import pytest

from engine import InputError, read_points
from engine.formats.containers.files import NamedFile
from engine.formats.tabular import long_tables, points
from engine.formats.tabular.columns import read_xyz

ROWS = 9_000
POINTS = np.random.default_rng(0).normal(0, 900, (ROWS, 3)).round(3)


def commas(text):
    return text.replace(".", ",")


LAYOUTS = {
    "commas": ("x,y,z", "{1},{2},{3}".format),
    "no header": ("", "{1}\t{2}\t{3}".format),
    "all digits": ("# x y z", "{1:.18e} {2:.18e} {3:.18e}".format),
    "aligned": ("name  x  y  z", " P{:<6}{:12}{:12}{:12}  ".format),
    "spaced commas": ("x, y, z", "{1}, {2}, {3}".format),
    "German": ("Punkt;x;y;z", lambda *row: commas("P{};{};{};{}".format(*row))),
    "quoted decimal commas": ("x,y,z", lambda *row: ",".join(f'"{commas(str(cell))}"' for cell in row[1:])),
    "thousands": ("x;y;z", "{1:,};{2:,};{3:,}".format),
    "pandas": (",x,y,z", "{},{},{},{}".format),
    "empty columns": (",x,,y,z,,", ",{1},,{2},{3},,".format),
    "remarks": ("x,y,z,note", '{1},{2},{3},"well, {0}\nsecond line"'.format),
}


def table(layout, changes=(), newline="\n"):
    header, row = LAYOUTS[layout]
    lines = [row(number, *point) for number, point in enumerate(POINTS.tolist())]
    for at, line in changes:
        lines.insert(at, line)
    return NamedFile("long.csv", newline.join([header, *lines, ""]).encode())


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_planted_points(layout, newline):
    file = table(layout, newline=newline)
    assert len(file.data) > long_tables._LONG
    np.testing.assert_array_equal(read_points(file), POINTS)


@pytest.mark.parametrize(
    "layout", [name for name in LAYOUTS if "thousands" not in name and "quoted" not in name]
)
def test_plain_rows_are_not_split_one_by_one(layout, monkeypatch):
    monkeypatch.setattr(points, "parse_pieces", None)
    np.testing.assert_array_equal(read_xyz(table(layout)).values, POINTS)


@pytest.mark.parametrize("line", ["Subtotal;1;2;3", "# P1;1;2;3", ";;;", "", "Punkt;x;y;z"])
def test_a_row_in_the_middle_that_is_no_point_is_left_out(line):
    np.testing.assert_array_equal(read_points(table("German", [(4_444, line)])), POINTS)


@pytest.mark.parametrize("cell", ["", "NA", "#N/A", "nan", "3.4e38"])
def test_a_missing_value_in_the_middle_is_nan(cell):
    found = read_points(table("commas", [(4_444, f"1,{cell},2")]))
    np.testing.assert_array_equal(found, np.insert(POINTS, 4_444, (1, np.nan, 2), axis=0))


@pytest.mark.parametrize("line", ["1,2", "1,2,3,4", "1,two,3", "1,1e99,3", "1,inf,3"])
def test_a_faulty_row_in_the_middle_is_named_by_its_line(line):
    with pytest.raises(InputError, match="line 4446: "):
        read_points(table("commas", [(4_444, line)]))


def test_a_long_preamble_and_a_long_tail_of_empty_rows_change_nothing():
    data = b"# a line of the instrument's settings\n" * 4_000 + table("commas").data + b",,\n" * 50_000
    np.testing.assert_array_equal(read_points(NamedFile("long.csv", data)), POINTS)
