"""Suggesting the right keyword for a wrong one."""

import inspect
from collections.abc import Callable
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


def entry_point(**elsewhere: str) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """`elsewhere` maps other libraries' names for a setting to ours, as in `alpha="tension"`."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        known = [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]

        @wraps(function)
        def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            for name in (name for name in keywords if name not in known):
                meant = [elsewhere[name]] if name in elsewhere else get_close_matches(name, known, 1)
                advice = f"Did you mean {meant[0]!r}?" if meant else f"It takes {', '.join(known)}."
                raise TypeError(f"{function.__qualname__}() has no keyword {name!r}. {advice}")
            return function(*arguments, **keywords)

        return checked

    return decorate
