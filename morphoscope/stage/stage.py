"""What a scene draws on: panels beside its controls, with their zoom, exports and player."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from engine.image.crop import Crop
from morphoscope.stage.controls import Controls
from morphoscope.stage.kept import Kept
from morphoscope.stage.panels import Diagram, Message, Panel, Picture, Plane, Sheet, Space
from morphoscope.stage.playback import Playback
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings, Storable
from morphoscope.stage.sight import Screen, Sight

Content = TypeVar("Content")

_FILM_RATES = (30, 60)  # frames a second: of a film that must skip steps, and the most of one that need not


@dataclass(frozen=True)
class Tab(Generic[Content]):
    label: str
    content: Content


@dataclass(frozen=True)
class Row:
    panels: Sequence[Panel]
    share: float
    aside: bool


@dataclass(frozen=True)
class Export:
    label: str
    file_name: str
    make: Callable[..., bytes]
    holds_work: bool
    sized: bool  # `make` may be given the longest side, in pixels


@dataclass(frozen=True)
class Film:
    """The main pictures, while one setting runs through values."""

    label: str
    name: str
    settings: Settings
    key: str
    values: Callable[[], Sequence[Storable]]
    rate: float


@dataclass(frozen=True)
class Turning:
    """A camera that goes round its subject, for a recording to take along. Angles are azimuth and elevation."""

    key: str
    angles: tuple[float, float]
    turn_to: Callable[[tuple[float, float]], object]


@dataclass(frozen=True)
class Destination:
    """What a button's action gives to send the browser to another page."""

    page: str
    link: str


