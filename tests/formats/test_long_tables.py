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


def of_rows(header, row):
    lines = (row(number, *np.abs(point) % 900 + 1) for number, point in enumerate(POINTS))
    return "\n".join([header, *lines, ""])


UNLIKE_THEIR_SAMPLE = {
    "names late": ("name,x,y,z", lambda n, *xyz: "T" * (n > 600) + "{},{},{},{}".format(n, *xyz), 3),
    "a rare column": ("x,y,depth,z", lambda n, x, y, z: f"{x},{y},{'4.5' * (n == 4_444)},{z}", 4),
    "a rare column after an inch mark": (
        "x,y,depth,z,note",
        lambda n, x, y, z: (
            f"{x},{y},{'4.5' * (n == 4_444)},{z}," + ('12" pipe' if n in (2_222, 4_440, 4_442) else "a")
        ),
        4,
    ),
    "a rare last column": ("", lambda n, x, y, z: f"{x},{y},{z},{'4.5' * (n == 4_444)}", 4),
    "mostly NA": ("x y d z", lambda n, x, y, z: f" {x}  {y} {4.5 if n == 4_444 else 'NA'} {z}", 4),
    "thousands": (
        "x;y;z",
        lambda n, x, y, _: f"{x:.0f};{y:.0f};" + {3_333: "1.250", 4_444: "1,5"}.get(n, "777777"),
        3,
    ),
    "one telling comma": ("x;y", lambda n, x, y, _: commas(f"{x:.3f};{0.512 if n == 4_444 else y:.3f}"), 2),
    "a long footer": ("x,y,z", lambda n, x, y, z: f"{x},{y},{z}" if n < 8_000 else "About the instrument", 3),
    "words for no value": (
        "x,y,z",
        lambda n, x, y, z: {3_333: "#NA", 4_444: "-nan(ind)"}.get(n, f"{x}") + f",{y},{z}",
        3,
    ),
}


@pytest.mark.parametrize("case", UNLIKE_THEIR_SAMPLE)
def test_rows_that_the_sample_misses_count_as_in_a_short_table(case, monkeypatch):
    header, row, width = UNLIKE_THEIR_SAMPLE[case]
    file = NamedFile("long.csv", of_rows(header, row).encode())
    found = read_points(file)
    assert len(file.data) > long_tables._LONG
    assert found.shape == (8_000 if "footer" in case else ROWS, width)
    monkeypatch.setattr(long_tables, "_LONG", np.inf)
    np.testing.assert_array_equal(found, read_points(file))


@pytest.mark.parametrize("rows", [9, ROWS])
@pytest.mark.parametrize("strays", [(-5,), (-5, -3), (-1,), (0.5,), (0.5, 0.5002)])
def test_a_stray_quotation_mark_is_named_and_swallows_no_rows(rows, strays):
    lines = [f"P{number},{number}.5,2.25,3.75" for number in range(rows)]
    places = sorted({int(at * rows) if at > 0 else rows + at for at in strays})
    for place in places:
        lines[place] = f'"{lines[place]}'
    with pytest.raises(InputError, match=f"line {places[0] + 2}: .* quotation mark"):
        read_points(NamedFile("wells.csv", "\n".join(["name,x,y,z", *lines]).encode()))
