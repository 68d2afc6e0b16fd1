"""Optical flow beside OpenCV's DIS and scikit-image's TV-L1 and iterative Lucas-Kanade, on the same grey images."""

import resource
from collections.abc import Iterator

import cv2
import numpy as np
from skimage.registration import optical_flow_ilk, optical_flow_tvl1

from benchmarks.timing import best_time, print_table
from engine.alignment.flow import optical_flow
from engine.alignment.flow_fields import endpoint_error
from engine.data.flow_pairs import FlowPair, installed_middlebury, layered_scene, middlebury, motorcycle
from engine.pixels import to_bytes, to_grey

TUNED_ON = ("RubberWhale", "Layered scene")


def compare(name: str, pair: FlowPair) -> list[str]:
    assert pair.truth is not None
    first, second = to_grey(pair.first), to_grey(pair.second)
    as_bytes = to_bytes(first), to_bytes(second)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    optical_flow(first, second)
    our_time, ours = best_time(lambda: optical_flow(first, second), 10)
    fast_time, fast = best_time(lambda: optical_flow(first, second, quality="fast"), 10)
    dis_time, dis = best_time(lambda: search.calc(*as_bytes, None), 10)  # type: ignore[call-overload]
    ilk_time, ilk = best_time(lambda: optical_flow_ilk(first, second), 2, 2)
    total_variation = optical_flow_tvl1(first, second)
    flows = ours, fast, dis, np.dstack(total_variation[::-1]), np.dstack(ilk[::-1])
    return [
        name + (" (tuned on)" if name in TUNED_ON else ""),
        *(f"{endpoint_error(flow, pair.truth):.3f}" for flow in flows),
        f"{1000 * our_time:.0f} ms",
        f"{ilk_time / our_time:.1f}x",
        f"{dis_time / our_time:.2f}x",
        f"{dis_time / fast_time:.1f}x",
    ]


def rows() -> Iterator[list[str]]:
    yield compare("Layered scene", layered_scene())
    for name in installed_middlebury():
        yield compare(name, middlebury(name))
    yield compare("Motorcycle, half size", motorcycle())


def large() -> list[str]:
    first = np.random.default_rng(0).integers(0, 256, (250, 375, 3), np.uint8).repeat(16, 0).repeat(16, 1)
    second = np.roll(first, (3, 5), (0, 1))
    time, _ = best_time(lambda: optical_flow(first, second), 1)
    return [
        "6000 x 4000, RGB",
        f"{time:.1f}",
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f}",
    ]


if __name__ == "__main__":
    print_table(
        [
            "pair",
            "our error, px",
            "fast",
            "DIS medium",
            "TV-L1",
            "ILK",
            "our time",
            "speed / ILK",
            "speed / DIS",
            "fast / DIS",
        ],
        rows(),
    )
    print_table(["pair", "seconds", "the process's peak, GB"], [large()])
