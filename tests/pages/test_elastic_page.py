from tests.gifts import solids


def test_a_jelly_is_grabbed_and_the_link_replays_it(visit):
    visitor = visit("/elastic-bodies?scene=jelly")
    log = visitor.settings["log"]
    visitor.drag("camera", (0.5, 0.6), (0.7, 0.3), release=False)
    visitor.page.wait_for_timeout(500)
    visitor.page.mouse.up()
    visitor.root.get_by_title("Pause").click()
    assert visitor.settle().settings["log"] != log
    assert visit(visitor.page.url).pixels("camera") == visitor.pixels("camera")


def test_a_mesh_is_opened_from_another_tab_and_outlasts_a_reload(visit):
    visitor = visit("/elastic-bodies?scene=spring").upload("scene", *solids.mesh(0, "table"))
    assert visitor.settings["scene"] == "own"
    draped = visitor.pixels("camera")
    assert visitor.open(visitor.page.url).pixels("camera") == draped
