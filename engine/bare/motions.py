"""Motion sets: the cycle of each take, from which all else is computed. The takes' frames are not held."""

from dataclasses import replace
from typing import TYPE_CHECKING

from engine.bare.archive import require
from engine.bare.form import Form
from engine.bare.layout import (
    FLAG,
    FLOATS,
    NOTES,
    UNIT_VECTORS,
    Axis,
    Converted,
    Deferred,
    Index,
    Many,
    Number,
    Part,
    Record,
    Row,
    Text,
    Values,
    checked,
)
from engine.bare.names import nameless_notes, numbered
from engine.formats.bvh import MAX_DEPTH, MAX_JOINTS
from engine.formats.containers.archives import MAX_ARRAY_BYTES
from engine.records.motion.skeleton import Skeleton

if TYPE_CHECKING:
    from engine.records.motion.motion_set import MotionSet

_JOINTS = Axis("joints", 1, MAX_JOINTS)
_TRAVEL = 5  # the columns of a cycle that follow the joints' rotations
_SECONDS = (1e-4, 1e8)  # that the frames of a BVH file can last


def _neutral(motions: "MotionSet") -> "MotionSet":
    def plain(skeleton: Skeleton) -> Skeleton:
        """Capture systems put the performer's name in front of each joint's, as in "ann:Hips"."""
        return replace(skeleton, names=tuple(name.rpartition(":")[2] for name in skeleton.names))

    return replace(
        motions,
        people=motions.people if motions.factor == "style" else numbered("person", len(motions.people)),
        takes={
            cell: [replace(cycle, skeleton=plain(cycle.skeleton)) for cycle in cycles]
            for cell, cycles in motions.takes.items()
        },
        skeleton=plain(motions.skeleton),
        notes=nameless_notes(motions.notes),
    )


def _check_tree(skeleton: Skeleton) -> None:
    require(skeleton.parents[0] == -1, "no root")
    depths = [0]
    for joint, parent in enumerate(skeleton.parents[1:], 1):
        require(0 <= parent < joint, "a joint comes before its parent")
        depths.append(depths[parent] + 1)
    require(max(depths) <= MAX_DEPTH, "nested too deep")


def _check_set(motions: "MotionSet") -> None:
    from engine.records.motion.motion_set import MAX_VALUES

    joints = len(motions.skeleton.names)
    require(motions.factor in ("person", "style"), "an unknown factor")
    require(len(motions.people) * len(motions.actions) * joints <= MAX_VALUES, "too large a tensor")
    for axis, labels in enumerate((motions.people, motions.actions)):
        require(len({cell[axis] for cell in motions.takes}) == len(set(labels)) == len(labels), "no take")
    for cycles in motions.takes.values():
        for cycle in cycles:
            require(cycle.skeleton.parents == motions.skeleton.parents, "another skeleton")
            require(cycle.values.shape[1] == 9 * joints + _TRAVEL, "other joints")
            require(abs(cycle.values[:, -1]).max() < 10, "a duration that overflows")
            require(_SECONDS[0] < cycle.duration < _SECONDS[1], "an impossible duration")


_SKELETON = Record(
    Skeleton,
    names=Many(Text(), _JOINTS),
    parents=Many(Number(int, -1, MAX_JOINTS), _JOINTS),
    offsets=Values(FLOATS, (_JOINTS, 3)),
    tips=Values(FLOATS, (_JOINTS, 3)),
)


def _set() -> Part:
    from engine.formats.motion_folder import MAX_TAKES
    from engine.records.motion.cycles import SAMPLES, Cycle
    from engine.records.motion.motion_set import MAX_ACTIONS, MAX_PEOPLE, MotionSet

    people, actions = Axis("people", 3, MAX_PEOPLE), Axis("actions", 2, MAX_ACTIONS)
    cycle = Record(
        Cycle,
        skeleton=_SKELETON,
        values=Values(
            FLOATS,
            (SAMPLES, Axis("channels", 1, 9 * MAX_JOINTS + _TRAVEL)),
            most=(MAX_ARRAY_BYTES // (8 * SAMPLES), "channels"),
        ),
        loops=FLAG,
    )
    cell = Row(
        Row(Index(people), Index(actions)), Many(cycle, Axis("takes", 1, MAX_TAKES), list, in_all=True)
    )
    return Record(
        MotionSet,
        people=Many(Text(), people),
        actions=Many(Text(), actions),
        skeleton=checked(_SKELETON, _check_tree),
        takes=Converted(Many(cell, Axis("takes", 1, MAX_TAKES)), lambda takes: takes.items(), dict),
        side=Values(FLOATS, (3,), UNIT_VECTORS),
        factor=Text(),
        notes=NOTES,
    )


MOTIONS: "Form[MotionSet]" = Form("motions", checked(Deferred(_set), _check_set), _neutral)
