"""What the built-in materials are made with. Everything repeats across the edges of the tile."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from engine.arrays import Array
from engine.records.texture_samples import GAMMA

SIZE = 256
ROWS, COLUMNS = np.indices((SIZE, SIZE), float)


def noise(random: Generator, finest: float, coarsest: float | None = None, stretch: float = 1) -> Array:
    """(SIZE, SIZE) of mean 0 and deviation 1, with wavelengths between the two given, in cells.

    Each octave is equally strong. `stretch` draws it out along the rows.
    """
    frequency = np.hypot(fft.fftfreq(SIZE)[:, None], stretch * fft.rfftfreq(SIZE))
    band = np.exp(-((frequency * finest) ** 2)) * -np.expm1(-((frequency * (coarsest or finest)) ** 4))
    field = fft.irfft2(fft.rfft2(random.normal(size=(SIZE, SIZE))) * band / np.maximum(frequency, 1e-9))
    return field / field.std()


def blurred(field: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(field, sigma, mode="wrap")


def warped(field: Array, down: Array, right: Array) -> Array:
    return ndimage.map_coordinates(field, (ROWS + down, COLUMNS + right), order=1, mode="grid-wrap")


def paint(code: str) -> Array:
    """The linear reflectance of a colour written as six hexadecimal digits."""
    return (np.array(list(bytes.fromhex(code))) / 255) ** GAMMA


def mixed(under: Array, over: Array, share: Array) -> Array:
    return under + (over - under) * share[..., None]


def mottled(colour: Array, variation: Array) -> Array:
    return np.minimum(colour * np.exp(variation)[..., None], 0.9)


def patch(random: Generator, centre: Array, reach: float) -> tuple[tuple[Array, ...], Array, Array]:
    """The index of the cells within `reach` of `centre`, and their coordinates on axes turned at random."""
    rows, columns = (np.arange(int(middle - reach), int(middle + reach) + 2) for middle in centre)
    down, right = (rows - centre[0])[:, None], columns - centre[1]
    angle = random.uniform(0, 2 * np.pi)
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.ix_(rows % SIZE, columns % SIZE), cosine * right + sine * down, cosine * down - sine * right


def scattered(random: Generator, radii: Array, tries: int) -> Iterator[tuple[Array, float]]:
    """A centre for each radius: the one of `tries` random places that is furthest from the discs so far."""
    centres = np.empty((len(radii), 2))
    for count, radius in enumerate(radii):
        places = random.uniform(0, SIZE, (tries, 2))
        apart = np.abs(places[:, None] - centres[:count])
        apart = np.minimum(apart, SIZE - apart)
        room = (np.hypot(apart[..., 0], apart[..., 1]) - radii[:count]).min(axis=1, initial=SIZE)
        centres[count] = places[room.argmax()]
        yield centres[count], radius


def outline(random: Generator, x: Array, y: Array, radius: float, jagged: float) -> Array:
    """Distance from the middle of an irregular oval, as a share of the way to its edge."""
    stretch = random.uniform(1.03, 1.28)
    angle = np.arctan2(y, x)
    edge = 1 + sum(
        random.normal(0, 3 * jagged / n**2) * np.cos(n * angle + random.uniform(0, 7)) for n in (3, 4, 5)
    )
    return np.hypot(x / stretch, y * stretch) / (radius * edge)
