"""BVH files, loose or in folders or zips, labelled by person and action from their names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.formats.bvh import read_bvh
from engine.formats.containers.collection import CLUTTER, Sources, list_files
from engine.formats.containers.files import check_size
from engine.progress import tracked
from engine.records.motion.motion_set import MotionSet, check_grid
from engine.records.motion.skeleton import Motion, about_axis, rotated
from engine.wording import counted, listed, natural_key

MAX_TAKES = 3000
MAX_BYTES = 1_000_000_000
MAX_JOINT_FRAMES = 10_000_000  # of all takes together
_ENOUGH_RATE = 30  # frames a second; faster takes are thinned to between this and twice this
_ACTION_WORDS = re.compile(
    r"(?<![a-z])(walk|run|jog|sprint|jump|hop|skip|climb|stair|march|sneak|wave|waving|kick|punch|throw|danc|sit|idle)"
)
_TAKE = re.compile(r"(take|trial|t)?\(?\d+\)?")


def read_motions(sources: Sources) -> MotionSet:
    """Names like ann_walk.bvh, ann/walk.bvh or walk_ann_002.bvh. `notes` tells what was missing or changed."""
    found = [entry for entry in list_files(sources) if not CLUTTER.search(entry.name)]
    entries = sorted(
        (each for each in found if each.name.lower().endswith(".bvh")),
        key=lambda each: natural_key(each.name[:-4]),
    )
    if not 0 < len(entries) <= MAX_TAKES:
        raise InputError(
            f"There are {len(entries):,} .bvh files. Give between 6 and {MAX_TAKES:,}; export FBX or C3D as BVH first."
        )
    check_size("The set of BVH files", sum(entry.size for entry in entries), MAX_BYTES)
    labels = label_takes([entry.name for entry in entries])
    check_grid(*(sorted(set(column)) for column in zip(*labels, strict=True)))
    doers = Counter(action for _, action in set(labels))
    takes: dict[tuple[str, str], list[Motion]] = {}
    size, with_z_up = 0, 0
    for entry, label in tracked("Reading motions", zip(entries, labels, strict=True), len(entries)):
        motion = _thinned(read_bvh(entry.load()))
        size += motion.translations.size // 3
        if size > MAX_JOINT_FRAMES:
            raise InputError(
                f"The takes have over {MAX_JOINT_FRAMES:,} frames x joints. Use fewer or shorter ones."
            )
        with_z_up += _has_z_up(motion)
        takes.setdefault(label, []).append(motion)
    z_is_up = 2 * with_z_up > len(entries)  # by a vote, since one action may be done lying down
    if z_is_up:
        for motions_of_cell in takes.values():
            motions_of_cell[:] = map(_stood_up, motions_of_cell)
    if max(doers.values()) == 1:
        raise InputError(
            "No two people have an action of the same name. Name each action alike for everyone."
        )
    motions = MotionSet.of({label: each for label, each in takes.items() if doers[label[1]] > 1})
    missing = [
        f"{who} / {what}" for who in motions.people for what in motions.actions if (who, what) not in takes
    ]
    once = [
        " / ".join((motions.people[who], motions.actions[what]))
        for (who, what), cycle in motions.take(0).items()
        if not cycle.loops
    ]
    notes = [
        f"{counted(len(entries), 'take')}. People: {listed(motions.people)}. Actions: {listed(motions.actions)}."
    ]
    notes += ["The files have z up, and were turned to y up."] if z_is_up else []
    for names, note in (
        (missing, "Missing, and synthesised"),
        (
            sorted(action for action, count in doers.items() if count == 1),
            "Left out, as only one person does it",
        ),
        (once, "No repeat found, so used whole"),
        ([entry.name for entry in found if not entry.name.lower().endswith(".bvh")], "Passed over"),
    ):
        notes += [f"{note}: {listed(names)}."] if names else []
    return replace(motions, notes=tuple(notes))


def label_takes(names: Sequence[str]) -> list[tuple[str, str]]:
    """The person and action of each file. The person comes first, unless words like "walk" say otherwise."""
    paths = [name[:-4].casefold().split("/") for name in names]
    for separators in (r"[_\s]+", r"[-_.\s]+"):
        words = [[*path[:-1], *filter(None, re.split(separators, path[-1]))] for path in paths]
        everywhere = set(words[0]).intersection(*words)
        # ann/ann_walk names Ann once.
        words = [[word for word in dict.fromkeys(each) if word not in everywhere] for each in words]
        if all(len(each) > 1 for each in words):
            break
    else:
        short = [name for name, each in zip(names, words, strict=True) if len(each) < 2]
        raise InputError(
            f"The name of {listed(short)} does not tell both a person and an action that set it apart from the "
            "others. Give 3 or more people doing 2 or more actions, named like ann_walk.bvh or ann/walk.bvh."
        )
    words = [each[:-1] if len(each) > 2 and _TAKE.fullmatch(each[-1]) else each for each in words]
    first, later = (
        sum(bool(_ACTION_WORDS.search(" ".join(each[part]))) for each in words)
        for part in (slice(1), slice(1, None))
    )
    if first > later:
        return [(each[-1], " ".join(each[:-1])) for each in words]
    return [(each[0], " ".join(each[1:])) for each in words]


def _thinned(motion: Motion) -> Motion:
    step = max(int(1.01 / (motion.frame_time * _ENOUGH_RATE)), 1)
    rotations, translations = motion.rotations[::step].copy(), motion.translations[::step].copy()
    return Motion(motion.skeleton, rotations, translations, motion.frame_time * step)


def _has_z_up(motion: Motion) -> bool:
    """Blender writes z up. A person on their feet spreads furthest along the vertical."""
    spread = motion.in_world()[0][:, motion.skeleton.hips :].std(1).mean(0)
    return bool(spread[2] > 1.5 * spread[1])


def _stood_up(motion: Motion) -> Motion:
    turn = about_axis(0, np.array(-np.pi / 2))
    rotations, translations = motion.rotations.copy(), motion.translations.copy()
    rotations[:, 0], translations[:, 0] = turn @ rotations[:, 0], rotated(turn, translations[:, 0])
    return replace(motion, rotations=rotations, translations=translations)
