"""The slice between the hemispheres."""

import numpy as np
from scipy import ndimage

from engine.records.volume import Slice, Volume

_SURVEY_SIDE = 64


def mid_sagittal(volume: Volume) -> Slice:
    """The stored sagittal slice about which the scan is most nearly its own mirror image."""
    _, front, up = (max(1, side // _SURVEY_SIDE) for side in volume.values.shape)
    low, high = volume.window
    survey = (np.clip(volume.values[:, ::front, ::up], low, high) - low) / (high - low)
    rows = ndimage.gaussian_filter(survey, (0, 1, 1)).reshape(len(survey), -1)
    # A row convolved with itself peaks at twice the position of its mirror.
    spectrum = (np.fft.rfft(rows, 2 * len(rows), axis=0) ** 2).sum(axis=1)
    return volume.slice(0, int(np.fft.irfft(spectrum)[::2].argmax()))
