def test_a_drawn_spine_inflates_and_the_link_restores_it(visit):
    visitor = visit("/deformable-surfaces?tab=photos&tube.data=pear")
    start = visitor.pixels("tube.photo")
    visitor.drag("tube.photo", (0.5, 0.7), (0.51, 0.3)).settle()
    visitor.page.get_by_text("The forces are in balance.").wait_for(timeout=25_000)
    visitor.settle()
    assert visitor.pixels("tube.photo") != start
    assert visit(visitor.page.url).pixels("tube.photo") == visitor.pixels("tube.photo")
