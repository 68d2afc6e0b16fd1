def test_a_part_is_held_and_the_link_restores_it(visit):
    visitor = visit("/parts")
    visitor.drag("springs", (0.5, 0.5), (0.7, 0.6))
    assert "hand.held" in visitor.settle().settings
    assert visit(visitor.page.url).pixels("springs") == visitor.pixels("springs")
