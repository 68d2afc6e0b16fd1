"""Synthetic materials: built in, or ray-traced from the user's height map."""

from functools import cache

from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.materials.height_maps import relief_from
from engine.data.materials.objects import coins, pebbles, weave
from engine.data.materials.relief import LIGHTS, NOTES, VIEWS, Relief
from engine.data.materials.surfaces import concrete, plaster, wax
from engine.errors import InputError
from engine.records.texture_samples import TextureSamples

__all__ = ["MATERIALS", "material", "relief", "relief_from", "true_image"]

_RECIPES = {recipe.__name__: recipe for recipe in (pebbles, plaster, concrete, weave, coins, wax)}
MATERIALS = {name: f"{name.capitalize()} (synthetic)" for name in _RECIPES}


@cache
def relief(name: str) -> Relief:
    """The surface behind one of `MATERIALS`."""
    if name not in _RECIPES:
        raise InputError(f"There is no material called {name!r}. Choose from {', '.join(_RECIPES)}.")
    return _RECIPES[name]()


def material(name: str) -> TextureSamples:
    """One of `MATERIALS` at 128 x 128 texels, traced on first use and then read from disk."""
    stored = cached_arrays(f"material-{name}", lambda: {"images": relief(name).samples().images})
    return TextureSamples(stored["images"], VIEWS, LIGHTS, NOTES)


def true_image(name: str, view: ArrayLike, light: ArrayLike) -> Array:
    """(128, 128, 3) uint8, ray-traced for any pair of directions."""
    return relief(name).photograph(view, light)
