"""TensorTextures."""

import json
from collections.abc import Sequence

from engine.formats.containers.archives import refusing_damage
from engine.formats.containers.files import NamedFile
from morphoscope.kinds.materials import COLOUR_MAP, HEIGHT_MAP, MATERIAL, UV_MESH
from morphoscope.sharing.first_format.old_scene import OldScene
from morphoscope.workspace.workspace import OWN


def _textures(old: OldScene) -> None:
    old.give(UV_MESH, old.files("mesh"), "shape")
    files = old.files("material", "relief")
    if files and files is old.files("relief"):
        _relief(old, files)
    else:
        old.give(MATERIAL, files, "data")


def _relief(old: OldScene, files: Sequence[NamedFile]) -> None:
    """A height map, perhaps a colour image, and last the depth and shine as a JSON pair."""
    with refusing_damage(files[-1].name):
        height, *colours, numbers = files
        depth, shine = map(float, json.loads(numbers.data))
    if old.settings.get("data") == OWN:
        old.settings |= {"relief.depth": f"{depth:g}", "relief.shine": f"{shine:g}"}
        if colours:
            old.settings["colours"] = OWN
    old.give(HEIGHT_MAP, [height], "data")
    old.give(COLOUR_MAP, colours[:1], "colours")


PAGES = {"tensortextures": _textures}
