"""Drags, measured in Chromium: `python -m benchmarks.pages [WORD ...]`.

A WORD keeps the rows whose link holds it.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.timing import print_table
from engine.formats.images import encode_png
from engine.formats.public_sets.registry import CATALOGUE, is_installed
from tests.browsing import StagePage, chromium, running_app

# A link, and the control or panel that is dragged on it.
DRAGS = [
    ("unsupervised?tab=shifts", "control", "em.pass"),
    ("unsupervised?tab=shifts&em.data=lights", "control", "em.amount"),
    ("unsupervised?tab=outlines", "control", "forms.mode1"),
    ("unsupervised?tab=outlines", "control", "forms.step"),
    ("unsupervised?tab=templates", "panel", "modes"),
    ("unsupervised?tab=templates", "control", "aam.step"),
    ("kernels?data=lights", "control", "width"),
    ("kernels?data=yaleb", "control", "width"),
    ("kernels?tab=manifolds", "panel", "curved"),
    ("motion?tab=synthesise", "panel", "synthesis"),
    ("motion?data=bandai", "control", "time"),
    ("motion?tab=blend", "panel", "actions"),
    ("parts?tab=parts", "panel", "springs"),
    ("parts?tab=parts", "control", "stiffness"),
    ("parts?tab=templates", "panel", "template"),
    ("tensorfaces?data=lights", "control", "rank.light"),
    ("tensorfaces?data=yaleb", "control", "rank.light"),
    ("tensorfaces?data=yaleb", "control", "rank.person"),
    ("tensorfaces?data=four-factor", "control", "rank.person"),
    ("tensorfaces?data=lights&tab=synthesise", "panel", "blend"),
    ("tensorfaces?data=four-factor&tab=synthesise", "panel", "blend"),
    ("tensorfaces?data=lights&tab=relight", "panel", "relit"),
    ("tensorfaces?data=yaleb&tab=relight", "panel", "relit"),
    ("tensorfaces?data=yaleb&tab=data", "panel", "data"),
    ("eigenfaces?data=london&tab=modes", "panel", "face"),
    ("eigenfaces?data=london&tab=sum", "control", "terms"),
    ("eigenfaces?data=london&tab=photo", "panel", "photo"),
    ("eigenfaces?data=london&tab=misalignment", "control", "shift"),
    ("optical-flow?tab=window", "panel", "image"),
    ("optical-flow?tab=dense", "control", "level"),
    ("snakes?data=own", "panel", "image"),
    ("snakes?data=coins", "control", "snake.tension"),
    ("snakes?tab=tracking", "control", "track.frame"),
    ("snakes?tab=uncertainty", "control", "heat"),
    ("surface-reconstruction?data=few", "panel", "map"),
    ("surface-reconstruction?data=steps", "control", "plate"),
    ("topology?data=retina", "control", "flow.step"),
    ("topology?data=brain", "control", "flow.reach"),
    ("topology?tab=compare", "control", "compare.step"),
    ("tensortextures?shape=torus&wipe=0&tool=light", "panel", "render"),
    ("tensortextures?shape=sphere&wipe=0&tool=light", "panel", "render"),
    ("tensortextures?shape=plane&wipe=0&tool=light", "panel", "render"),
    ("tensortextures?shape=torus&wipe=0&tool=turn", "panel", "render"),
    ("tensortextures?shape=sphere&wipe=0&tool=turn", "panel", "render"),
    ("tensortextures?shape=plane&wipe=0&tool=turn", "panel", "render"),
    ("tensortextures?shape=torus", "control", "rank.view"),
    ("tensortextures?tab=swatch", "panel", "truth"),
    ("shape-models?tab=grids", "panel", "warped"),
    ("shape-models?tab=modes", "panel", "shape"),
    ("shape-models?tab=fit", "panel", "search"),
    ("appearance-models?tab=fit", "panel", "search"),
    ("appearance-models?tab=morph", "panel", "morph"),
    ("morphable-faces?tab=fit", "panel", "photo"),
    ("morphable-faces?tab=edit", "panel", "edited"),
    ("morphable-faces?tab=explore", "control", "explore.caricature"),
    ("deformable-surfaces?data=brain", "control", "flow.step"),
    ("deformable-surfaces?data=brain", "panel", "flow.camera"),
    ("deformable-surfaces?tab=dynamic&dynamic.tool=pull", "panel", "dynamic.camera"),
    ("elastic-bodies?scene=sheet", "panel", "camera"),
    ("elastic-bodies?scene=jelly", "panel", "camera"),
    ("heart?data=phantom", "control", "phase"),
    ("heart?data=phantom", "panel", "camera"),
    ("heart?data=sunnybrook", "control", "slice"),
    ("sections?data=phantom", "control", "section"),
    ("sections?data=phantom", "control", "thickness"),
    ("sections?look=volume", "panel", "volume"),
    ("sections?tab=register&data=shifted", "control", "pair"),
    ("organisms?data=mni", "control", "step"),
]

# One input a screen refresh for four seconds. An input's delay runs until the refresh after the first frame
# that was asked for later than it, so inputs that wait behind a request in flight count in full.
DRAG = """async ([target, isSlider]) => {
    const stage = document.querySelector("[data-stage]"), box = target.getBoundingClientRect();
    const send = WebSocket.prototype.send, delays = [], { connection } = stage.parentNode.stage;
    let waiting = [], asked = [], frames = 0;
    WebSocket.prototype.send = function (message) {
        if (message.startsWith('{"events"')) asked.push([connection.sent, waiting.splice(0)]);
        return send.call(this, message);
    };
    for (const method of ["draw", "preview"]) {
        const draw = stage.parentNode.stage[method];
        stage.parentNode.stage[method] = function (frame, ...more) {
            draw.call(this, frame, ...more);
            // A frame that was looked up answers all that came before it.
            if (!frame.answered) asked.push([0, waiting.splice(0)]);
            const isAnswered = ([number]) => number <= (frame.answered ?? Infinity);
            const answered = asked.filter(isAnswered).flatMap(([, inputs]) => inputs);
            asked = asked.filter((each) => !isAnswered(each));
            frames++;
            requestAnimationFrame(() => delays.push(...answered.map((at) => performance.now() - at)));
        };
    }
    const start = performance.now();
    for (let step = 0; performance.now() - start < 4000; step++) {
        await new Promise(requestAnimationFrame);
        waiting.push(performance.now());
        if (isSlider) {
            const phase = Math.abs((step / 15) % 2 - 1);
            target.value = +target.min + phase * (target.max - target.min);
            target.dispatchEvent(new Event("input"));
        } else {
            const clientX = box.left + box.width * (0.5 + 0.3 * Math.cos(step / 15));
            const clientY = box.top + box.height * (0.5 + 0.3 * Math.sin(step / 15));
            target.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY, pointerId: 1 }));
        }
    }
    return [(1000 * frames) / (performance.now() - start), delays];
}"""


def main_handle(visitor: StagePage) -> tuple[str, Any, bool] | None:
    """Of the first slider or light disc under the pictures: its key, what to drag, and whether it is a slider."""
    target = visitor.root.locator(".under input[type=range], .under [role=application]").first
    if not target.count():
        return None
    key = target.evaluate("each => each.closest('[data-control]').dataset.control")
    return key, target, target.get_attribute("type") == "range"


def lay_large_snake(visitor: StagePage) -> None:
    """A 2000 x 2000 picture, and a snake that passes through its middle."""
    y, x = np.indices((2000, 2000))
    noise = np.random.default_rng(0).normal(0, 0.05, x.shape)
    visitor.upload("data", ("disc.png", encode_png(0.3 + 0.4 * (np.hypot(x - 600, y - 1000) < 400) + noise)))
    visitor.drag(
        "image", *((0.3 + 0.24 * np.cos(turn), 0.5 + 0.24 * np.sin(turn)) for turn in np.arange(0, 6.3, 0.5))
    )


def drag_row(visitor: StagePage, kind: str, key: str) -> tuple[str, ...]:
    target = (
        visitor.control(key).locator("input") if kind == "control" else visitor.panel(key).locator(".area")
    )
    visitor.drag(target, (0.5, 0.5), (0.8, 0.5), release=False)
    rate, delays = visitor.page.evaluate(DRAG, [target.element_handle(), kind == "control"])
    return f"{rate:.0f}", *(f"{delay:.0f}" for delay in np.percentile(delays, (50, 95)))


def drag_rows(browser: Any, words: list[str]) -> Iterator[tuple[str, ...]]:
    missing = [f"data={name}" for name in CATALOGUE if not is_installed(name)]
    with running_app() as address:
        for link, kind, key in DRAGS:
            if any(word in link for word in words or [""]) and not any(word in link for word in missing):
                visitor = StagePage(browser).open(f"{address}/{link}")
                if link == "snakes?data=own":
                    lay_large_snake(visitor)
                yield f"`/{link}`", key, *drag_row(visitor, kind, key)
                visitor.context.close()


def main() -> None:
    with chromium() as browser:
        header = ("page", "dragged", "frames/s", "median ms", "95th percentile ms")
        print_table(header, drag_rows(browser, sys.argv[1:]))


if __name__ == "__main__":
    main()
