def test_a_mode_is_swept_and_the_link_restores_it(visit):
    visitor = visit("/unsupervised?tab=templates")
    before = visitor.pixels("modes")
    visitor.drag("modes", (0.5, 0.5), (0.2, 0.5))
    assert visitor.settle().pixels("modes") != before
    assert visit(visitor.page.url).pixels("modes") == visitor.pixels("modes")
