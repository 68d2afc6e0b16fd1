"""Drive a scene as the browser would, without one."""

import json

import numpy as np
import pytest

from engine.formats.containers.files import NamedFile
from morphoscope.stage.panels import Message, Picture
from morphoscope.stage.request import Change, Edit, Gesture, KeptText, Pointing, Press, Request
from morphoscope.stage.view import FAULT
from morphoscope.stage.visit import Visit
from morphoscope.stage.wire import FrameEncoder


class Driver:
    def __init__(self, scene, link="", page="test", kept=None, workspace=None, tab=""):
        self.visit, self._encoder = Visit(page, scene, workspace, tab), FrameEncoder()
        self.send(*(KeptText(*pair) for pair in (kept or {}).items()), link=link)

    @property
    def workspace(self):
        return self.visit.view.desk.workspace

    def reloaded(self):
        """The same visitor, with only the link and the workspace: as in a second tab."""
        return Driver(type(self.scene), self.frame.link, self.visit.view.page, workspace=self.workspace)

    def shared(self, *, originals=False):
        """Another visitor, who has opened the scene file that this one sends."""
        self.press("Share")
        if originals:
            self.send(Change("share.originals", "1"))
        (file,) = self.press("Scene file").frame.files
        self.press("Close")
        other = Driver(type(self.scene), page=self.visit.view.page).upload("", file)
        assert not other.frame.notices
        return other

    @property
    def scene(self):
        return self.visit.view.scene

    def send(self, *events, link=None):
        self.frame = self.visit.respond(Request(list(events), link, address="http://127.0.0.1:8501/page"))
        self._encoder.forget()
        data = self._encoder.encode(self.frame, lossless=False)
        end = 4 + int.from_bytes(data[:4], "little")
        self.header, self._blobs = data[4:end].decode(), data[end:]
        json.loads(self.header, parse_constant=pytest.fail)  # browsers parse no NaN or Infinity
        assert FAULT not in self.frame.notices + self.messages
        return self

    def upload(self, slot, *files):
        """Files are (name, bytes). `slot` is a menu's key for Open, that with + before it for Add, or "" for a drop."""
        self.visit.arrived.append((slot, [NamedFile(*file) for file in files]))
        return self.send()

    def edit(self, key, row, column, text):
        assert key in self.frame.stage.on_edit
        return self.send(Edit(key, row, column, text))

    def change(self, key, value):
        assert key in self.frame.stage.on_change
        return self.send(Change(key, str(value)))

    def pick(self, key, label):
        (value,) = (value for value, text in self.controls[key]["options"] if text == label)
        return self.change(key, value)

    def chosen(self, key):
        return dict(self.controls[key]["options"])[self.controls[key]["value"]]

    def press(self, name):
        (key,) = (key for key in (self.frame.dialog or self.frame.stage).on_press if key.endswith(f":{name}"))
        return self.send(Press(key))

    def drag(self, key, *points, pixel=1.0):
        assert key in self.frame.stage.on_gesture
        phases = ["down", *["move"] * (len(points) - 1), "up"]
        for phase, (x, y) in zip(phases, [*points, points[-1]], strict=True):
            self.send(Gesture(key, phase, float(x), float(y), pixel))
        return self

    def export(self, file_name):
        return self.send(Press(f"export:{file_name}")).frame.files[0][1]

    def run_script(self):
        """The variables that the view's Python leaves."""
        variables = {}
        exec(self.frame.stage.script(), variables)
        return variables

    @property
    def panels(self):
        return {panel.key: panel for panel in self.frame.stage.panels}

    @property
    def controls(self):
        return {control["key"]: control for control in self.frame.stage.controls}

    @property
    def messages(self):
        return [
            text for panel in self.panels.values() if isinstance(panel, Message) for text in panel.paragraphs
        ]

    @property
    def notes(self):
        return [control["label"] for control in self.controls.values() if control["kind"] == "note"]

    def value_under(self, key, x, y):
        return self.visit.value_under(Pointing(key, x, y))

    def image(self, key):
        return self.panels[key].image

    def assert_link_restores(self):
        other = Driver(type(self.scene), self.frame.link, self.visit.view.page)
        assert not other.frame.notices
        self.assert_shows_the_same_as(other)

    def assert_shows_the_same_as(self, other):
        assert other.panels.keys() == self.panels.keys()
        for key, panel in self.panels.items():
            assert other.panels[key].caption == panel.caption
            for mine, theirs in zip(
                *(getattr(each, "traces", ()) for each in (panel, other.panels[key])), strict=True
            ):
                np.testing.assert_array_equal(mine["x"], theirs["x"])
            if isinstance(panel, Picture):
                np.testing.assert_array_equal(other.image(key), panel.image)
                for mine, theirs in zip(panel.marks, other.panels[key].marks, strict=True):
                    np.testing.assert_array_equal(getattr(mine, "points", 0), getattr(theirs, "points", 0))

    def _look(self, without):
        """All that the visitor sees, but for one control."""
        seen = json.loads(self.header) | {"link": None, "terms": None}
        seen["controls"] = [control for control in seen["controls"] if control["key"] != without]
        return seen, self._blobs

    def sweep(self, skip=("data",), idle=()):
        """Every control to each of its ends or options, and every panel dragged beyond its corners.

        Each control must change what is seen, but for those that are `idle` in this view.
        """
        without_effect = set()
        for key, control in self.controls.items():
            values = [value for value, _ in control.get("options", ())][:4]
            values += [control[end] for end in ("low", "high") if end in control]
            values += [0, 1] if control["kind"] == "toggle" else []
            if key in (*skip, "tab") or key not in self.controls or len(set(values)) < 2:
                continue
            looks = [self.send()._look(key)]
            looks += [self.change(key, value)._look(key) for value in values if key in self.controls]
            if all(look == looks[0] for look in looks):
                without_effect.add(key)
            if key in self.controls:
                assert self.change(key, control["value"]).controls[key]["value"] == pytest.approx(
                    control["value"]
                )
        assert without_effect <= set(idle)
        for key in list(self.frame.stage.on_gesture):
            if key in self.frame.stage.on_gesture:
                self.drag(key, (-50, -50), (5000, 5000), (20, 30))
        return self
