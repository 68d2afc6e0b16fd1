"""The scheme of a user's own landmarks, which no reader has checked."""

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.records import schemes
from engine.records.annotated import Scheme


def scheme_for(shapes: ArrayLike) -> Scheme:
    """The known scheme that (n, landmarks, 2) shapes follow, or else one that joins consecutive points."""
    array = np.asarray(shapes, float)
    if array.ndim != 3 or array.shape[2] != 2 or not array.size:
        raise InputError(f"The landmarks have shape {array.shape}. Give (images, landmarks, 2).")
    return schemes.scheme_for(array)
