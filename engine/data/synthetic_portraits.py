"""Portraits and a video of the built-in head, with their true landmarks."""

from dataclasses import replace

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.parallel import parallel_map
from engine.pixels import to_bytes
from engine.progress import report, tracked
from engine.records.annotated import AnnotatedSet
from engine.records.clip import Clip
from engine.shape.head.model import head_model
from engine.shape.head.portraits import SIDE, PortraitSetup, head_portraits, photograph, random_backdrop

_SPEAKER, _FRAMES = 1005, 64  # the speaker is none of the people in the set
COVERED_FRAMES = range(38, 44)  # of the clip: a card passes before the face


def portraits_set() -> AnnotatedSet:
    """40 people x 3 shots, 200 x 200 RGB, with the 68 iBUG landmarks. Each person's first shot is frontal."""
    portraits = head_portraits()
    shots = np.bincount(portraits.subjects)
    names = (
        f"person{seed + 1:02}-{shot + 1}.png" for seed, count in enumerate(shots) for shot in range(count)
    )
    return replace(portraits, names=tuple(names))


def talking_clip() -> tuple[Clip, Array]:
    """A looping clip of a stranger who turns, smiles and speaks, and the true (64, 68, 2) landmarks."""

    def build() -> dict[str, Array]:
        report("Sculpting the head", 0.0)
        head_model()
        frames = tracked("Filming a synthetic person", parallel_map(_film, range(_FRAMES)), _FRAMES)
        images, shapes = zip(*frames, strict=True)
        return {"frames": np.stack(images), "shapes": np.stack(shapes)}

    arrays = cached_arrays("talking", build)
    return Clip(arrays["frames"], frame_rate=15.0), np.array(arrays["shapes"])


def _film(frame: int) -> tuple[Array, Array]:
    phase = 2 * np.pi * frame / _FRAMES
    smile = max(0.0, -np.cos(phase + 0.9)) ** 2
    actions = {
        "smile": 0.9 * smile,
        "jaw drop": 0.55 * (1 - 0.7 * smile) * np.sin(3.5 * phase) ** 2,
        "brow raise": 0.6 * max(0.0, np.sin(2 * phase)) ** 2,
    }
    angles = np.array([22 * np.sin(phase), 4 * np.sin(2 * phase), 6 * np.sin(phase) * np.cos(phase)])
    shift = np.array([9 * np.sin(phase), 3 * np.sin(3 * phase)])
    backdrop = random_backdrop(np.random.default_rng(_SPEAKER))
    setup = PortraitSetup(actions, angles, 30.5 + np.cos(phase), shift, np.array([-15, 20]), 0.85, backdrop)
    image, shape = photograph(_SPEAKER, setup)
    if frame in COVERED_FRAMES:
        image = _behind_card(image, (frame - COVERED_FRAMES.start) / (len(COVERED_FRAMES) - 1))
    return image, shape


def _behind_card(image: Array, progress: float) -> Array:
    y, x = np.mgrid[:SIDE, :SIDE] - SIDE / 2
    x -= 70 * (progress - 0.5) - 6
    across, down = 0.99 * x + 0.14 * y, 0.99 * y - 0.14 * x
    cover = np.clip(np.minimum(68 - np.abs(across), down + 58), 0, 1)[..., None]
    label = (np.abs(across) < 44) & (np.abs(down + 8) < 18)
    card = np.where(label[..., None], (0.9, 0.88, 0.82), (0.16, 0.3, 0.48)) * (1 - across / 500)[..., None]
    return to_bytes(cover * card + (1 - cover) * image / 255)
