"""Masks out, a page each."""

from collections.abc import Iterable
from io import BytesIO

import numpy as np
import tifffile

from engine.arrays import Array


def encode_mask_stack(masks: Iterable[Array]) -> bytes:
    """A compressed TIFF stack of (h, w) bool masks, as 0 and 255."""
    file = BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for mask in masks:
            writer.write(mask * np.uint8(255), compression="zlib", metadata=None)
    return file.getvalue()
