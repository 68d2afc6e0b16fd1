"""Serial sections through a specimen, as a reader gives them."""

from dataclasses import dataclass

from engine.arrays import Array

SMALLEST_SIDE = 32  # pixels, below which sections can be neither registered nor traced


@dataclass(frozen=True, eq=False)
class SectionStack:
    sections: Array  # (z, h, w) uint8
    reduction: int  # the file's pixels along a side of one of ours
    file_shape: tuple[int, int]
    notes: tuple[str, ...]
