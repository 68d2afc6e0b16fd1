"""A lead control's frames, recorded a few at a time for a browser to fetch ahead of the hand.

Those of public data serve every visitor who is at the same view, on a screen of about the same shape, or in a crowd of any.
"""

import gzip
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from morphoscope.recording.dials import Dial, Values, control_dial
from morphoscope.recording.packing import Album, panels_of
from morphoscope.recording.planning import Block, index_of
from morphoscope.recording.recorder import Position, Recorder, Stills
from morphoscope.stage.panels import Picture
from morphoscope.stage.sight import Screen
from morphoscope.stage.squeezing import round_marks
from morphoscope.stage.stage import Stage
from morphoscope.stage.view import View
from morphoscope.stage.wire import packed, plain

AHEAD = ("slider", "player", "disc")  # the kinds of control
_MOST_BYTES, _MOST_SECONDS, _MOST_FRAMES, _FEWEST_FRAMES = 2.5e6, 6.0, 81, 9
_PART_BYTES, _PART_SECONDS = 50_000, 0.15  # a live frame may have to wait for one
_LONGEST_SIDE, _MOST_RENDERED = 1024, 300_000  # pixels
_SHAPES_AN_OCTAVE = 4

Sizes = dict[str, tuple[int, int]]  # by panel


@dataclass(frozen=True)
class Lead:
    """One control of the view on screen."""

    view: View
    dial: Dial
    presenting: bool
    guided: bool
    subject: str  # a digest of all that decides its frames, but for the sizes
    sizes: Sizes
    is_public: bool

    @property
    def identity(self) -> str:
        return _digest(self.subject, sorted(self.sizes.items()))

    def draw(self) -> Stage:
        stage = Stage(
            self.view.settings, presenting=self.presenting, guided=self.guided, screen=Screen(self.sizes)
        )
        self.view.draw(stage)
        if stage.presenting:
            stage.drop_diagnostics()
        return stage

    @classmethod
    def of(cls, view: View, shown: Stage, key: str) -> "Lead | None":
        """None for a control whose frames cannot be looked up, such as one that logs its moves."""
        control = next((each for each in shown.controls if each["key"] == key), None)
        if not control or control["kind"] not in AHEAD or shown.animating:
            return None
        # The same dial wherever the visitor has left it.
        lowest = control | {"value": [0, 0] if control["kind"] == "disc" else control["low"]}
        if not (dial := control_dial(shown, lowest)):
            return None
        before = view.settings.said()
        with view.settings.put_back():
            dial.move(tuple(axis.values[-1] for axis in dial.axes))
            after = view.settings.said()
        if any(view.desk.is_by_hand(name) for name, _ in before.items() ^ after.items()) or key not in after:
            return None
        subject = _digest(view.page, key, sorted(after.items()), shown.presenting, shown.guided)
        return cls(
            view, dial, shown.presenting, shown.guided, subject, _usual_sizes(shown), not view.desk.read
        )


@dataclass(eq=False)
class Line:
    """Parts are fetched in order, and the first has the index. Every other value comes first, to be of use sooner."""

    identity: str
    parts: list[bytes] = field(default_factory=list)
    is_whole: bool = False
    _positions: list[Position] = field(default_factory=list)
    _done: int = 0
    _album: Album = field(default_factory=Album)
    _stills: Stills = field(default_factory=dict)

    @property
    def size(self) -> int:
        return sum(map(len, self.parts)) * (1 if self.is_whole else 2)

    def extend(self, lead: Lead) -> None:
        recorder = Recorder(lead.view, lead.draw, [lead.dial], stills=self._stills)

        def take(position: Position) -> dict[str, Any]:
            with lead.view.settings.put_back():
                lead.dial.move(lead.dial.start)
                frame = recorder.take(position, whole_pictures=True)
            shown = plain({"rows": frame["rows"], "controls": frame["controls"]})
            for panel in panels_of(shown):
                round_marks(panel)
            return dict(shown)

        more: dict[str, Any] = {"line": self.identity}
        if not self.parts:
            self._positions, more["index"] = index_of([lead.dial], _blocks(lead.dial, take))
        frames, began, held = [], time.monotonic(), sum(map(len, self._stills.values()))
        for position in self._positions[self._done :]:
            frames.append(take(position))
            held -= _marks_size(frames[-1])
            if (
                sum(map(len, self._stills.values())) - held > _PART_BYTES
                or time.monotonic() - began > _PART_SECONDS
            ):
                break
        self._done += len(frames)
        is_last = self._done == len(self._positions)
        self.parts.append(gzip.compress(packed(self._album.pack(frames) | more | {"is_last": is_last}), 4))
        if is_last:
            self.is_whole, self._album, self._stills = True, Album(), {}


def _digest(*facts: object) -> str:
    return sha256(repr(facts).encode()).hexdigest()


def _blocks(dial: Dial, take: Callable[[Position], dict[str, Any]]) -> list[Block]:
    """None if so few frames could be afforded that live ones are better."""
    album, size, seconds = Album(), 0, math.inf
    for share in (0.4, 0.6):
        began = time.thread_time()  # by the clock, a crowd would get fewest frames when it needs them most
        frame = take((tuple(axis.values[int(share * len(axis.values))] for axis in dial.axes),))
        seconds = min(seconds, time.thread_time() - began)
        size = sum(map(len, album.pack([frame])["images"])) + _marks_size(frame)
    most = min(_MOST_BYTES / max(size, 1), _MOST_SECONDS / max(seconds, 1e-4), _MOST_FRAMES)
    fine = [axes for axes in dial.ladder if math.prod(map(len, axes)) <= max(most, 1)][-1]
    if math.prod(map(len, fine)) < _FEWEST_FRAMES and fine != dial.ladder[-1]:
        return []
    coarse: tuple[Values, ...] = tuple(tuple(sorted({*values[::2], values[-1]})) for values in fine)
    return [(coarse,), (fine,)] if math.prod(map(len, coarse)) >= _FEWEST_FRAMES else [(fine,)]


def _marks_size(frame: dict[str, Any]) -> int:
    return len(gzip.compress(packed([panel.get("marks") for panel in panels_of(frame)]), 1))


def _usual_sizes(stage: Stage) -> Sizes:
    """The browser's, rounded so that many screens have the same."""
    sizes = {}
    for panel in stage.panels:
        if isinstance(panel, Picture):
            sight = stage.sights[panel.key]
            height, width = stage.screen.sizes.get(panel.key, sight.home.size)
            aspect = sight.home.size[1] / sight.home.size[0]
            if sight.fills:  # away from square, so that the picture covers the panel
                steps = _SHAPES_AN_OCTAVE * math.log2(width / height)
                aspect = 2 ** (math.copysign(math.ceil(abs(steps)), steps) / _SHAPES_AN_OCTAVE)
            longest = _LONGEST_SIDE if max(height, width) > _LONGEST_SIDE / 2 else _LONGEST_SIDE / 2
            high = min(
                longest / max(aspect, 1), math.sqrt(_MOST_RENDERED / aspect) if panel.sight else math.inf
            )
            sizes[panel.key] = max(round(high), 1), max(round(high * aspect), 1)
    return sizes
