"""NASA's portrait of Eileen Collins, which is in the public domain."""

from engine.arrays import Array
from engine.caching.arrays import cached_arrays


def astronaut() -> Array:
    """(512, 512, 3) uint8."""

    def read() -> dict[str, Array]:
        from skimage import data  # its reader takes longer to import than a page takes to draw

        return {"image": data.astronaut()}

    return cached_arrays("astronaut", read)["image"]


def astronaut_close_up() -> Array:
    """(320, 320, 3) uint8: the head and shoulders."""
    return astronaut()[:320, 64:384]
