"""The kinds of item that pages take, a module for each family. Scene files name them."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from morphoscope.workspace.items import Kind


@cache
def all_kinds() -> dict[str, Kind[Any]]:
    modules = (import_module(module.name) for module in iter_modules(__path__, f"{__name__}."))
    return {kind.name: kind for module in modules for kind in vars(module).values() if isinstance(kind, Kind)}
