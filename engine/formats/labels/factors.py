"""What the names and labels of factors mean: their usual name, their directions and their order."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from engine.arrays import Array
from engine.records.photo_set import Factor
from engine.wording import natural_key

_SYNONYMS = {
    "person": "person persons people subject subjects subj identity id sitter individual name participant",
    "view": "view views viewpoint pose poses yaw camera cam",
    "light": "light lights lighting illumination illuminations illum lamp flash",
    "expression": "expression expressions expr exp emotion mood",
}
_USUAL_NAMES = {word: name for name, words in _SYNONYMS.items() for word in words.split()}
_INITIALS = {"v": "view", "l": "light", "e": "expression"}
_FRONTAL = r"front|frontal|straight|centre|center|middle|ahead"
_TELLING_LABELS = {
    "expression": r"neutral|happy|smil\w+|sad|angry|anger|surprised?|fear\w*|disgust\w*|frown\w*|laugh\w*",
    "light": r"bright|dark|dim|shadow|ambient|spot|day|night|\w*light",
    "glasses": r"\w*glasses",
    "view": rf"left|right|up|down|profile|{_FRONTAL}",
}
_DIRECTIONS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "top": (0, 1), "above": (0, 1)}
_DIRECTIONS |= {"down": (0, -1), "bottom": (0, -1), "below": (0, -1)}
_TURN = rf"(?:(\d{{1,3}})°? ?)?({'|'.join(_DIRECTIONS)})(?: ?(\d{{1,3}})(?![\d°]))?"
_DEGREES = re.compile(r"([a-z]*) ?([-+]?\d+(?:\.\d+)?(?:e[-+]\d+)?) ?(?:°|deg|degrees)?")
_UNSTATED_DEGREES = 45.0
_FINEST_STEP = 5  # degrees; numbers closer than this are taken to count the levels


def usual_name(name: str) -> str:
    """The name "person" for "Subject", "light" for "illumination" and so on; any other name as it is."""
    return _USUAL_NAMES.get(name.strip().casefold(), name.strip())


def guess_names(labels: Sequence[str], hint: str) -> list[str]:
    """The factor names that the labels suggest, likeliest first. `hint` is a word that stands before them."""
    words = {label.casefold() for label in labels}
    stems = {re.sub(r"[\W\d_]", "", word) for word in words}
    stem = stems.pop() if len(stems) == 1 else ""
    guesses = [_USUAL_NAMES.get(stem), _USUAL_NAMES.get(hint.casefold()), _INITIALS.get(stem)]
    for name, pattern in _TELLING_LABELS.items():
        if 2 * sum(bool(re.fullmatch(pattern, word)) for word in words) >= len(words):
            guesses.append(name)
    degrees = _stated_degrees(sorted(words))
    if (degrees is not None and degrees.min() <= 0) or all(_turn(word) is not None for word in words):
        guesses += ["view", "light"]
    return [guess for guess in guesses if guess]


def direction_label(azimuth: int, elevation: int) -> str:
    """The label of a light, such as "35° left, 15° up", that `make_factor` reads back."""
    across = f"{abs(azimuth)}° {'right' if azimuth > 0 else 'left'}" if azimuth else ""
    upward = f"{abs(elevation)}° {'up' if elevation > 0 else 'down'}" if elevation else ""
    return ", ".join(filter(None, (across, upward))) or "front"


def make_factor(name: str, labels: Iterable[str]) -> Factor:
    """The labels in order: views from left to right, lights from the front outwards, else natural."""
    levels = sorted(set(labels), key=natural_key)
    angles = _angles(name, [level.casefold().replace("−", "-") for level in levels])
    if angles is None:
        return Factor(name, tuple(levels))
    frontality = np.cos(np.radians(angles)).prod(axis=1).round(9)
    order = np.lexsort((angles[:, 1], angles[:, 0], -frontality * (name == "light")))
    return Factor(name, tuple(levels[index] for index in order), angles[order])


def _angles(name: str, labels: list[str]) -> Array | None:
    if name not in ("view", "light"):
        return None
    if (degrees := _stated_degrees(labels)) is not None:
        return np.column_stack([degrees, np.zeros_like(degrees)])
    turns = [turn for label in labels if (turn := _turn(label)) is not None]
    if len({tuple(turn) for turn in turns}) < len(labels):
        return None
    # A head turns to its own left, as in the CMU set; a light stands at the picture's left.
    return np.array(turns) * ((-1, 1) if name == "view" else (1, 1)) + 0.0


def _stated_degrees(labels: list[str]) -> Array | None:
    matches = [match for label in labels if (match := _DEGREES.fullmatch(label))]
    if len(matches) < max(2, len(labels)) or len({match[1] for match in matches}) > 1:
        return None
    degrees = np.array([float(match[2]) for match in matches])
    if np.abs(degrees).max() > 360 or np.diff(np.sort(degrees)).min() < _FINEST_STEP:
        return None
    return np.where(degrees > 180, degrees - 360, degrees)


def _turn(label: str) -> Array | None:
    """(azimuth, elevation) of "front", "left", "top-right", "left30" or "35° left, 15° up"."""
    if re.fullmatch(_FRONTAL, label):
        return np.zeros(2)
    if not re.fullmatch(rf"{_TURN}([-_, ]*{_TURN})?", label):
        return None
    steps = [
        np.multiply(_DIRECTIONS[word], float(before or after or _UNSTATED_DEGREES))
        for before, word, after in re.findall(_TURN, label)
    ]
    return np.sum(steps, axis=0)
