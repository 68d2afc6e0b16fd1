"""Serial sections, in grey and at a size that can be traced."""

import numpy as np

from engine.errors import InputError
from engine.formats.clips import read_clip
from engine.formats.containers.collection import Sources
from engine.pixels import to_bytes, to_grey
from engine.records.section_stack import SMALLEST_SIDE, SectionStack

_MOST_PIXELS = 30_000_000
_LONGEST_SIDE = 1024


def read_sections(sources: Sources) -> SectionStack:
    """A TIFF stack, or one image a section, loose, zipped or in a folder."""
    from skimage.measure import block_reduce

    clip = read_clip(sources)
    count, height, width = clip.frames.shape[:3]
    if count < 2 or min(height, width) < SMALLEST_SIDE:
        raise InputError(
            f"Tracing needs two sections or more, of at least {SMALLEST_SIDE} pixels a side. "
            "Choose a TIFF stack, a zip, or all the sections' images at once."
        )
    excess = max(np.sqrt(count * height * width / _MOST_PIXELS), max(height, width) / _LONGEST_SIDE)
    reduction, notes = int(np.ceil(excess)), clip.notes
    if reduction > 1:
        notes += (f"The sections are reduced {reduction} times. Sizes and exports are in the file's pixels.",)
    if min(height, width) < SMALLEST_SIDE * reduction:
        raise InputError(f"Sections of {width} × {height} pixels are too narrow. Crop their longer side.")
    greys = map(to_grey, clip.frames)
    sections = [to_bytes(block_reduce(grey, reduction, np.mean, grey.mean())) for grey in greys]
    return SectionStack(np.array(sections), reduction, (height, width), notes)
