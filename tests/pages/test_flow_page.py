def test_the_window_is_dragged_and_the_link_restores_it(visit):
    visitor = visit("/optical-flow?tab=window")
    start = visitor.pixels("template")
    visitor.drag("image", (0.8, 0.3), (0.3, 0.4)).settle()
    assert visitor.pixels("template") != start
    assert visit(visitor.page.url).pixels("shifts") == visitor.pixels("shifts")
