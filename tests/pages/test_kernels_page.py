def test_the_manifolds_turn_together_and_the_link_restores_them(visit):
    visitor = visit("/kernels?tab=manifolds")
    start = visitor.pixels("linear")
    visitor.drag("curved", (0.4, 0.5), (0.6, 0.6))
    assert visitor.settle().pixels("linear") != start
    assert visit(visitor.page.url).pixels("curved") == visitor.pixels("curved")
