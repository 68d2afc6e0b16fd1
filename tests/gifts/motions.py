from dataclasses import replace
from functools import cache

from engine.data.gaits import synthetic_takes
from engine.formats.bvh import encode_bvh
from tests.gifts import Gift


@cache
def _take(person, action):
    motion = _takes()[f"Person {person + 1}", action][0]
    thinned = replace(motion, rotations=motion.rotations[::2], translations=motion.translations[::2])
    return encode_bvh(replace(thinned, frame_time=2 * motion.frame_time))


_takes = cache(synthetic_takes)


def takes(seed, secret):
    return [
        (f"{secret}{seed}{letter}_{action}.bvh", _take(2 * seed + at, action))
        for at, letter in enumerate("abc")
        for action in ("walk", "run")
    ]


GIFTS = [Gift("motion", "data", takes)]
