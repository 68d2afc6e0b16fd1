"""What the browser sends, checked before anything acts on it."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from engine.errors import InputError
from morphoscope.stage.kept import NAMES

MAX_MESSAGE = 256_000  # characters
MAX_EVENTS = 2_000
_FARTHEST = 1e9
_LONGEST_ADDRESS = 2_000
EXPORT_SIDES = (1280, 1920, 3840)
_MOST_PANELS = 100
_RATES = (8e3, 1e9)  # bytes a second
_MOST_PIXELS, _LONGEST_SIDE = 2560 * 1600, 4096  # of a panel; a larger one is stretched


@dataclass(frozen=True)
class Change:
    """A control was given a value."""

    key: str
    value: str


@dataclass(frozen=True)
class Press:
    """A button or an entry of the export menu was chosen."""

    key: str
    side: int = 0  # the longest, of an exported picture or film; 0 leaves it open


@dataclass(frozen=True)
class Gesture:
    """The pointer on a panel, in the panel's own coordinates: a picture's pixels or a chart's units."""

    key: str
    phase: str  # "down", "move" or "up"
    x: float
    y: float
    pixel: float = 1.0  # one screen pixel in those coordinates, for deciding what is within reach


@dataclass(frozen=True)
class Scroll:
    """The wheel, with Shift held."""

    key: str
    step: int  # 1 or -1


@dataclass(frozen=True)
class Edit:
    """A cell of a sheet was typed in."""

    key: str
    row: int
    column: int
    text: str


@dataclass(frozen=True)
class KeptText:
    """What the browser keeps under this name."""

    name: str
    text: str


Event = Change | Press | Gesture | Scroll | Edit | KeptText


@dataclass(frozen=True)
class Request:
    events: list[Event] = field(default_factory=list)
    link: str | None = None  # a query string to restore first
    moving: bool = False  # more input is on its way, so speed counts for more than fidelity
    address: str = ""  # of the page as the browser knows it, without the settings
    sizes: dict[str, tuple[int, int]] | None = None  # of the panels, where they have changed: height, width
    rate: float | None = None  # of a slow link, in bytes a second; 0 until the browser has measured it
    hurried: bool = False  # the server is crowded, so the frame should cost little
    drafts: bool = False  # the browser asks again after a draft
    is_superseded: Callable[[], bool] = bool


@dataclass(frozen=True)
class Pointing:
    """The pointer rests on a picture. The answer is a line of text, and no frame."""

    key: str
    x: float
    y: float


def parse_request(text: str) -> Request | Pointing:
    if len(text) > MAX_MESSAGE:
        raise InputError(f"A message may have {MAX_MESSAGE} characters at most.")
    try:
        message = json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        raise InputError("The message is not JSON.") from None
    match message:
        case {"pointing": [str(key), float(x), float(y)]} if math.hypot(x, y) < _FARTHEST:
            return Pointing(key, x, y)
        case {"events": list(events), "link": str() | None as link, "moving": bool(moving)}:
            if len(events) > MAX_EVENTS:
                raise InputError(f"A message may have {MAX_EVENTS} events at most.")
            address = message.get("address", "")
            if (
                isinstance(address, str)
                and len(address) <= _LONGEST_ADDRESS
                and f"{address}{link}".isprintable()
            ):
                sizes = _parse_sizes(message["sizes"]) if "sizes" in message else None
                rate = _parse_rate(message["rate"]) if "rate" in message else None
                parsed, drafts = [*map(_parse_event, events)], message.get("drafts") is True
                return Request(parsed, link, moving, address, sizes, rate, drafts=drafts)
    raise InputError("The message is not a request.")


def _parse_rate(rate: Any) -> float:
    if not isinstance(rate, float) or not rate >= 0:
        raise InputError("The message holds a rate that no link has.")
    return rate and min(max(rate, _RATES[0]), _RATES[1])


def _parse_sizes(sizes: Any) -> dict[str, tuple[int, int]]:
    if not isinstance(sizes, dict) or len(sizes) > _MOST_PANELS:
        raise InputError(f"A message may tell of {_MOST_PANELS} panels at most.")
    return {key: _parse_size(size) for key, size in sizes.items()}


def _parse_size(size: Any) -> tuple[int, int]:
    match size:
        case [float(height), float(width)] if 1 <= height < _FARTHEST and 1 <= width < _FARTHEST:
            share = min(1, math.sqrt(_MOST_PIXELS / (height * width)), _LONGEST_SIDE / max(height, width))
            return math.ceil(height * share), math.ceil(width * share)
    raise InputError("The message holds a size that no panel has.")


def _parse_event(event: Any) -> Event:
    match event:
        case ["change", str(key), str(value)] if value.replace("\n", "").isprintable():
            return Change(key, value)
        case ["kept", str(name), str(text)] if name in NAMES and text.isascii():
            return KeptText(name, text)
        case ["edit", str(key), float(row), float(column), str(text)] if text.isprintable():
            if math.hypot(row, column) < _FARTHEST:
                return Edit(key, int(row), int(column), text)
        case ["press", str(key)]:
            return Press(key)
        case ["press", str(key), float(side)] if side in EXPORT_SIDES:
            return Press(key, int(side))
        case ["scroll", str(key), 1 | -1 as step]:
            return Scroll(key, int(step))
        case ["down" | "move" | "up" as phase, str(key), float(x), float(y), float(pixel)]:
            if math.hypot(x, y, pixel) < _FARTHEST and pixel > 0:
                return Gesture(key, phase, x, y, pixel)
    raise InputError("The message holds an unknown event.")
