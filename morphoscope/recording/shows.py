"""What can be recorded: a view, a lesson or a tour, each as a list of reels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from morphoscope.contents import PAGES, TOURS
from morphoscope.recording.reel import Reel
from morphoscope.scenes.tours import ToursScene
from morphoscope.stage.kept import Kept
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.tours.showing import absent_page, has_real_data
from morphoscope.tours.slides import draw_slide, label
from morphoscope.tours.stop import Stop
from morphoscope.tours.tour import Tour
from morphoscope.widgets.lesson import STEP
from morphoscope.workspace.workspace import Workspace


@dataclass(frozen=True)
class Show:
    title: str
    reels: Sequence[Reel]
    start: int = 0


def show_of(view: View, kept: Kept) -> Show:
    """It moves the view's controls, so give it a copy."""
    if not isinstance(scene := view.scene, ToursScene):
        title = PAGES.get(view.page, TOURS).title
        return Show(title, [Reel(title, lambda: view, Stop(view.page))])
    tour, start = scene.as_shown(kept)
    return replace(tour_show(tour, view.desk.workspace), start=start)


def tour_show(tour: Tour, workspace: Workspace) -> Show:
    def reel(stop: Stop) -> Reel:
        if has_real_data(stop, to_pass_on=True):
            stop = stop.on_real_data()
        if stop.page in PAGES:
            return Reel(label(stop), partial(_opened, stop.page, stop.link, workspace), stop, True)
        return Reel(label(stop), partial(View, TOURS.path, _slide(tour, stop, workspace)), stop, True)

    return Show(tour.title, [*map(reel, tour.without_notes().stops)])


def page_show(page: str) -> Show:
    title = PAGES[page].title
    return Show(title, [Reel(title, partial(_opened, page, ""), Stop(page))])


def lesson_show(page: str) -> Show:
    view = cache(partial(_opened, page, "tab=learn"))

    def at(step: str) -> View:
        view().restore(f"tab=learn&{STEP}={step}")
        return view()

    view().draw(stage := Stage(view().settings))
    steps = next(control["options"] for control in stage.controls if control["key"] == STEP)
    reels = [Reel(title.partition(". ")[2], partial(at, step), Stop(page)) for step, title in steps]
    return Show(f"{PAGES[page].title}: how it works", reels)


def _opened(page: str, link: str, workspace: Workspace | None = None) -> View:
    view = View(page, PAGES[page].scene)
    if workspace:
        view.desk.workspace.imitate(workspace)
    view.restore(link)
    return view


def _slide(tour: Tour, stop: Stop, workspace: Workspace) -> Callable[[Settings], "_Slide"]:
    return lambda _settings: _Slide(tour.title, stop, workspace)


@dataclass
class _Slide:
    title: str
    stop: Stop
    workspace: Workspace

    def draw(self, stage: Stage) -> None:
        stage.heading = self.title
        if self.stop.kind == "view":
            stage.show(absent_page(self.stop))
        else:
            draw_slide(stage, self.stop, self.workspace)
