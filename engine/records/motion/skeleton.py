"""A tree of joints and its motion. Rotations are matrices, so no order of axes or wrap at 180° survives reading."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Array


@dataclass(frozen=True, eq=False)
class Skeleton:
    names: tuple[str, ...]
    parents: tuple[int, ...]  # each comes before its children; -1 for the root
    offsets: Array  # (joints, 3), each in its parent's frame
    tips: Array  # (joints, 3): where a last bone ends, in its joint's frame; else zero

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in self.names]
        for joint, parent in enumerate(self.parents[1:], 1):
            children[parent].append(joint)
        return children

    @cached_property
    def hips(self) -> int:
        """The first joint at which the tree branches. Those before it only carry the body about."""
        return next((joint for joint, below in enumerate(self.children) if len(below) > 1), 0)

    @cached_property
    def reaches(self) -> Array:
        """(joints,) the length of the longest chain of bones beyond each joint."""
        reaches, lengths = np.linalg.norm(self.tips, axis=1), np.linalg.norm(self.offsets, axis=1)
        for joint in range(len(self.names) - 1, 0, -1):
            parent = self.parents[joint]
            reaches[parent] = max(reaches[parent], reaches[joint] + lengths[joint])
        return reaches

    @property
    def size(self) -> float:
        """The longest chain from the hips: about a metre in a person, whatever the file's unit."""
        return float(self.reaches[self.hips]) or 1.0


@dataclass(frozen=True, eq=False)
class Motion:
    skeleton: Skeleton
    rotations: Array  # (frames, joints, 3, 3), each relative to its parent
    translations: Array  # (frames, joints, 3): the offsets, except where a joint slides
    frame_time: float  # seconds

    def in_world(self) -> tuple[Array, Array]:
        """Forward kinematics: (frames, joints, 3) positions and (frames, joints, 3, 3) orientations."""
        positions, orientations = self.translations.copy(), self.rotations.copy()
        for joint, parent in enumerate(self.skeleton.parents[1:], 1):
            above = orientations[:, parent]
            positions[:, joint] = positions[:, parent] + rotated(above, positions[:, joint])
            orientations[:, joint] = above @ orientations[:, joint]
        return positions, orientations


def rotated(rotations: Array, vectors: Array) -> Array:
    return (rotations @ vectors[..., None])[..., 0]


def about_axis(axis: int, radians: Array) -> Array:
    """(..., 3, 3) right-handed rotations about x (0), y (1) or z (2)."""
    from scipy.spatial.transform import Rotation  # slow to import

    return (
        Rotation.from_rotvec(np.outer(radians, np.eye(3)[axis])).as_matrix().reshape(*np.shape(radians), 3, 3)
    )


def nearest_rotations(matrices: Array) -> Array:
    """The rotation closest to each (..., 3, 3) matrix, such as a weighted sum of rotations."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def degrees_between(first: Array, second: Array) -> Array:
    """The angle of the turn from each (..., 3, 3) rotation to the other."""
    chord = np.linalg.norm(first - second, axis=(-2, -1)) / np.sqrt(8)
    return np.degrees(2 * np.arcsin(np.minimum(chord, 1)))
