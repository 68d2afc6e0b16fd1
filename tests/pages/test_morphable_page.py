from playwright.sync_api import expect


def test_the_mesh_keeps_its_camera_through_a_slider(visit):
    visitor = visit("/morphable-faces?data=builtin&tab=explore")
    plot, start = visitor.panel("explore.camera").locator(".plot"), visitor.settings["explore.camera"]
    plot.locator("canvas").first.wait_for()
    visitor.page.wait_for_timeout(1500)
    visitor.drag(plot, (0.5, 0.5), (0.6, 0.5))
    visitor.page.wait_for_url(lambda url: start not in url, timeout=20_000)
    turned = visitor.settle().settings["explore.camera"]
    visitor.slide("explore.caricature", 2)
    expect(visitor.panel("explore.camera").locator(".veil")).to_be_hidden(timeout=20_000)
    eye = plot.evaluate("plot => plot.layout.scene.camera.eye.x")
    assert visitor.settings["explore.camera"] == turned and abs(eye - float(turned.split("_")[0])) < 0.002
