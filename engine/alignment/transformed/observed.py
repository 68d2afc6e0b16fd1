"""The images, and the transformations that may have produced them from a latent image.

The latent image lies on a torus, the canvas. It is turned about the frame's centre and shifted, and the frame at the
canvas's top left is what is observed. Where images wrap round, the canvas is the frame itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import fft

from engine.arrays import Array

_CANVAS = 1.5  # frames along each side, for images that do not wrap
_SEAM_ERRORS = 3.0  # standard errors by which opposite edges must differ
_KEPT_NUMBERS = 50_000_000  # above this, spectra are computed again in each pass


@dataclass(frozen=True, eq=False)
class Observed:
    images: Array  # (n, channels, h, w), of mean 0 and variance 1; their dtype is that of all the arithmetic
    wrap: bool = True
    shifts: bool = True
    angles: Sequence[float] = (0.0,)  # degrees, clockwise on the screen

    def __len__(self) -> int:
        return len(self.images)

    @property
    def channels(self) -> int:
        return self.images.shape[1]

    @property
    def frame(self) -> tuple[int, int]:
        return self.images.shape[2], self.images.shape[3]

    @cached_property
    def canvas(self) -> tuple[int, int]:
        if self.wrap or not self.shifts:
            return self.frame
        height, width = (fft.next_fast_len(int(_CANVAS * side), real=True) for side in self.frame)
        return height, width

    def spectrum(self, planes: Array) -> Array:
        return fft.rfft2(planes.astype(self.images.dtype, copy=False), self.canvas)

    def planes(self, spectrum: Array) -> Array:
        return fft.irfft2(spectrum, self.canvas)

    def spectra(self, start: int, stop: int) -> Array:
        """Of some images: their channels, and then their squares summed over the channels."""
        if len(self) * (self.channels + 1) * np.prod(self.canvas) <= _KEPT_NUMBERS:
            return self._all_spectra[start:stop]
        return self._spectra_of(self.images[start:stop])

    @cached_property
    def _all_spectra(self) -> Array:
        return self._spectra_of(self.images)

    def _spectra_of(self, images: Array) -> Array:
        return self.spectrum(np.concatenate([images, np.square(images).sum(1, keepdims=True)], 1))

    def through_frame(self, planes: Array) -> Array:
        """At each s, the sum of planes(p) over the p for which p + s is in the frame."""
        return self.planes(self._frame_spectrum * self.spectrum(planes).conj())

    @cached_property
    def _frame_spectrum(self) -> Array:
        return self.spectrum(np.ones(self.frame))

    def turned(self, planes: Array, angle: float, *, back: bool = False) -> Array:
        """(..., H, W) planes of the canvas, turned by `angle` or with that turn undone."""
        if angle == 0:
            return planes
        order = _turn(self.canvas, self.frame, angle)[back]
        return planes.reshape(*planes.shape[:-2], -1)[..., order].reshape(planes.shape)

    def aligned(self, index: int, shift: Array, angle: float) -> Array:
        """An image taken back to the canvas from its (x, y) shift and angle; NaN where it shows nothing."""
        padded = np.full((self.channels, *self.canvas), np.nan, self.images.dtype)
        padded[:, : self.frame[0], : self.frame[1]] = self.images[index]
        return self.turned(np.roll(padded, -shift[::-1], (1, 2)), angle, back=True)


def wraps(images: Array) -> bool:
    """Whether opposite edges of (n, channels, h, w) images join as smoothly as the lines next to them."""
    for lines in (images, images.swapaxes(2, 3)):
        steps = np.square(np.diff(lines[:, :, [-2, -1, 0, 1]], axis=2)).mean((1, 3))
        excess = steps[:, 1] - (steps[:, 0] + steps[:, 2]) / 2
        if excess.mean() > _SEAM_ERRORS * excess.std() / np.sqrt(len(excess)):
            return False
    return True


@lru_cache(128)
def _turn(canvas: tuple[int, int], frame: tuple[int, int], angle: float) -> tuple[Array, Array]:
    """Where each pixel comes from, and where it goes.

    Three shears by whole pixels (Paeth 1986) only permute the pixels, so the likelihood stays exact. Interpolation
    would smooth the noise, and so favour some angles.
    """
    size, centre = np.array(canvas)[:, None], np.array(frame)[:, None] // 2
    y, x = np.indices(canvas).reshape(2, -1) - centre
    half_turns = round(angle / 180)
    if half_turns % 2:
        y, x = -y, -x
    radians = np.radians(angle - 180 * half_turns)
    y, x = (np.array([y, x]) + size // 2) % size - size // 2
    for moved, along, side, slope in (
        (x, y, canvas[1], -np.tan(radians / 2)),
        (y, x, canvas[0], np.sin(radians)),
        (x, y, canvas[1], -np.tan(radians / 2)),
    ):
        moved[:] = (moved + np.rint(slope * along) + side // 2) % side - side // 2
    goes = np.ravel_multi_index(tuple(np.array([y, x]) + centre), canvas, mode="wrap")
    return np.argsort(goes), goes
