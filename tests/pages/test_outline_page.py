def test_a_picked_silhouette_is_shown_and_the_link_restores_it(visit):
    visitor = visit("/unsupervised?tab=outlines")
    visitor.drag("forms.sheet", (0.55, 0.25), (0.56, 0.25))
    visitor.settle()
    assert visitor.settings["forms.image"] == "5"
    caption = visitor.panel("forms.fitted").inner_text()
    assert "IoU 0.9" in caption
    assert visit(visitor.page.url).panel("forms.fitted").inner_text() == caption
