"""A page's settings, held in the form they have in a link, so that the link and the screen cannot differ."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import parse_qsl, urlencode

from engine.errors import InputError
from morphoscope.workspace.desk import Desk
from morphoscope.workspace.workspace import Workspace

Value = TypeVar("Value")
Storable = str | float | Iterable[float]

LINK_VERSION = 1
MAX_SETTINGS = 300


def _as_text(value: Storable) -> str:
    if isinstance(value, str):
        return value
    # An underscore survives chat programs and mail, which break links at commas.
    return "_".join(
        f"{float(number) + 0:.6g}" for number in (value if isinstance(value, Iterable) else [value])
    )


def link_of(texts: Mapping[str, str]) -> str:
    return urlencode({"v": LINK_VERSION, **texts})


class Settings:
    """Reading a setting records its value, default or not: a link outlives a change of default."""

    def __init__(self, workspace: Workspace | None = None, page: str = "") -> None:
        self._texts: dict[str, str] = {}
        self._from_link: set[str] = set()
        self._implied: set[str] = set()
        self.complaints: list[str] = []
        self.desk = Desk(self, workspace or Workspace(), page)

    def under(self, prefix: str) -> "Prefixed":
        return Prefixed(self, prefix)

    def all(self) -> dict[str, str]:
        return dict(self._texts)

    def said(self) -> dict[str, str]:
        """Those that a link has to state."""
        return {key: text for key, text in self._texts.items() if key not in self._implied}

    def is_implied(self, key: str) -> bool:
        return key in self._implied

    def imply(self, key: str, implied: bool) -> None:
        """Whether to leave the setting out of links, so that each machine works it out for itself."""
        (self._implied.add if implied and key not in self._from_link else self._implied.discard)(key)

    def restore(self, link: str) -> None:
        query = link.removeprefix("?").encode(errors="replace").decode()
        try:
            texts = dict(parse_qsl(query, keep_blank_values=True, max_num_fields=MAX_SETTINGS))
        except ValueError:
            raise InputError(f"The link has over {MAX_SETTINGS} settings, so none was restored.") from None
        version = texts.pop("v", str(LINK_VERSION))
        if version != str(LINK_VERSION):
            raise InputError(
                f"The link has format version {version[:20]!r} and this Morphoscope reads version {LINK_VERSION}, "
                "so nothing was restored. Upgrade Morphoscope to open it."
            )
        self._texts, self._from_link, self._implied = texts, set(texts), set()
        self.desk.start_afresh()

    def __setitem__(self, key: str, value: Storable) -> None:
        self._texts[key] = _as_text(value)
        self._from_link.discard(key)
        self._implied.discard(key)

    @contextmanager
    def put_back(self) -> Iterator[None]:
        """Afterwards all is as it was, whatever was set or drawn meanwhile."""
        before = dict(self._texts), set(self._from_link), set(self._implied)
        try:
            yield
        finally:
            self._texts, self._from_link, self._implied = before

    @contextmanager
    def trying(self, key: str, value: Storable) -> Iterator[None]:
        with self.put_back():
            self[key] = value
            yield

    def __bool__(self) -> bool:
        return bool(self._texts)

    def take(self, key: str) -> str | None:
        return self._texts.pop(key, None)

    def is_linked(self, key: str, text: str) -> bool:
        """Whether a link gave the setting this value, and the visitor has not changed it."""
        return key in self._from_link and self.holds(key, text)

    def texts(self, *keys: str) -> dict[str, str]:
        return {key: self._texts[key] for key in keys if key in self._texts}

    def holds(self, key: str, text: str) -> bool:
        return self._texts.get(key) == text

    def forget(self, *keys: str) -> None:
        for key in keys:
            self._texts.pop(key, None)
            self._from_link.discard(key)
            self._implied.discard(key)

    def forget_under(self, prefix: str) -> None:
        self.forget(*[key for key in self._texts if key.startswith(prefix)])

    def option(self, key: str, default: str, options: Collection[str]) -> str:
        return self.read(key, default, lambda text: text if text in options else None)

    def number(self, key: str, default: float, low: float, high: float) -> float:
        return self.numbers(key, (default,), low, high)[0]

    def integer(self, key: str, default: int, low: int, high: int) -> int:
        return self.read(key, default, lambda text: int(text) if low <= int(text) <= high else None)

    def numbers(
        self, key: str, default: Iterable[float], low: float = -1e6, high: float = 1e6
    ) -> tuple[float, ...]:
        """As many numbers as the default has."""
        defaults = [min(max(number, low), high) for number in default]

        def parse(text: str) -> tuple[float, ...] | None:
            numbers = tuple(map(float, text.split("_")))
            slack = 1e-5 * max(abs(low), abs(high))  # a bound may have more digits than a link keeps
            fits = all(math.isfinite(number) and low - slack <= number <= high + slack for number in numbers)
            within = tuple(float(min(max(number, low), high)) for number in numbers)
            return within if fits and len(numbers) == len(defaults) else None

        return self.read(key, defaults, parse)

    def read(self, key: str, default: Storable, parse: Callable[[str], Value | None]) -> Value:
        """The value that `parse` finds; where it gives None or a ValueError, the default takes over."""
        text = self._texts.setdefault(key, _as_text(default))
        try:
            value = parse(text)
        except ValueError:
            value = None
        if value is None:
            if key in self._from_link:
                self.complaints.append(
                    f"The link's setting {key}={text[:40]} does not fit, so its default is used."
                )
            self[key] = default
            value = parse(self._texts[key])
            assert value is not None, f"the default of {key} does not fit it"
        return value


@dataclass(frozen=True)
class Prefixed:
    """The settings of one part of a page, by their names without its prefix."""

    whole: Settings
    prefix: str

    def key(self, name: str) -> str:
        return self.prefix + name

    def __setitem__(self, name: str, value: Storable) -> None:
        self.whole[self.key(name)] = value

    def holds(self, name: str, text: str) -> bool:
        return self.whole.holds(self.key(name), text)

    def forget(self, *names: str) -> None:
        self.whole.forget(*map(self.key, names))

    def text(self, name: str) -> str | None:
        return self.whole.all().get(self.key(name))

    def take(self, name: str) -> str | None:
        return self.whole.take(self.key(name))

    def integer(self, name: str, default: int, low: int, high: int) -> int:
        return self.whole.integer(self.key(name), default, low, high)

    def numbers(self, name: str, default: Iterable[float]) -> tuple[float, ...]:
        return self.whole.numbers(self.key(name), default)
