"""Recorded frames as packs: files small enough to fetch one after another, in which each picture stands once."""

import gzip
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from morphoscope.recording.recorder import Recorded
from morphoscope.stage.wire import packed

_PACK_BYTES = 120_000  # half a second of a slow link


@dataclass
class Album:
    """Numbers the pictures of frames, so that one reader is given each only once."""

    numbers: dict[bytes, int] = field(default_factory=dict)

    def pack(self, frames: Sequence[Recorded]) -> dict[str, Any]:
        """The frames, and the pictures that are new in them."""
        first = len(self.numbers)
        new: list[bytes] = []

        def numbered(panel: dict[str, Any]) -> dict[str, Any]:
            if not (image := panel.get("image")):
                return panel
            if image not in self.numbers:
                self.numbers[image] = len(self.numbers)
                new.append(image)
            return panel | {"image": self.numbers[image]}

        listed = [
            frame | {"rows": [row | {"panels": [*map(numbered, row["panels"])]} for row in frame["rows"]]}
            for frame in frames
        ]
        return {"frames": listed, "images": new, "first_image": first}


def panels_of(frame: Recorded) -> Iterator[dict[str, Any]]:
    return (panel for row in frame["rows"] for panel in row["panels"])


def _marks_size(panel: dict[str, Any]) -> int:
    return sum(4 * mark.points.size for mark in panel.get("marks", ()) if hasattr(mark, "points"))


def write_packs(frames: Sequence[Recorded], index: dict[str, Any]) -> dict[str, bytes]:
    """By name. The first has the index and the first frame, and lists the others."""
    album = Album()
    opening, others, listed = album.pack(frames[:1]), {}, []
    for start, stop in _cuts(frames):
        pack = album.pack(frames[start:stop])
        name, others[name] = _file(pack)
        listed.append({"name": name, "first_frame": start, "first_image": pack["first_image"]})
    name, data = _file(opening | {"index": index, "packs": listed})
    return {name: data} | others


def _cuts(frames: Sequence[Recorded]) -> Iterator[tuple[int, int]]:
    seen: set[bytes] = set()
    start, size = 1, 0
    for number, frame in enumerate(frames):
        for panel in panels_of(frame):
            size += _marks_size(panel)
            if (image := panel.get("image")) and image not in seen:
                seen.add(image)
                size += len(image)
        size = size + 300 if number else 0  # its words, deflated
        if number and (size > _PACK_BYTES or number == len(frames) - 1):
            yield start, number + 1
            start, size = number + 1, 0


def _file(pack: dict[str, Any]) -> tuple[str, bytes]:
    """Named by its content, so that no browser holds a stale one."""
    data = gzip.compress(packed(pack), 4, mtime=0)
    return sha256(data).hexdigest()[:16] + ".bin", data
