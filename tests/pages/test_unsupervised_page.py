def test_a_picture_is_picked_and_the_link_restores_it(visit):
    visitor = visit("/unsupervised?tab=shifts")
    start = visitor.pixels("em.aligned")
    visitor.drag("em.inputs", (0.3, 0.5), (0.7, 0.5)).settle()
    assert visitor.pixels("em.aligned") != start
    assert visit(visitor.page.url).pixels("em.posterior") == visitor.pixels("em.posterior")
