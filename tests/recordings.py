"""Reading recordings as a browser does."""

import gzip
import json
import re
from base64 import b64decode
from io import BytesIO
from itertools import product

import numpy as np
from PIL import Image


def packs_in(page):
    """Of a single file, by name."""
    found = re.findall(rb'<script type="application/gzip" id="(.+?)">(.*?)</script>', page)
    return {name.decode(): b64decode(data) for name, data in found}


def show_in(page):
    return json.loads(re.search(rb'id="show">(.*?)</script>', page)[1])


def unpacked(data):
    end = 4 + int.from_bytes(data[:4], "little")

    def attached(value):
        if "$floats" in value:
            return np.frombuffer(data[end:][slice(*value["$floats"])], "<f4")
        return data[end:][slice(*value["$bytes"])] if "$bytes" in value else value

    return json.loads(data[4:end], object_hook=attached)


class Played:
    """One stop, with all its frames."""

    def __init__(self, packs, name):
        opening = unpacked(gzip.decompress(packs[name]))
        every = [opening, *(unpacked(gzip.decompress(packs[each["name"]])) for each in opening["packs"])]
        self.index, self.frames = opening["index"], [frame for pack in every for frame in pack["frames"]]
        self.images = [image for pack in every for image in pack["images"]]
        self.dials = [dial["key"] for dial in self.index["dials"]]

    @classmethod
    def stops_of(cls, page, packs=None):
        return [cls(packs or packs_in(page), stop["pack"]) for stop in show_in(page)["stops"]]

    @property
    def positions(self):
        """Each with its frame."""
        return {
            position: self.frames[number]
            for block in self.index["blocks"]
            for position, number in zip(product(*block["values"]), block["frames"], strict=True)
        }

    def picture(self, frame, key):
        return np.asarray(Image.open(BytesIO(self.images[panel_of(frame, key)["image"]])))


def panel_of(frame, key):
    return next(panel for row in frame["rows"] for panel in row["panels"] if panel["key"] == key)


def record_only_stills(monkeypatch):
    """For tests that make many recordings, to see what data is in them."""
    monkeypatch.setattr("morphoscope.recording.reel._dials", lambda *_: ([], {}))
