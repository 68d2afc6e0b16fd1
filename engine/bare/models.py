"""Saved models without the names in them. Only the details that the pages read are kept."""

import re
from collections.abc import Callable
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from engine.bare.names import nameless_notes, neutral_levels, neutral_model_name
from engine.errors import InputError
from engine.formats.containers.archives import read_json, refusing_damage
from engine.formats.containers.files import NamedFile
from engine.formats.containers.saved import kind_of, pack, unpack
from engine.records.schemes import IBUG68, IMM58, IMM_HAND56, LONDON189

Details = dict[str, Any]

_HEADER = "morphoscope.json"
_SCHEMES = [scheme.name for scheme in (IBUG68, IMM58, IMM_HAND56, LONDON189)]


def bare_model(file: NamedFile) -> bytes:
    """A saved model or photo set, with the same arrays and neutral labels. Its usual loader reads it."""
    kind = kind_of(file)
    if kind is None or kind not in _NEUTRAL:
        raise InputError(f"{file.name} is not a model saved by Morphoscope. Choose a file that it saved.")
    arrays, details = unpack(file, kind)
    with refusing_damage(file.name), ZipFile(BytesIO(file.data)) as archive:
        version = read_json(archive, archive.getinfo(_HEADER), file.name)["version"]
        return pack(kind, arrays, _NEUTRAL[kind](details), version)


def _only(details: Details, *keys: str) -> Details:
    return {key: details[key] for key in keys if key in details}


def _labels(details: Details) -> Details:
    kept = _only(details, "eyes", "present")
    if "factors" in details:
        kept["factors"] = [
            _only(factor, "name", "angles") | {"levels": neutral_levels(factor["name"], factor["levels"])}
            for factor in details["factors"]
        ]
    return kept


def _faces(details: Details) -> Details:
    """The model's own settings are numbers; the caller's details are in a member of that name."""
    return details | {"details": _labels(details["details"])}


def _scheme(details: Details) -> Details:
    if "scheme" not in details:
        return {}
    name = details["scheme"].get("name", "")
    is_ours = name in _SCHEMES or re.fullmatch(r"\d+ landmarks", name)
    landmarks = _only(details["scheme"], "paths", "left_eye", "right_eye", "mouth", "mirror")
    return {"scheme": {"name": name if is_ours else "Landmarks"} | landmarks}


_NEUTRAL: dict[str, Callable[[Details], Details]] = {
    "active appearance model": _scheme,
    "active shape model": _scheme,
    "eigenfaces": _faces,
    "face model": lambda details: (
        _only(details, "expressions", "range") | {"name": neutral_model_name(details["name"])}
    ),
    "learned templates": lambda details: {},
    "part model": lambda details: _only(details, "parts"),
    "photo-set": lambda details: _labels(details) | {"notes": nameless_notes(details["notes"])},
    "tensorfaces": _faces,
    "tensortexture": lambda details: {},
}
