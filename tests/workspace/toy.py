"""A page with a set of texts, each with marks by hand and a private remark, that costs nothing to draw."""

import numpy as np

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from morphoscope.stage.drawing import Drawing
from morphoscope.stage.panels import Picture, Table
from morphoscope.stage.strokes import Stroke
from morphoscope.workspace.intake import Own
from morphoscope.workspace.items import Grouping, Kind
from morphoscope.workspace.sources import Source, SourceMenu


class _Text:
    def pack(self, value):
        return value.encode()

    def unpack(self, file):
        return file.data.decode()


def _read(files):
    if files[0].data == b"?":
        raise InputError(f"{files[0].name} is damaged.")
    return files[0].data.decode().partition("#")[0]  # the rest stands for a header


TEXT = Kind("toy", "Text", "Any text.", _read, _Text(), Grouping.EACH)


def text(word):
    return f"name-of-{word}.txt", f"{word}#header-of-{word}".encode()


def item(word):
    return TEXT.items([NamedFile(*text(word))])[0]


class ToyScene:
    def __init__(self, settings):
        self._desk = settings.desk
        sources = {"example": Source("An example", lambda: ["example"])}
        own = Own(TEXT, lambda *items: [each.value for each in items])
        self._menu = SourceMenu(settings, sources, "Your texts", own)
        self._marks = Drawing(settings, "marks", 500, at=["member"], by_member=True)

    def draw(self, stage):
        if (words := self._menu.choose(stage, "Texts")) is None:
            return
        items, at = self._menu.read(), stage.count("member", "Member", 0, 0, len(words) - 1)
        strokes = self._marks.strokes([], lambda stroke: len(stroke.tags) == 1)

        def mark(gesture):
            if gesture.phase == "up":
                self._marks.replace([*strokes, Stroke(np.array([[gesture.x, 0]]), (at,))])

        def remark(gesture):
            self._desk.work(items[at])["remark"] = f"remark-{gesture.x:g}"

        rows = [
            [
                word,
                [stroke.points[0, 0] for stroke in strokes if stroke.tags == (place,)],
                self._desk.work(items[place]).get("remark") if items else None,
            ]
            for place, word in enumerate(words)
        ]
        if items:
            self._menu.intake.offer_removal(stage, items[at])
            stage.show(Picture(key="remark", image=np.zeros((2, 2)), on_gesture=remark))
        stage.show(Picture(key="mark", image=np.zeros((2, 2)), on_gesture=mark))
        stage.show(Table(key="all", header=["text", "marks", "remark"], rows=rows))
        stage.script = lambda: repr(rows)
