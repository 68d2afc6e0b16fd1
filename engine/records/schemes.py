"""The landmark schemes of public sets, and a scheme for any other landmarks."""

from itertools import pairwise

import numpy as np

from engine.arrays import Array
from engine.records.annotated import Scheme

_MAX_ASYMMETRY = 0.5  # of the shape's radius; turned faces reach about 0.3, and shuffled points near 1
_FINGERTIPS, _WEBS = [17, 27, 37, 47], [12, 22, 32, 42]


def _run(first: int, last: int) -> tuple[int, ...]:
    return tuple(range(first, last + 1))


def _loop(first: int, last: int) -> tuple[int, ...]:
    return (*_run(first, last), first)


def _mirror(
    count: int, facing: list[tuple[int, int, int]], alike: list[tuple[int, int, int]]
) -> tuple[int, ...]:
    """From runs of (first, its partner, length), whose partners count down (`facing`) or up (`alike`)."""
    partners = list(range(count))
    for runs, direction in ((facing, -1), (alike, 1)):
        for first, partner, length in runs:
            for step in range(length):
                one, other = first + step, partner + direction * step
                partners[one], partners[other] = other, one
    return tuple(partners)


IBUG68 = Scheme(
    "iBUG 68",
    (_run(0, 16), _run(17, 21), _run(22, 26), _run(27, 30), _run(31, 35),
     _loop(36, 41), _loop(42, 47), _loop(48, 59), _loop(60, 67)),
    left_eye=_run(36, 41), right_eye=_run(42, 47), mouth=_run(48, 59),
    mirror=_mirror(68, [(0, 16, 8), (17, 26, 5), (31, 35, 2), (36, 45, 4), (40, 47, 2), (48, 54, 3),
                        (55, 59, 2), (60, 64, 2), (65, 67, 1)], []),
)  # fmt: skip
IMM58 = Scheme(
    "IMM 58",
    (_run(0, 12), _loop(13, 20), _loop(21, 28), _run(29, 33), _run(34, 38), _loop(39, 46), _run(47, 57)),
    left_eye=_run(21, 28), right_eye=_run(13, 20), mouth=_run(39, 46),
    mirror=_mirror(58, [(0, 12, 6), (39, 43, 2), (44, 46, 1), (47, 57, 5)], [(13, 21, 8), (29, 34, 5)]),
)  # fmt: skip
LONDON189 = Scheme(
    "London 189",
    (_loop(2, 9), _loop(10, 17), (*_run(18, 22), 30, 29, 28, 18), (*_run(23, 27), 33, 32, 31, 23),
     _run(34, 38), _run(39, 43), _run(44, 46), _run(47, 49), _run(50, 55), (*_run(56, 60), 55),
     (*_run(61, 65), 179, 180, 55), (*_run(66, 70), 182, 181, 55),
     (*_run(71, 76), 84, 83, 71), (*_run(77, 82), 86, 85, 77),
     (*_run(87, 93), 108, 107, 106, 105, 104, 87), (87, *_run(94, 98), 93), (87, *_run(99, 103), 93),
     (109, 185, 110, 186, 111, *_run(125, 133), 114, 188, 113, 187, 112),
     (109, *_run(115, 119), 111), (112, *_run(120, 124), 114), (109, *_run(134, 144), 112),
     (126, *_run(145, 157), 132), (145, 183, 184, 157), _run(158, 160), _run(161, 163), _run(164, 166),
     _run(167, 169), (170, 171), (172, 173), (174, 175), _run(176, 178)),
    left_eye=(0,), right_eye=(1,), mouth=(*_run(87, 93), *_run(104, 108)),
    mirror=_mirror(
        189,
        [(3, 17, 7), (18, 27, 5), (28, 33, 3), (34, 43, 5), (44, 49, 3), (71, 82, 6), (83, 86, 2), (87, 93, 3),
         (94, 98, 2), (99, 103, 2), (104, 108, 2), (125, 133, 4), (134, 144, 5), (145, 157, 6), (179, 182, 2)],
        [(0, 1, 1), (2, 10, 1), (50, 56, 5), (61, 66, 5), (109, 112, 3), (115, 120, 5), (158, 161, 3),
         (164, 167, 3), (170, 172, 2), (176, 178, 1), (183, 184, 1), (185, 187, 2)],
    ),
)  # fmt: skip
IMM_HAND56 = Scheme("IMM hand 56", (_run(0, 55),))


def scheme_for(shapes: Array) -> Scheme:
    """The known scheme that (n, landmarks, 2) shapes follow, or else one that joins consecutive points."""
    sample = np.asarray(shapes, float)[:: max(1, len(shapes) // 50)]
    count = sample.shape[1]
    for scheme in (IBUG68, IMM58, LONDON189):
        if (
            count == len(scheme.mirror)
            and _asymmetry(sample, scheme.mirror) < _MAX_ASYMMETRY
            and _loops_close(sample, scheme)
        ):
            return scheme
    if count == len(IMM_HAND56.paths[0]) and _has_fingers(sample):
        return IMM_HAND56
    return Scheme(f"{count} landmarks", _inferred_paths(sample))


def _asymmetry(shapes: Array, mirror: tuple[int, ...]) -> float:
    """What is left, over the radius, when an affine map takes each point to its partner: the median."""
    centred = shapes - shapes.mean(axis=1, keepdims=True)
    partners = centred[:, list(mirror)]
    residuals = partners - centred @ (np.linalg.pinv(centred) @ partners)
    radii = np.linalg.norm(centred, axis=(1, 2))
    return float(np.median(np.linalg.norm(residuals, axis=(1, 2)) / radii)) if radii.all() else np.inf


def _loops_close(shapes: Array, scheme: Scheme) -> bool:
    """Whether the eyes and lips come back to where they start, which no stretch of a plain outline does."""
    loops = [shapes[:, list(path)] for path in scheme.paths if path[0] == path[-1]]
    reaches = [np.linalg.norm(loop - loop[:, :1], axis=2).mean(axis=0) for loop in loops]
    return bool(sum(reach[-2] for reach in reaches) < 0.7 * sum(reach.max() for reach in reaches))


def _has_fingers(shapes: Array) -> bool:
    wrists = shapes[:, [0, -1]].mean(axis=1, keepdims=True)
    reach = np.linalg.norm(shapes - wrists, axis=2).mean(axis=0)
    return bool((reach[_FINGERTIPS] > 1.25 * reach[_WEBS]).all())


def _inferred_paths(shapes: Array) -> tuple[tuple[int, ...], ...]:
    """Runs of points, cut at each long step. A run whose ends are about a step apart is closed."""
    if shapes.shape[1] < 8:  # so few points mark features, and not an outline
        return ()
    steps = np.median(np.linalg.norm(np.diff(shapes, axis=1), axis=2), axis=0)
    cuts = [
        index + 1
        for index, step in enumerate(steps)
        if step > 2.2 * max(np.median(steps[max(0, index - 3) : index + 4]), np.median(steps) / 2)
    ]
    paths = []
    for first, stop in pairwise([0, *cuts, shapes.shape[1]]):
        if stop - first >= 3:
            gap = np.median(np.linalg.norm(shapes[:, first] - shapes[:, stop - 1], axis=1))
            closed = stop - first >= 4 and gap < 1.5 * steps[first : stop - 1].max()
            paths.append((_loop if closed else _run)(first, stop - 1))
    return tuple(paths)
