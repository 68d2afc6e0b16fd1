def test_the_figures_turn_while_they_play_and_the_link_restores_them(visit):
    visitor = visit("/motion")
    play = visitor.root.get_by_role("button", name="Play", exact=True)
    play.click()
    visitor.drag("truth", (0.3, 0.5), (0.7, 0.6), release=False).page.mouse.up()
    settings = visitor.press("Pause").settings
    assert int(settings["time"]) > 0 and settings["orbit"] != "-55_11"
    assert visit(visitor.page.url).pixels("synthesis") == visitor.pixels("synthesis")
