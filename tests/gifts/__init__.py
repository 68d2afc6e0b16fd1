"""Small files of a visitor's own for every page, a module for each family of pages."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules


@dataclass(frozen=True)
class Gift:
    page: str
    slot: str  # the menu's key
    # Given a seed from 0 to 3 and a secret word: (name, bytes) pairs. Each seed gives other content, which can be
    # added to another seed's where the menu adds. The word is in every name, and in any header that can hold it.
    files: Callable
    link: str = ""  # a view that shows the menu, with settings that make it quick
    edit: Callable | None = None  # given the driver and a random generator, does one step of hand work


def all_gifts():
    modules = (import_module(module.name) for module in iter_modules(__path__, f"{__name__}."))
    return [gift for module in modules for gift in module.GIFTS]
