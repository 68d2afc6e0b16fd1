"""Biovision hierarchy (BVH) files: a tree of joints, then one line of channel values for each frame."""

import math
import re
import warnings
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of
from engine.formats.tabular.tables import read_text
from engine.records.motion.skeleton import Motion, Skeleton, about_axis
from engine.wording import counted

MAX_JOINTS = 1000
MAX_DEPTH = 100
MAX_JOINT_FRAMES = 4_000_000  # ten minutes of 55 joints at 120 frames a second
_MAX_HIERARCHY = 2_000_000  # characters
_LARGEST = 1e9
_CHANNELS = [f"{axis}{kind}" for kind in ("position", "rotation") for axis in "xyz"]
_MOTION = re.compile(r"\bMOTION\s+Frames\s*:\s*(\S+)\s+Frame\s*Time\s*:\s*(\S+)", re.IGNORECASE)
# A name runs to the end of its line or to a brace, so it may have spaces in it.
_TOKEN = re.compile(r"(?:ROOT|JOINT)(?![^\s{])[^{}\n]*|End\s*Site[^{}\n]*|[{}]|[^\s{}]+", re.IGNORECASE)


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    tip: Array = field(default_factory=lambda: np.zeros(3))
    channels: list[int] = field(default_factory=list)  # places in _CHANNELS


def read_bvh(source: Source) -> Motion:
    """The skeleton and its frames, in the file's units.

    Rotation channels apply in the order listed. A position channel takes the place of the joint's offset.
    """
    name = name_of(source)
    text = "\n".join(read_text(source).splitlines())
    header = _MOTION.search(text, 0, _MAX_HIERARCHY)
    if not header:
        raise InputError(
            f'{name} has no MOTION section with "Frames:" and "Frame Time:". Export it again as BVH, with its animation.'
        )
    joints = _read_hierarchy(text[: header.start()], name)
    frames, frame_time = (_number(word, f"{name}, after MOTION") for word in header.groups())
    if not 1e-4 <= frame_time <= 10:
        raise InputError(f"{name} has a Frame Time of {frame_time:g}. Give it in seconds, such as 0.0333.")
    lines = text[header.end() :].split("\n")
    rows = {at: line for at, line in enumerate(lines, text.count("\n", 0, header.end()) + 1) if line.strip()}
    if len(rows) * len(joints) > MAX_JOINT_FRAMES:
        raise InputError(
            f"{name} has {len(rows):,} frames of {len(joints):,} joints; the limit for their product is "
            f"{MAX_JOINT_FRAMES:,}. Export a shorter part."
        )
    values = _read_frames(rows, sum(len(joint.channels) for joint in joints), name)
    if len(values) != frames:
        raise InputError(
            f'{name} says "Frames: {frames:g}" but holds {len(values):,}. If it was cut short, copy it again; '
            "if it was edited, correct that line."
        )
    return _motion(joints, values, frame_time)


def encode_bvh(motion: Motion) -> bytes:
    """Z, X, Y rotations without jumps of 360°, and positions for the root and any joint that slides."""
    skeleton = motion.skeleton
    angles = np.degrees(np.unwrap(_zxy_angles(motion.rotations), axis=0))
    lines, columns = ["HIERARCHY"], []

    def write(joint: int, indent: str) -> None:
        offset, translations = skeleton.offsets[joint], motion.translations[:, joint]
        slides = joint == 0 or not np.allclose(translations, offset, rtol=0, atol=1e-6 * skeleton.size)
        columns.extend([translations, angles[:, joint]] if slides else [angles[:, joint]])
        channels = "6 Xposition Yposition Zposition" if slides else "3"
        name = "_".join(skeleton.names[joint].split())  # most programs end a name at a space
        lines.extend([f"{indent}{'JOINT' if joint else 'ROOT'} {name}", f"{indent}{{"])
        lines.append(f"{indent}\tOFFSET {_line(offset)}")
        lines.append(f"{indent}\tCHANNELS {channels} Zrotation Xrotation Yrotation")
        for child in skeleton.children[joint]:
            write(child, indent + "\t")
        if not skeleton.children[joint]:
            site = ("End Site", "{", f"\tOFFSET {_line(skeleton.tips[joint])}", "}")
            lines.extend(f"{indent}\t{line}" for line in site)
        lines.append(f"{indent}}}")

    write(0, "")
    lines += ["MOTION", f"Frames: {len(angles)}", f"Frame Time: {motion.frame_time:.7f}"]
    return "\n".join([*lines, *map(_line, np.hstack(columns)), ""]).encode()


def _line(values: Array) -> str:
    return " ".join(map("{:.6f}".format, values.tolist()))