@dataclass
class Stage(Controls):
    """One frame. Its handlers answer the events that arrive while it is on screen."""

    playback: Playback = field(default_factory=Playback)
    moving: bool = False  # a rough frame will do, since a fine one is asked for once the hand rests
    prompt: bool = False  # it answers a choice in a browser, which asks again if it is given a draft
    is_superseded: Callable[[], bool] = bool  # whether the visitor has done something more meanwhile
    is_draft: bool = False
    presenting: bool = False
    embedded: bool = False  # in another site's page
    guided: bool = False  # a tour speaks for the page
    recording: bool = False  # for someone who has no server
    kept: Kept = field(default_factory=Kept)
    screen: Screen = field(default_factory=Screen)
    heading: str = ""  # large type above the panels
    caption: str = ""  # and below them
    script: Callable[[], str] | None = (
        None  # Python that gives the result on screen; see `morphoscope.scripts`
    )
    keys: dict[str, str] = field(default_factory=dict)  # keyboard keys, and the buttons that they press
    prompts: dict[str, Any] | None = None  # for the speaker's notes window
    hint: str = ""  # one sentence on what to try
    credit: str = ""  # what the data is
    terms: list[str] = field(default_factory=list)  # of public sets in use, which go with any copy
    restricted: list[str] = field(default_factory=list)  # those in use whose terms allow no copy
    animating: bool = False
    rows: list[Row] = field(default_factory=list)
    exports: dict[str, Export] = field(default_factory=dict)
    films: list[Film] = field(default_factory=list)
    sights: dict[str, Sight] = field(default_factory=dict)  # by panel
    turnings: dict[str, Turning] = field(default_factory=dict)  # by panel
    on_gesture: dict[str, Callable[[Gesture], object]] = field(default_factory=dict)
    on_scroll: dict[str, Callable[[int], object]] = field(default_factory=dict)
    on_edit: dict[str, Callable[[int, int, str], object]] = field(default_factory=dict)
    ready_data: dict[str, list[str]] = field(default_factory=dict)  # by menu, the data that needs no fetching
    _leads: tuple[str, ...] = ()

    @property
    def takes_drafts(self) -> bool:
        return self.moving or self.prompt

    def show(self, *panels: Panel, share: float = 1.0, aside: bool = False) -> None:
        """Add a row of panels with that share of the height; a share of 0 takes what its content needs.

        aside: put the row in a narrow column of its own, which leaves the whole height to one large picture.
        """
        self.rows.append(Row(panels, share, aside))
        for panel in panels:
            if isinstance(panel, Plane) and panel.on_gesture:
                self.on_gesture[panel.key] = panel.on_gesture
            if isinstance(panel, Picture | Diagram):
                sight = self.sights[panel.key] = self._sight_of(panel)
                self.on_change[sight.setting] = self._setter(sight.setting)
            if isinstance(panel, Picture) and panel.on_scroll:
                self.on_scroll[panel.key] = panel.on_scroll
            if isinstance(panel, Picture | Space) and panel.on_reset:
                self.on_press[f"{panel.key}:home"] = panel.on_reset
            if isinstance(panel, Sheet):
                self.on_edit[panel.key] = panel.on_edit
            if isinstance(panel, Space):
                self.on_change[panel.key] = self._setter(panel.key)

    def sight(self, key: str, shape: tuple[int, int], *, fills: bool = False, name: str = "") -> Sight:
        """For a picture that can be rendered at any size: draw its `crop`, and give both to the `Picture`.

        Call it after the player. Marks and gestures are in the pixels of `shape`, whatever the screen.
        fills: it takes its panel's shape, and zooms out too, as a 3D view does.
        name: pictures with one name zoom together. By default those of one shape do, unless they fill.
        """
        name = name or (key if fills else _name_for(shape))
        sight = Sight.of(self.settings, name, Crop.whole(shape), self.screen.sizes.get(key), fills=fills)
        excess = np.prod(sight.crop.size) / self.screen.moving_pixels if self.moving or self.animating else 0
        return replace(sight, crop=sight.crop.resized(excess**-0.5)) if excess > 1 else sight

    def _sight_of(self, panel: Picture | Diagram) -> Sight:
        size = self.screen.sizes.get(panel.key)
        if isinstance(panel, Diagram):
            (left, right), (bottom, top) = panel.x_range, panel.y_range
            return Sight.of(self.settings, panel.key, Crop(left, top, right, bottom, (1, 1)), size)
        name = _name_for(panel.zooms_as or panel.shape) + ".part" * bool(panel.window)
        return panel.sight or Sight.of(self.settings, name, panel.home, size)

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row.panels]

    def export(
        self,
        label: str,
        file_name: str,
        make: Callable[..., bytes],
        *,
        holds_work: bool = True,
        sized: bool = False,
    ) -> None:
        """holds_work: once it is saved, closing the tab no longer asks about the hand work on screen."""
        self.exports[f"export:{file_name}"] = Export(label, file_name, make, holds_work, sized)

    def film(
        self, label: str, name: str, key: str, values: Callable[[], Sequence[Storable]], rate: float = 30
    ) -> None:
        """Offer a film of the main pictures, while that setting runs through values. A player does so by itself."""
        self.films.append(Film(label, name, self.settings, key, values, rate))

    def lead(self, *keys: str) -> None:
        """Name the one or two controls that the presenter view keeps, and that a recording runs through."""
        self._leads = tuple(self._prefix + key for key in keys)

    @property
    def leads(self) -> list[dict[str, Any]]:
        """Unless the scene says otherwise, the player and the first slider, or the first two."""
        by_key = {control["key"]: control for control in self.controls}
        if named := [by_key[key] for key in self._leads if key in by_key]:
            return named
        in_sight = [control for control in self.controls if control["place"] in ("side", "under")]
        return [control for kind in ("player", "slider") for control in in_sight if control["kind"] == kind][
            :2
        ]

    def keep_leads(self, *, tabs: bool = True) -> None:
        """Drop the other controls, unless the stage has nothing to show but how to get its data."""
        places = ("tools", "tabs") if tabs else ("tools",)
        waiting = all(isinstance(panel, Message) for panel in self.panels)
        kept = (
            [control for control in self.controls if control["kind"] == "actions"] if waiting else self.leads
        )
        self.controls = [
            *(control for control in self.controls if control["place"] in places),
            *(control | {"place": "under"} for control in kept if control["place"] not in places),
        ]

    def drop_diagnostics(self) -> None:
        rows = (
            replace(row, panels=[each for each in row.panels if not each.diagnostic]) for row in self.rows
        )
        self.rows = [row for row in rows if row.panels]

    def tabs(self, options: Mapping[str, str]) -> str:
        with self.placed("tabs"):
            return self.choice("tab", "", options, buttons=True, on_change=self.playback.stop)

    def tab(self, tabs: Mapping[str, Tab[Content]]) -> Content:
        """The content of the chosen tab, which is usually the function that draws it."""
        return tabs[self.tabs({name: tab.label for name, tab in tabs.items()})].content

    def player(
        self,
        key: str,
        label: str,
        default: int,
        last: int,
        rate: float,
        *,
        text: Callable[[int], str],
        most: int | None = None,
        loops: bool = False,
    ) -> int:
        """Play, pause, step, scrub and reset through steps 0 to `last`, at `rate` steps a second.

        most: steps in one frame, where each has to be computed. Time then slows down instead of the frames.
        loops: the last step is the first again. Playing wraps round before it, and so never stops.
        """
        key, settings = self._prefix + key, self.settings
        if settings.is_implied(key):  # a finished run stays finished when it grows longer
            settings.forget(key)

        def current() -> int:
            """A solver may stop a step sooner or later on another machine, so a link's step may lie past the end."""

            def parse(text: str) -> int | None:
                fits = 0 <= int(text) <= last or (int(text) > last and settings.is_linked(key, text))
                return min(int(text), last) if fits else None

            return settings.read(key, min(default, last), parse)

        due = self.playback.steps_due(rate)
        step = (current() + due) % last if loops and due else min(current() + min(due, most or last), last)
        if step != current():
            settings[key] = step
        if step == last:
            self.playback.stop()
        settings.imply(key, default >= step == last)
        playing = self.playback.since is not None
        self.animating |= playing
        if end := step if most else last - loops:
            stride = rate / _FILM_RATES[0] if rate > _FILM_RATES[1] else 1
            self.film("Film", "", key, partial(_film_steps, end, stride), rate / stride)

        def go_to(target: int) -> None:
            self.playback.stop()
            settings[key] = min(max(target, 0), last)
            if self.is_draft and target >= last == default:  # the exact run will have another end
                settings.forget(key)

        def play() -> None:
            go_to(step if step < last else 0)
            self.playback.start()

        self.on_press |= {
            f"{key}:reset": lambda: go_to(0),
            f"{key}:back": lambda: go_to(current() - 1),
            f"{key}:play": self.playback.stop if playing else play,
            f"{key}:step": lambda: go_to(current() + 1),
        }
        with self.placed("under"):
            shape = {
                "low": 0,
                "high": last,
                "step": 1,
                "text": text(step),
                "playing": playing,
                "loops": loops,
            }
            self._setting("player", key, label, step, self.playback.stop, **shape)
        return step

    def run(self, key: str, label: str, last: int, rate: float, unit: str = "Step") -> int:
        """The player of a solver's run, which opens finished."""
        return self.player(key, label, last, last, rate, text=f"{unit} {{}} of {last}".format)


def _name_for(group: str | tuple[int, ...]) -> str:
    return group if isinstance(group, str) else f"{group[1]}x{group[0]}"


def _film_steps(last: int, stride: float) -> list[int]:
    return [*np.arange(0, last, stride).astype(int).tolist(), last]
