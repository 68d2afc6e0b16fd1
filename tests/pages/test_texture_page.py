def test_the_shape_is_lit_turned_and_zoomed_and_the_link_restores_it(visit):
    visitor = visit("/tensortextures")
    start = visitor.settings
    visitor.drag(visitor.control("light").locator(".pad"), (0.5, 0.5), (0.8, 0.4))
    visitor.press("Turn").drag("render", (0.7, 0.5), (0.9, 0.6))
    visitor.page.mouse.wheel(0, -300)
    visitor.page.wait_for_url(lambda url: "zoom=1&" not in url)
    assert all(visitor.settle().settings[key] != start[key] for key in ("light", "orbit", "zoom"))
    assert visit(visitor.page.url).pixels("render") == visitor.pixels("render")
