"""Adding the view on any page to the visitor's own tour."""

from dataclasses import replace

from ui.stage.stage import Stage
from ui.stage.view import View
from ui.tours.tour import Stop, Tour


def add_stop(view: View, stage: Stage) -> None:
    tour = Tour.from_text(stage.kept["tour"])
    stop = Stop(view.page, view.link(), play=stage.animating)
    stage.kept["tour"] = replace(tour, stops=(*tour.stops, stop)).to_text()
    told = f"Added as stop {len(tour.stops) + 1} of your tour. Give it a caption under Tours, in the menu."
    if view.uploads() and not view.stored:
        told += " It leaves out your files: to keep them in the tour, store the view under Share and add it again."
    view.settings.complaints.append(told)
