import pytest

from tests.gifts.landmarks import boxes


@pytest.mark.parametrize("path", ["/shape-models?tab=fit", "/appearance-models"])
def test_a_dragged_start_is_searched_from_and_the_link_restores_it(visit, path):
    visitor = visit(path)
    start = visitor.settings["start"]
    visitor.drag("search", (0.5, 0.5), (0.46, 0.48))
    assert visitor.settings["start"] != start and visitor.settings.get("step") != "0"
    found = [
        page.panel("search").locator("path.bright").get_attribute("d")
        for page in (visitor, visit(visitor.page.url))
    ]
    assert found[0] == found[1]


def test_clicked_landmarks_outlast_an_added_picture_and_a_reload(visit):
    visitor = visit("/shape-models?tab=label")
    visitor.upload("", *boxes(0, "first", marked=0))
    for corner in (0.2, 0.2), (0.8, 0.2), (0.5, 0.8):
        visitor.drag("labelling", corner)
    visitor.press("Accept").upload("+pictures", *boxes(1, "second", marked=0))
    visitor.open(visitor.page.url)
    assert "1 of 2 pictures have landmarks" in visitor.root.inner_text()
    assert "0 of 2 pictures have landmarks" in visitor.press("Undo").root.inner_text()
