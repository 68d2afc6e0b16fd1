def test_a_point_is_lifted_and_the_link_restores_it(visit):
    visitor = visit("/surface-reconstruction?data=few")
    start = visitor.pixels("map")
    visitor.drag("map", (0.5, 0.7), (0.5, 0.4)).settle()
    assert visitor.pixels("map") != start
    assert visit(visitor.page.url).pixels("map") == visitor.pixels("map")
