import pytest


@pytest.mark.parametrize("path", ["/shape-models?tab=fit", "/appearance-models"])
def test_a_dragged_start_is_searched_from_and_the_link_restores_it(visit, path):
    visitor = visit(path)
    start = visitor.settings["start"]
    visitor.drag("search", (0.5, 0.5), (0.46, 0.48))
    assert visitor.settings["start"] != start and visitor.settings["step"] != "0"
    found = [
        page.panel("search").locator("path.bright").get_attribute("d")
        for page in (visitor, visit(visitor.page.url))
    ]
    assert found[0] == found[1]
