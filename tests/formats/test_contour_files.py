import json
from xml.etree import ElementTree

import numpy as np
import pytest
from shapely.geometry import shape

from engine.formats.containers.files import NamedFile
from engine.formats.contour_files import encode_contours_csv, encode_geojson, encode_svg
from engine.formats.tabular.points import read_points


def square(low, high):
    return np.array([[low, low], [high, low], [high, high], [low, high]]) - 0.5


NESTED = [square(2, 8)[::-1], square(4, 6), square(0, 10), square(20, 23)]
LINE = np.array([[1.125, 2.375], [-3.5, 4]])


def features(*arguments, **options):
    return json.loads(encode_geojson(*arguments, **options))["features"]


@pytest.mark.parametrize("direction", [1, -1])
def test_holes_go_to_their_outlines(direction):
    polygons = [shape(feature["geometry"]) for feature in features([ring[::direction] for ring in NESTED])]
    assert [polygon.area for polygon in polygons] == [64, 9, 4]
    assert all(polygon.is_valid and polygon.exterior.is_ccw for polygon in polygons)
    assert polygons[0].bounds == (0, 0, 10, 10)


def test_frames_and_open_contours_stay_apart():
    found = features([NESTED[2], NESTED[0], LINE], [True, True, False], frames=np.arange(3))
    assert [feature["geometry"]["type"] for feature in found] == ["Polygon", "Polygon", "LineString"]
    assert [feature["properties"]["frame"] for feature in found] == [0, 1, 2]
    assert features([]) == []


def test_csv_reads_back():
    np.testing.assert_array_equal(read_points(NamedFile("a.csv", encode_contours_csv([LINE]))), LINE)
    table = read_points(
        NamedFile("a.csv", encode_contours_csv([LINE, NESTED[0]], [False, True], frames=[3, 3]))
    )
    assert table[[0, -1], 2:].tolist() == [[0, 0, 3], [1, 1, 3]]


def test_svg_counts_from_the_corner():
    svg = ElementTree.fromstring(encode_svg([square(0, 2), LINE], (30, 40), [True, False]))
    assert svg.get("viewBox") == "0 0 40 30"
    paths = [path.get("d") for path in svg.findall(".//{*}path")]
    assert paths == ["M0.0,0.0L2.0,0.0L2.0,2.0L0.0,2.0Z", "M1.625,2.875L-3.0,4.5"]
