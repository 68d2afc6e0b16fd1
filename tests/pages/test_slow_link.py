import re

import numpy as np

from tests.slow_link import slow_link

# Steps a slider as the keyboard does, so that nothing holds it, and notes each frame that is drawn meanwhile.
STEP = """async (range) => {
    const { stage } = document.querySelector("[data-stage]").parentNode, draw = stage.draw, seen = [];
    let given;
    stage.draw = function (frame) {
        draw.call(this, frame);
        seen.push([frame.answered, stage.connection.sent - frame.answered, range.value === given]);
    };
    for (let step = 0; step < 15; step++) {
        range.stepUp();
        given = range.value;
        range.dispatchEvent(new Event("input"));
        await new Promise((end) => setTimeout(end, 30));
    }
    return seen;
}"""

# The marks of the last frame in motion.
MARKS = """(range) => new Promise((done) => {
    const { stage } = document.querySelector("[data-stage]").parentNode, draw = stage.draw;
    stage.draw = function (frame) {
        draw.call(this, frame);
        done([...document.querySelectorAll("[data-panel=image] path")].map((path) => path.getAttribute("d")));
    };
    range.stepDown();
    range.dispatchEvent(new Event("input"));
})"""


def numbers(paths):
    return np.array(re.findall(r"-?\d+\.\d+", " ".join(paths)), float)


def test_a_distant_visitor_has_several_requests_in_flight_and_ends_with_the_same_view(visit, address):
    with slow_link(address, delay=0.12, bits=1e8) as distant:
        far = visit(f"{distant}/snakes?v=1&data=coins&snake.step=0")
        far.page.route("**/ahead", lambda route: route.fulfill(status=204))  # so that every frame is live
        far.open(far.page.url)
        slider = far.control("snake.step").locator("input")
        answered, in_flight, is_kept = zip(*slider.evaluate(STEP), strict=True)
        assert list(answered) == sorted(set(answered)) and max(in_flight) > 0 and all(is_kept)
        far.settle()
        moving = slider.evaluate(MARKS)
        far.settle()
        near = visit(far.page.url.replace(distant, address))
        still, wanted = (
            each.panel("image")
            .locator("path")
            .evaluate_all("all => all.map((path) => path.getAttribute('d'))")
            for each in (far, near)
        )
        assert far.settings["snake.step"] == "14" and still == wanted
        assert far.pixels("image") == near.pixels("image")
        assert 0 < np.abs(numbers(moving) - numbers(wanted)).max() < 0.051  # per cent of the panel
