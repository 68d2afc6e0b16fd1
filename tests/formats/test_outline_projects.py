import numpy as np
import pytest
import trimesh

from engine.deformable.contours import signed_area
from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.formats.mesh_files import encode_mesh
from engine.formats.outline_projects import read_fpj, read_outline_project

BALL = trimesh.creation.icosahedron()
TEMPLATE = NamedFile("ball.ply", encode_mesh(BALL.vertices, BALL.faces, "ply"))
SQUARE = "M0,0C3,0,6,0,9,0C9,3,9,6,9,9C6,9,3,9,0,9C0,6,0,3,0,0zL"
IMAGE = f"a.jpg\n20,10\n{SQUARE}\n3:9:4.5:1,5:2:2:0\n0,0,{np.pi / 2},0,0,1\n"
TEXT = "fpj\nformat ascii 1.0\nball.ply\n" + IMAGE


def project_file(text):
    return NamedFile("balls.fpj", text.encode())


@pytest.mark.parametrize(
    "text", [TEXT, "\ufeff" + TEXT.replace("\n", " \r\n\r\n"), TEXT.replace("zL", "z").strip()]
)
def test_a_project_is_read(text):
    (outline,) = read_outline_project([project_file(text), TEMPLATE]).outlines
    assert signed_area(outline.points) == pytest.approx(81)
    assert (outline.vertices.tolist(), outline.on_silhouette.tolist()) == ([3, 5], [True, False])
    np.testing.assert_allclose(outline.clicks, [[8.5, 4], [1.5, 1.5]])
    np.testing.assert_allclose(outline.rotation @ (1, 0, 0), (0, -1, 0), atol=1e-12)


def test_an_image_may_have_no_points():
    _, outlines = read_fpj(project_file(TEXT.replace("3:9:4.5:1,5:2:2:0", "") + IMAGE))
    assert [len(outline.vertices) for outline in outlines] == [0, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "does not begin"),
        (TEXT + "b.jpg\n20,10\n", "ends within the image that starts on line 9"),
        (TEXT.replace("4.5", "4,5"), "Line 7"),
        (TEXT.replace("C9,3,", "C9,nan,"), "Line 6"),
        (TEXT.replace("3:9", "3.5:9"), "whole number"),
        (TEXT + 200 * IMAGE, "over 200 outlines"),
    ],
    ids=range(6),
)
def test_a_faulty_project_names_the_fault(text, cause):
    with pytest.raises(InputError, match=cause):
        read_fpj(project_file(text))


def test_a_missing_template_is_named():
    with pytest.raises(InputError, match=r"ball\.ply"):
        read_outline_project([project_file(TEXT)])


def test_masks_of_either_polarity_with_a_table():
    mask = np.zeros((40, 60), np.float32)
    mask[10:30, 20:50] = 1
    masks = [NamedFile("a.png", encode_png(mask)), NamedFile("b.png", encode_png(1 - mask))]
    table = NamedFile("points.csv", b"Points\nImage;X;Y;Vertex\nb;19,5;15;2\nB.PNG;30;20;4\n")
    first, second = read_outline_project([TEMPLATE, *masks, table]).outlines
    np.testing.assert_array_equal(first.points, second.points)
    assert (len(first.vertices), second.vertices.tolist()) == (0, [2, 4])
    assert second.on_silhouette.tolist() == [True, False]
    with pytest.raises(InputError, match="not among the files"):
        read_outline_project([TEMPLATE, masks[0], table])