def _zxy_angles(rotations: Array) -> Array:
    from scipy.spatial.transform import Rotation  # slow to import

    # In gimbal lock SciPy warns that it sets the last angle to zero, which gives the same rotation.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return Rotation.from_matrix(rotations.reshape(-1, 3, 3)).as_euler("ZXY").reshape(rotations.shape[:-1])


def _number(word: str, place: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not abs(value) < _LARGEST:
        remedy = "Export it with decimal points." if "," in word else "Correct it, or export the file again."
        raise InputError(f'{place}: "{word[:30]}" is not a usable number. {remedy}')
    return value


def _read_hierarchy(text: str, name: str) -> list[_Joint]:
    tokens = (match.group().strip() for match in _TOKEN.finditer(text))
    joints: list[_Joint] = []

    def refuse(problem: str) -> InputError:
        where = f', at joint "{joints[-1].name[:40]}"' if joints else ""
        return InputError(f"{name}{where}: {problem}. Export it again as BVH.")

    def expect(word: str) -> None:
        if (found := next(tokens, "MOTION")).upper() != word:
            raise refuse(f'"{found[:30]}" stands where "{word}" should')

    def numbers(count: int) -> Array:
        return np.array(
            [_number(next(tokens, ""), f'{name}, joint "{joints[-1].name[:40]}"') for _ in range(count)]
        )

    def channel() -> int:
        if (word := next(tokens, "").lower()) not in _CHANNELS:
            raise refuse(f'"{word[:30]}" is not a position or rotation channel')
        return _CHANNELS.index(word)

    def read_joint(heading: str, parent: int, depth: int) -> None:
        if len(joints) == MAX_JOINTS or depth > MAX_DEPTH:
            raise InputError(
                f"{name} has over {MAX_JOINTS:,} joints, or nests them over {MAX_DEPTH} deep. Export the body alone."
            )
        index = len(joints)
        joints.append(joint := _Joint(" ".join(heading.split()[1:]) or f"joint{index}", parent))
        expect("{")
        while (token := next(tokens, "MOTION")) != "}":
            word = token.upper()
            if word == "OFFSET":
                joint.offset = numbers(3)
            elif word == "CHANNELS":
                joint.channels = [channel() for _ in range(int(numbers(1)[0]))]
            elif word.startswith("JOINT"):
                read_joint(token, index, depth + 1)
            elif word.startswith("END"):
                expect("{")
                expect("OFFSET")
                joint.tip = numbers(3)
                expect("}")
            else:
                raise refuse(f'"{token[:30]}" stands where OFFSET, CHANNELS, JOINT, End Site or "}}" should')

    expect("HIERARCHY")
    if not (heading := next(tokens, "")).upper().startswith("ROOT"):
        raise refuse("there is no ROOT after HIERARCHY")
    read_joint(heading, -1, 1)
    if extra := next(tokens, ""):
        if extra.upper().startswith("ROOT"):
            raise InputError(f"{name} holds more than one skeleton. Export one to a file.")
        raise refuse(f'"{extra[:30]}" follows the last closing brace')
    return joints


def _read_frames(rows: dict[int, str], channels: int, name: str) -> Array:
    """(frames, channels) from lines by their numbers. Only a file that NumPy refuses is gone through slowly."""
    if not rows:
        raise InputError(f"{name} has a skeleton but no frames. Export it with its animation.")
    try:
        values = np.loadtxt(list(rows.values()), ndmin=2, comments=None)
        if values.shape[1] == channels and (np.abs(values) < _LARGEST).all():
            return values
    except ValueError:
        pass
    for at, line in rows.items():
        count = len([_number(word, f"{name}, line {at}") for word in line.split()])
        if count != channels:
            raise InputError(
                f"{name}, line {at}: the frame has {counted(count, 'value')}, but the skeleton has "
                f"{counted(channels, 'channel')}. If the file was cut short, copy it again or delete that line."
            )
    raise InputError(f"{name} has frames that are not plain numbers. Export it again as BVH.")


def _motion(joints: list[_Joint], values: Array, frame_time: float) -> Motion:
    skeleton = Skeleton(
        tuple(joint.name for joint in joints),
        tuple(joint.parent for joint in joints),
        np.array([joint.offset for joint in joints]),
        np.array([joint.tip for joint in joints]),
    )
    rotations = np.tile(np.eye(3), (len(values), len(joints), 1, 1))
    translations = np.tile(skeleton.offsets, (len(values), 1, 1))
    columns = iter(values.T)
    for index, joint in enumerate(joints):
        for channel, column in zip(joint.channels, columns, strict=False):
            if channel < 3:
                translations[:, index, channel] = column
            else:
                rotations[:, index] = rotations[:, index] @ about_axis(channel - 3, np.radians(column))
    return Motion(skeleton, rotations, translations, frame_time)
